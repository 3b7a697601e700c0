// Package archive finds files in folders and archives, and streams them to a visitor.
// It knows nothing of what they hold, and writes nothing to disk.
package archive

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// StdinName is what messages call the path "-".
const StdinName = "standard input"

// File is a file on disk or in an archive.
type File struct {
	// Name is for messages. It includes the archives around the file.
	Name string
	// Path has slashes, starts at the folder or archive that holds the file, and lacks any .gz or .xz.
	Path string
	// Size is negative if it is not known.
	Size int64
	// Named is set for a file that was itself given on the command line.
	Named bool
}

// Errorf returns an error that names the file.
func (f File) Errorf(format string, a ...any) error {
	return namedError{error: fmt.Errorf("%s: %w", f.Name, fmt.Errorf(format, a...))}
}

// namedError already names its file, so the archives around that file add nothing to it.
type namedError struct{ error }

func (e namedError) Unwrap() error { return e.error }

// Visitor chooses files and reads them.
type Visitor interface {
	// Wants reports whether a file is worth opening. Named files and archives are opened without asking.
	Wants(path string) bool
	// Visit reads a file. If the file cannot be opened, reading its content returns the cause.
	Visit(file File, content io.Reader) error
	// Satisfied reports whether the files so far make it needless to open nested archives.
	Satisfied() bool
}

// Options are the streams that Walk may use.
type Options struct {
	Stdin io.Reader
	// Progress is called, now and then, with how far a slow archive has been read.
	Progress func(archive string, bytes int64)
}

// Unread lists the nested archives that Walk did not read.
type Unread struct {
	// Needless names those that were left closed because the visitor was satisfied.
	Needless []string
	// Unsupported has an error for each one whose format cannot be read.
	Unsupported []error
}

// Walk visits the files in paths, which are files, folders or archives; "-" is standard input.
func Walk(paths []string, options Options, visitor Visitor) (Unread, error) {
	w := &walker{Options: options, visitor: visitor}
	for _, path := range paths {
		if err := w.readPath(path); err != nil {
			return Unread{}, err
		}
	}
	err := w.readNested()
	return Unread{Needless: w.nested.names, Unsupported: w.unsupported}, err
}

type walker struct {
	Options
	visitor     Visitor
	nested      nestedArchives
	unsupported []error
	budget      budget

	// root is the path being read.
	root string
	// rereadable is set if the root can be read a second time, which a pipe cannot.
	rereadable bool
}

// entry is a file that has been found and not yet opened.
type entry struct {
	File
	open func() (io.ReadCloser, error)
	// layers counts the layers of packing around the file. A .tar.gz has two.
	layers int
	// depth counts the nested archives around the file.
	depth int
	// decompressed is set if the file is the content of a .gz or .xz, and so no further archive.
	decompressed bool
}

func (w *walker) readPath(path string) error {
	w.root = path
	w.rereadable = false
	if path == "-" {
		stdin := File{Name: StdinName, Size: -1, Named: true}
		return w.read(entry{File: stdin, open: opener(w.Stdin)})
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	w.rereadable = info.IsDir() || info.Mode().IsRegular()
	if info.IsDir() {
		return w.readFolder(path)
	}
	f := onDisk(path, filepath.Base(path), info)
	f.Named = true
	return w.read(f)
}

func (w *walker) readFolder(folder string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(relative string, found fs.DirEntry, err error) error {
		name := filepath.Join(folder, relative)
		path := filepath.Base(folder) + "/" + relative
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if found.IsDir() || !w.wants(path) {
			return nil
		}
		// Stat follows a link to a file. A link to a folder is not followed, so there are no loops.
		info, err := os.Stat(name)
		switch {
		case err != nil && !isArchiveName(path):
			return w.visit(entry{File: File{Name: name, Path: path}}, failingReader{err: err})
		case err == nil && info.Mode().IsRegular():
			return w.read(onDisk(name, path, info))
		default:
			return nil
		}
	})
}

func (w *walker) wants(path string) bool {
	base := path[strings.LastIndexAny(path, `/\`)+1:]
	if strings.HasPrefix(base, "._") { // macOS adds such a file for each one that it packs.
		return false
	}
	return isArchiveName(path) || w.visitor.Wants(withoutCompressionSuffix(path))
}

func (w *walker) read(f entry) error {
	if !f.Named && !w.wants(f.Path) {
		return nil
	}
	namedAsArchive := isArchiveName(f.Path)
	if namedAsArchive && !f.Named && !f.decompressed {
		if f.depth >= w.nested.depth {
			return w.postpone(f)
		}
		f.depth++
	}
	source, err := f.open()
	if err != nil && namedAsArchive {
		return f.Errorf("%w", err)
	}
	if err != nil {
		return w.visit(f, failingReader{err: err})
	}
	defer source.Close()
	stream := bufio.NewReader(source)
	unpack := formatOf(stream)
	switch {
	case unpack != nil:
		return w.readArchive(f, source, stream, unpack)
	case !namedAsArchive:
		return w.visit(f, stream)
	case f.Named:
		return f.Errorf("is not a tar, gzip, xz or zip archive; it may be cut short")
	default:
		return nil
	}
}

func (w *walker) visit(f entry, content io.Reader) error {
	if f.depth < w.nested.depth { // An earlier pass has visited it.
		return nil
	}
	f.Path = withoutCompressionSuffix(f.Path)
	if err := w.visitor.Visit(f.File, content); err != nil {
		return namedError{error: err}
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
