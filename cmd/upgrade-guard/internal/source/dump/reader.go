package dump

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Recipe is the command that makes a dump.
const Recipe = "upgrade-guard collect > cluster.json"

const (
	// headBytes is how much of a file is read to tell whether it matters.
	headBytes = 2 << 20
	// startBytes is how much of it is searched for signs that it is neither JSON nor YAML.
	startBytes = 512
	// Files are decoded in the background while the next are unpacked. These bound how many wait.
	maxPendingFiles = 64
	maxPendingBytes = 32 << 20
)

// reader tells which files matter, has them decoded, and collects the results in the files' order.
type reader struct {
	*collection
	head []byte

	pending      []*decoding
	pendingBytes int
	// err is the first error that fails the command.
	err error
}

// file is a file and what is known of it before it is decoded.
type file struct {
	archive.File
	place place
	// kinds are those that its text seems to hold.
	kinds []*kind.Resource
	// matters is set if a fault in it is an error. In a file that only might matter, a fault is a note.
	matters bool
}

// decoding is a file that is being decoded. The results are set when done is closed.
type decoding struct {
	file    *file
	size    int
	done    chan struct{}
	entries []entry
	err     error
}

// Wants implements archive.Visitor.
func (r *reader) Wants(path string) bool { return r.kinds.placeOf(path).wanted }

// Satisfied implements archive.Visitor.
func (r *reader) Satisfied() bool { return r.finish() != nil || r.hasVersion() }

// Visit implements archive.Visitor.
func (r *reader) Visit(found archive.File, content io.Reader) error {
	place := r.kinds.placeOf(found.Path)
	f := &file{
		File:    found,
		place:   place,
		matters: found.Named || (len(place.kinds) > 0 && isStructured(found.Path)),
	}
	data, err := r.loadIfRelevant(f, documents.AsUTF8(content))
	if err != nil {
		// The files before this one are collected first, to keep errors and notes in order.
		if earlier := r.finish(); earlier != nil {
			return earlier
		}
		r.err = r.fault(f, err)
		return r.err
	}
	if data != nil {
		r.start(f, data)
	}
	return r.err
}

// loadIfRelevant returns a file's text, or nil if its head shows that it is about other things.
func (r *reader) loadIfRelevant(f *file, text io.Reader) ([]byte, error) {
	if r.head == nil {
		r.head = make([]byte, headBytes)
	}
	n, err := documents.Fill(text, r.head)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) { // A broken link has no content that could be missed.
			f.matters = true
		}
		return nil, err
	}
	head := r.head[:n]
	start := head[:min(n, startBytes)]
	structured := isStructured(f.Path) || f.Name == archive.StdinName
	hasKindsName := len(f.place.kinds) > 0

	var first *kind.Resource
	if f.place.gathered() {
		// Without an extension, only JSON tells a file of Insights from any other in a folder named config.
		f.matters = f.matters || bytes.HasPrefix(bytes.TrimSpace(start), []byte("{"))
		if !f.matters {
			return nil, nil
		}
	} else {
		first, f.kinds = r.kinds.sniff(head)
		startsAsDump := structured && first != nil
		isTextOfItsKind := hasKindsName && len(f.kinds) > 0
		f.matters = f.matters || startsAsDump || isTextOfItsKind
	}

	shouldBeText := structured || f.Named
	onlyMentionsKinds := first == nil && !hasKindsName
	switch {
	case documents.IsTableOrDescription(start):
		return nil, errors.New("is the table that oc get prints, or a description, and lacks the fields needed. Run instead: " + Recipe)
	case shouldBeText && f.Size <= documents.MaxBytes && bytes.IndexByte(start, 0) >= 0:
		return nil, errors.New("is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
	case !f.matters && !hasKindsName && len(f.kinds) == 0:
		return nil, nil
	case !f.matters && onlyMentionsKinds && n == headBytes:
		return nil, errors.New("is large and seems to be about other things; name it with -f to have it read")
	default:
		return documents.Load(io.MultiReader(bytes.NewReader(head), text), f.Size)
	}
}

// start decodes a file in the background.
func (r *reader) start(f *file, data []byte) {
	d := &decoding{file: f, size: len(data), done: make(chan struct{})}
	go func() {
		defer close(d.done)
		d.entries, d.err = decode(r.kinds, f, data)
		if d.err != nil && !f.matters {
			// The fault leaves a gap in each of the file's kinds, and some may come after the head.
			_, f.kinds = r.kinds.sniff(data)
		}
	}()
	r.pending = append(r.pending, d)
	r.pendingBytes += d.size
	for len(r.pending) > maxPendingFiles || r.pendingBytes > maxPendingBytes {
		r.collectOldest()
	}
}

// finish waits for every file that is being decoded.
func (r *reader) finish() error {
	for len(r.pending) > 0 {
		r.collectOldest()
	}
	return r.err
}

// collectOldest waits for the oldest pending file, and takes all of its objects or none.
func (r *reader) collectOldest() {
	d := r.pending[0]
	r.pending = slices.Delete(r.pending, 0, 1)
	r.pendingBytes -= d.size
	<-d.done
	switch {
	case r.err != nil: // An earlier file has already failed the command.
	case d.err != nil:
		r.err = r.fault(d.file, d.err)
	default:
		r.err = r.add(d.file, d.entries)
	}
}

// fault returns an error if a file that cannot be read fails the command. Otherwise it records what is lost.
func (r *reader) fault(f *file, cause error) error {
	err := f.Errorf("%w", cause)
	if f.matters {
		return err
	}
	for _, resource := range f.kinds {
		r.markPartial(resource, err.Error())
	}
	r.passOver(err.Error())
	return nil
}
