package dump

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// postponed is the archives inside a folder or another archive. In a must-gather those are slow to read, or show
// an older state, as Insights uploads do. So they are opened only if there is no ClusterVersion outside them.
type postponed struct {
	// openLevels is how far in that is known to be so.
	openLevels int
	// roots are the paths to read again. What came through a pipe has to be kept instead.
	roots     []string
	kept      []file
	keptBytes int64
	names     []string
}

func (r *reader) postpone(f file) error {
	r.names = append(r.names, f.name)
	if r.rereadable || r.hasVersion() {
		r.roots = append(r.roots, r.root)
		return nil
	}
	if r.keptBytes += f.size; r.keptBytes > maxInMemory {
		return f.errorf("is past the limit of %d MiB for archives inside one that is piped; name the file itself with -f", maxInMemory>>20)
	}
	source, err := f.open()
	if err != nil {
		return f.errorf("%w", err)
	}
	defer source.Close()
	data, err := io.ReadAll(source)
	if err != nil {
		return f.errorf("%w", err)
	}
	f.open = opener(bytes.NewReader(data))
	r.kept = append(r.kept, f)
	return nil
}

func (r *reader) readPostponed() error {
	for !r.hasVersion() && len(r.roots)+len(r.kept) > 0 {
		round := r.postponed
		r.postponed, r.rereadable = postponed{openLevels: round.openLevels + 1}, false
		for _, f := range round.kept {
			if err := r.readFile(f); err != nil {
				return err
			}
		}
		for _, root := range slices.Compact(round.roots) {
			if err := r.readPath(root); err != nil {
				return err
			}
		}
	}
	if len(r.names) > 0 && !strings.Contains(r.entries[versionKey].file, gatheredFolder) { // In a must-gather they are expected.
		r.note("did not open " + text.List(r.names, len(r.names)) + ", since a ClusterVersion lies outside; name an archive with -f to have it read")
	}
	return nil
}
