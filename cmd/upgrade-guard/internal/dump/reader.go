package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/files"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

const (
	// headBytes is how much of a file is read to tell whether it matters.
	headBytes = 2 << 20
	// Files are decoded in the background while the next are unpacked. These bound how many wait.
	maxPendingFiles = 64
	maxPendingBytes = 32 << 20
)

// reader tells which files matter, has them decoded, and collects the results in the files' order.
type reader struct {
	*collection
	kinds Kinds
	head  []byte

	pending      []*decoding
	pendingBytes int
	aside        setAside
	// err is the first error that fails the command.
	err error
}

// file is a file and what is known of it before it is decoded.
type file struct {
	files.File
	place place
	// kinds are those that its path or its text suggests.
	kinds []*cluster.Resource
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

// Wants implements files.Visitor.
func (r *reader) Wants(path string) bool { return r.kinds.placeOf(path).wanted }

// Satisfied implements files.Visitor.
func (r *reader) Satisfied() bool { return r.finish() != nil || r.hasVersion() }

// Visit implements files.Visitor.
func (r *reader) Visit(found files.File, content io.Reader) error {
	f := &file{File: found, place: r.kinds.placeOf(found.Path)}
	f.kinds, f.matters = f.place.kinds, f.place.essential
	data, err := r.loadIfRelevant(f, asUTF8(content))
	switch {
	case err != nil:
		if r.finish() == nil {
			r.err = r.fault(f, err)
		}
	case data == nil:
	case f.place.mustGather && !slices.ContainsFunc(f.kinds, func(kind *cluster.Resource) bool { return kind.Scopes == nil }):
		r.setAside(f, data)
	default:
		r.start(f, data)
	}
	return r.err
}

// loadIfRelevant returns a file's text, or nil if its start shows that it is about other things.
func (r *reader) loadIfRelevant(f *file, text io.Reader) ([]byte, error) {
	if r.head == nil {
		r.head = make([]byte, headBytes)
	}
	n, err := fill(text, r.head)
	if err != nil {
		f.matters = f.matters || !errors.Is(err, fs.ErrNotExist) // A broken link hides nothing.
		return nil, err
	}
	head, start := r.head[:n], r.head[:min(n, 512)]
	structured := isStructured(f.Path) || f.Name == files.StdinName
	var first *cluster.Resource
	if !f.place.gathered() {
		var sniffed []*cluster.Resource
		first, sniffed = r.kinds.sniff(head)
		f.kinds = slices.Concat(f.kinds, sniffed)
		f.matters = f.matters || structured && first != nil && r.kinds.isEssential(first) || f.Named && (structured || len(sniffed) > 0)
	}

	switch {
	case tableOrDescription.Match(start):
		f.matters = f.matters || f.Named
		return nil, fmt.Errorf("is the table that oc get prints, or a description, and lacks the fields needed. Run instead: %s", r.kinds.command())
	case f.Size <= maxFileBytes && (structured || f.Named) && bytes.IndexByte(start, 0) >= 0:
		return nil, errors.New("is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
	case !f.matters && len(f.kinds) == 0:
		return nil, nil
	case !f.matters && first == nil && len(f.place.kinds) == 0 && n == headBytes:
		return nil, errors.New("is large and seems to be about other things; name it with -f to have it read")
	default:
		return load(io.MultiReader(bytes.NewReader(head), text), f.Size)
	}
}

// start decodes a file in the background.
func (r *reader) start(f *file, data []byte) {
	d := &decoding{file: f, size: len(data), done: make(chan struct{})}
	go func() {
		defer close(d.done)
		if d.entries, d.err = decode(r.kinds, f, data); d.err != nil && !f.place.gathered() {
			_, sniffed := r.kinds.sniff(data) // A core kind may come after the head.
			f.kinds = slices.Concat(f.kinds, sniffed)
		}
	}()
	r.pending, r.pendingBytes = append(r.pending, d), r.pendingBytes+d.size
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

// collectOldest takes all of a file's objects, or none.
func (r *reader) collectOldest() {
	d := r.pending[0]
	r.pending, r.pendingBytes = slices.Delete(r.pending, 0, 1), r.pendingBytes-d.size
	switch <-d.done; {
	case r.err != nil:
	case d.err != nil:
		r.err = r.fault(d.file, d.err)
	default:
		r.err = r.add(d.file, d.entries)
	}
}

// fault returns an error if a file that cannot be read fails the command. Otherwise it records what is lost.
func (r *reader) fault(f *file, cause error) error {
	err := f.Errorf("%w", cause)
	onlyFurther := len(f.kinds) > 0 && !slices.ContainsFunc(f.kinds, r.kinds.IsCore)
	if f.matters && !onlyFurther {
		return err
	}
	for _, kind := range f.kinds {
		if !r.kinds.isEssential(kind) {
			r.markPartial(kind, err.Error())
		}
	}
	r.passOver(err.Error())
	return nil
}
