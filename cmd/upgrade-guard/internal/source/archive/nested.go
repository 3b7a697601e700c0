package archive

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

var errNestedInPipe = fmt.Errorf("the archives inside a piped archive are larger than the limit of %d MiB; "+
	"save the outer archive to a file and pass that file with -f", maxInMemory>>20)

// nextLevel records how to reach the nested archives that have not been opened yet.
type nextLevel struct {
	// archives has the names of the nested archives.
	archives []string
	// paths are the files and folders that must be read to reach the archives.
	paths []string
	// buffered has the archives that came through a pipe, which cannot be read a second time.
	buffered      []entry
	bufferedBytes int64
}

// postpone leaves a nested archive for the next level.
func (w *Walker) postpone(f entry) error {
	next := &w.next
	next.archives = append(next.archives, f.Name)
	if w.root != "" {
		if !slices.Contains(next.paths, w.root) {
			next.paths = append(next.paths, w.root)
		}
		return nil
	}
	if f.Size > maxInMemory-next.bufferedBytes { // This is an error only if the caller asks for the next level.
		f.open = func() (io.ReadCloser, error) { return nil, errNestedInPipe }
		next.buffered = append(next.buffered, f)
		return nil
	}
	source, err := f.open()
	if err != nil {
		return f.Errorf("%w", err)
	}
	defer source.Close()
	data, err := io.ReadAll(source)
	if err != nil {
		return f.Errorf("%w", err)
	}
	f.open = opener(bytes.NewReader(data))
	next.buffered = append(next.buffered, f)
	next.bufferedBytes += f.Size
	return nil
}
