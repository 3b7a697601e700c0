package archive

import (
	"bytes"
	"io"
	"slices"
)

// nestedArchives are the archives inside a folder or another archive. In a must-gather those are slow to read, or
// show an older state. So they are opened in a further pass, and only if the visitor is not yet satisfied.
type nestedArchives struct {
	// depth is the number of nested archives to open in this pass.
	depth int
	// names are the archives that this pass left closed.
	names []string
	// roots are the paths that the next pass reads again.
	roots []string
	// kept holds the archives that came through a pipe, which cannot be read again.
	kept      []entry
	keptBytes int64
}

// postpone leaves an archive for the next pass.
func (w *walker) postpone(f entry) error {
	nested := &w.nested
	nested.names = append(nested.names, f.Name)
	if w.rereadable || w.visitor.Satisfied() {
		nested.roots = append(nested.roots, w.root)
		return nil
	}
	nested.keptBytes += f.Size
	if nested.keptBytes > maxInMemory {
		return f.Errorf("is past the limit of %d MiB for archives inside one that is piped; name the file itself with -f", maxInMemory>>20)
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
	nested.kept = append(nested.kept, f)
	return nil
}

// readNested goes one archive deeper with each pass.
func (w *walker) readNested() error {
	for len(w.nested.names) > 0 && !w.visitor.Satisfied() {
		previous := w.nested
		w.nested = nestedArchives{depth: previous.depth + 1}
		w.rereadable = false
		for _, f := range previous.kept {
			if err := w.read(f); err != nil {
				return err
			}
		}
		for _, root := range slices.Compact(previous.roots) {
			if err := w.readPath(root); err != nil {
				return err
			}
		}
	}
	return nil
}
