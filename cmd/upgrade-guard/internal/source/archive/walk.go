// Package archive finds the files in folders and archives, and streams their content.
// It does not interpret the files, and it writes nothing to disk.
package archive

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// StdinName is the name that messages use for the path "-".
const StdinName = "standard input"

// File is a file on disk or in an archive.
type File struct {
	// Name identifies the file in messages. It includes the names of the archives around the file.
	Name string
	// Path starts at the folder or archive that contains the file. It uses slashes, and has no .gz or .xz suffix.
	Path string
	// Size is negative if it is not known.
	Size int64
	// Explicit is set if the user gave the path of this file itself, and not of a folder or archive that contains it.
	Explicit bool
	// Content is valid only until the next file is requested. If the file could not be opened, reading returns the cause.
	Content io.Reader
}

// Errorf returns an error that names the file.
func (f File) Errorf(format string, a ...any) error {
	return fileError{error: fmt.Errorf("%s: %w", f.Name, fmt.Errorf(format, a...))}
}

// fileError already names its file, so the archives around that file do not add their names again.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// errStopped ends the walk when the caller has left its loop.
var errStopped error = fileError{error: errors.New("the walk was stopped")}

// Options are the input and output that a Walker may use.
type Options struct {
	Stdin io.Reader
	// Progress is called periodically while a large archive is read, with the number of bytes unpacked so far.
	Progress func(archive string, bytes int64)
}

// Walker finds files one level at a time. The first level has the files in the given paths. Each further level has the files in
// the archives that the level before contained. The caller decides whether to go on, because the archives inside a must-gather
// are slow to read or show an older state of the cluster.
type Walker struct {
	// Unsupported has an error for each nested archive whose format cannot be read.
	Unsupported []error

	options Options
	filter  func(path string) bool
	yield   func(File, error) bool
	budget  budget
	// level is the number of nested archives around the files that are now being returned.
	level int
	next  nextLevel
	// root is the path that is being read. It is empty for a pipe, which cannot be read a second time.
	root string
}

// NewWalker returns a Walker for files, folders and archives. The path "-" is standard input.
// A file inside a folder or archive is opened only if the filter accepts its path.
func NewWalker(paths []string, options Options, filter func(path string) bool) *Walker {
	return &Walker{options: options, filter: filter, next: nextLevel{paths: paths}}
}

// NextLevel returns the files of the next level. An error ends the sequence.
func (w *Walker) NextLevel() iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		level := w.next
		w.yield, w.next = yield, nextLevel{}
		if err := w.readLevel(level); err != nil && !errors.Is(err, errStopped) {
			yield(File{}, err)
		}
		w.level++
	}
}

// Unopened returns the names of the nested archives that the next level would open.
func (w *Walker) Unopened() []string { return w.next.archives }

// entry is a file that has been found but not yet opened.
type entry struct {
	File
	open func() (io.ReadCloser, error)
	// layers is the number of archive and compression formats around the file. A .tar.gz has two.
	layers int
	// level is the number of nested archives around the file.
	level int
	// decompressed is set for the content of a .gz or .xz file. A tar file in it is not a nested archive.
	decompressed bool
}

func (w *Walker) readLevel(level nextLevel) error {
	w.root = ""
	for _, f := range level.buffered {
		if err := w.read(f); err != nil {
			return err
		}
	}
	for _, path := range level.paths {
		if err := w.readPath(path); err != nil {
			return err
		}
	}
	return nil
}

func (w *Walker) readPath(path string) error {
	w.root = ""
	if path == "-" {
		stdin := File{Name: StdinName, Size: -1, Explicit: true}
		return w.read(entry{File: stdin, open: opener(w.options.Stdin)})
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() || info.Mode().IsRegular() {
		w.root = path
	}
	if info.IsDir() {
		return w.readFolder(path)
	}
	f := onDisk(path, filepath.Base(path), info)
	f.Explicit = true
	return w.read(f)
}

func (w *Walker) readFolder(folder string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(relative string, found fs.DirEntry, err error) error {
		name := filepath.Join(folder, relative)
		path := filepath.Base(folder) + "/" + relative
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if found.IsDir() || !w.shouldOpen(path) {
			return nil
		}
		// Stat follows a symbolic link to a file. Links to folders are not followed, so the walk cannot loop.
		info, err := os.Stat(name)
		switch {
		case err != nil && !isArchiveName(path):
			return w.emit(entry{File: File{Name: name, Path: path}}, failingReader{err: err})
		case err == nil && info.Mode().IsRegular():
			return w.read(onDisk(name, path, info))
		default:
			return nil
		}
	})
}

func (w *Walker) shouldOpen(path string) bool {
	base := path[strings.LastIndexAny(path, `/\`)+1:]
	if strings.HasPrefix(base, "._") { // macOS adds such a metadata file for each file that it archives.
		return false
	}
	return isArchiveName(path) || w.filter(withoutCompressionSuffix(path))
}

func (w *Walker) read(f entry) error {
	if !f.Explicit && !w.shouldOpen(f.Path) {
		return nil
	}
	hasArchiveName := isArchiveName(f.Path)
	if hasArchiveName && !f.Explicit && !f.decompressed {
		if f.level >= w.level {
			return w.postpone(f)
		}
		f.level++
	}
	source, err := f.open()
	if err != nil && hasArchiveName {
		return f.Errorf("%w", err)
	}
	if err != nil {
		return w.emit(f, failingReader{err: err})
	}
	defer source.Close()
	stream := bufio.NewReader(source)
	unpack := formatOf(stream)
	switch {
	case unpack != nil:
		return w.readArchive(f, source, stream, unpack)
	case !hasArchiveName:
		return w.emit(f, stream)
	case f.Explicit:
		return f.Errorf("the file is not a tar, gzip, xz or zip archive; its download may have failed")
	default:
		return nil
	}
}

// emit passes a file to the caller's loop.
func (w *Walker) emit(f entry, content io.Reader) error {
	if f.level < w.level { // The file belongs to an earlier level.
		return nil
	}
	f.Path, f.Content = withoutCompressionSuffix(f.Path), content
	if !w.yield(f.File, nil) {
		return errStopped
	}
	return nil
}

func onDisk(name, path string, info fs.FileInfo) entry {
	f := entry{
		File: File{Name: name, Path: path, Size: -1},
		open: func() (io.ReadCloser, error) { return os.Open(name) },
	}
	if info.Mode().IsRegular() {
		f.Size = info.Size()
	}
	return f
}

func opener(r io.Reader) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(r), nil }
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
