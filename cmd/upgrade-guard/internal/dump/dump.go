// Package dump reads a cluster from files as people have them: the output of oc get,
// a must-gather, an Insights archive, or any of those in a tar or zip archive.
package dump

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

const stdinName = "standard input"

// Contents is what the files held.
type Contents struct {
	// Version is nil if they held no ClusterVersion.
	Version    *configv1.ClusterVersion
	Objects    cluster.Objects
	Policy     *v1alpha1.UpgradePolicy
	Signatures []corev1.ConfigMap
	// WhySomeNodes is set if the files are known to hold only some of the nodes.
	WhySomeNodes string
	// OfCluster is false if they held nothing but a policy and signatures.
	OfCluster bool
	// Heartbeat is the newest node heartbeat, or zero.
	Heartbeat time.Time
	// Notes tells of files that were passed over although they may matter.
	Notes []string
}

// Options are the streams that Read may use.
type Options struct {
	Stdin io.Reader
	// Progress is told, now and then, how far a slow archive has been read.
	Progress func(archive string, bytes int64)
}

// Read reads files, folders and archives; "-" is standard input. Nothing is written to disk.
func Read(paths []string, options Options) (*Contents, error) {
	r := &reader{Options: options, collection: newCollection()}
	for _, path := range paths {
		if err := r.readPath(path); err != nil {
			return nil, err
		}
	}
	if err := r.readPostponed(); err != nil {
		return nil, err
	}
	return r.contents()
}

type reader struct {
	Options
	*collection
	postponed

	// root is the path being read, and rereadable whether it could be read again.
	root       string
	rereadable bool
	budget     budget
	head       []byte
}

// file is a file on disk or in an archive.
type file struct {
	// name is for messages. path has slashes, and starts at the folder or archive that was named.
	name, path string
	// size is negative if it is not known.
	size int64
	// named files stand on the command line themselves.
	named bool
	// depth counts the layers of packing around the file, and level the archives among them that were
	// not named. A file that is such an archive is counted once, however many layers it has.
	depth, level int
	counted      bool
	open         func() (io.ReadCloser, error)
}

func (r *reader) readPath(path string) error {
	r.root, r.rereadable = path, false
	if path == "-" {
		return r.readFile(file{name: stdinName, size: -1, named: true, open: opener(r.Stdin)})
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	r.rereadable = info.IsDir() || info.Mode().IsRegular()
	if !info.IsDir() {
		f := onDisk(path, filepath.Base(path), info)
		f.named = true
		return r.readFile(f)
	}
	return fs.WalkDir(os.DirFS(path), ".", func(relative string, entry fs.DirEntry, err error) error {
		name := filepath.Join(path, relative)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		inside := filepath.Base(path) + "/" + relative
		if entry.IsDir() || roleOf(inside) == unrelated {
			return nil
		}
		// Stat follows a link to a file. A link to a folder is not followed, so there are no loops.
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return r.readFile(onDisk(name, inside, info))
		} else if err != nil && roleOf(inside) == expected {
			return err
		}
		return nil
	})
}

func onDisk(name, path string, info fs.FileInfo) file {
	f := file{name: name, path: path, size: -1, open: func() (io.ReadCloser, error) { return os.Open(name) }}
	if info.Mode().IsRegular() {
		f.size = info.Size()
	}
	return f
}

func opener(r io.Reader) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(r), nil }
}

// locatedError is an error that already names its file, however many archives it passes through.
type locatedError struct{ error }

func (e locatedError) Unwrap() error { return e.error }

func (f file) errorf(format string, a ...any) error {
	return locatedError{fmt.Errorf("%s: %w", f.name, fmt.Errorf(format, a...))}
}
