package dump

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

const maxSetAsideBytes = 256 << 20

// setAside holds a must-gather's files of scoped kinds, such as pods, undecoded. Which namespaces
// are worth decoding is known only once the other kinds are read, and an archive is read only once.
type setAside struct {
	files []asideFile
	bytes int
}

type asideFile struct {
	*file
	// data is nil if there was no room for it.
	data []byte
}

func (r *reader) setAside(f *file, data []byte) {
	if r.aside.bytes+len(data) > maxSetAsideBytes {
		data = nil
	}
	r.aside.files, r.aside.bytes = append(r.aside.files, asideFile{f, data}), r.aside.bytes+len(data)
}

// decodeSetAside decodes a kind's files in the namespaces that the scopes name.
func (r *reader) decodeSetAside(kind *cluster.Resource, scopes cluster.Scopes) error {
	namespaces := map[string]bool{}
	for scope := range scopes {
		namespaces[scope.Namespace] = true
	}
	for _, f := range r.aside.files {
		if !slices.Contains(f.place.kinds, kind) {
			continue
		}
		r.of(kind).suppliers[f.file] = true
		switch {
		case !namespaces[""] && !namespaces[f.place.namespace]:
		case f.data == nil:
			r.markPartial(kind, fmt.Sprintf("%s is past the limit of %d MiB for a must-gather's %s", f.Name, maxSetAsideBytes>>20, noun(kind)))
		default:
			r.start(f.file, f.data)
		}
	}
	return r.finish()
}
