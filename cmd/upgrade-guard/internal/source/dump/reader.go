package dump

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Files are decoded in the background while the next files are unpacked. These constants limit the backlog.
const (
	maxPendingFiles = 64
	maxPendingBytes = 32 << 20
)

// reader decodes the files that matter, and adds the results to a collection in the order of the files.
type reader struct {
	*collection
	// head is reused for every file, so that ignored files allocate no memory.
	head bytes.Buffer

	pending      []*pendingFile
	pendingBytes int
}

// file is a file and what its path suggests about it.
type file struct {
	archive.File
	location location
}

// pendingFile is a file that is being decoded. The fields below done are valid after done is closed.
type pendingFile struct {
	*file
	relevance relevance
	textBytes int
	done      chan struct{}

	entries []entry
	err     error
	// lostKinds are the kinds that the file seems to contain. They are set only with err.
	lostKinds []*kind.Resource
}

// readAll adds files to the collection. It returns the error for the earliest file that fails the command.
func (r *reader) readAll(files iter.Seq2[archive.File, error]) error {
	for found, err := range files {
		if err == nil {
			err = r.read(found)
		}
		if err != nil {
			return cmp.Or(r.collectUntil(0), err)
		}
	}
	return r.collectUntil(0)
}

// read reads a file, unless it is ignored, and starts to decode it.
func (r *reader) read(found archive.File) error {
	content := documents.AsUTF8(found.Content)
	found.Content = nil // The collection keeps the file, and should not keep its buffers too.
	f := &file{File: found, location: r.kinds.locate(found.Path)}

	r.head.Reset()
	_, err := r.head.ReadFrom(io.LimitReader(content, headBytes))
	head := r.head.Bytes()
	relevance, err := r.kinds.assess(f, head, err)
	if relevance == ignored {
		return nil
	}
	if relevance == coverageOnly {
		return r.add(f, []entry{{resource: f.location.kinds[0]}})
	}
	var text documents.Text
	if err == nil {
		text, err = documents.Read(io.MultiReader(bytes.NewReader(head), content))
	}

	p := &pendingFile{file: f, relevance: relevance, textBytes: len(text), done: make(chan struct{})}
	r.pending = append(r.pending, p)
	r.pendingBytes += p.textBytes
	if err != nil {
		p.fail(err, r.kinds, head)
		close(p.done)
		return r.collectUntil(0)
	}
	go func() {
		defer close(p.done)
		if p.entries, err = decodeFile(r.kinds, f.location, text); err != nil {
			p.fail(err, r.kinds, text)
		}
	}()
	return r.collectUntil(maxPendingFiles)
}

// fail records why a file cannot be used. The text is as much of the file as was read.
func (p *pendingFile) fail(cause error, kinds Kinds, text []byte) {
	p.err = p.Errorf("%w", cause)
	_, p.lostKinds = kinds.sniff(text, p.location)
}

// collectUntil collects the oldest pending files until no more than maxFiles and maxPendingBytes remain.
func (r *reader) collectUntil(maxFiles int) error {
	for len(r.pending) > maxFiles || r.pendingBytes > maxPendingBytes {
		oldest := r.pending[0]
		r.pending = slices.Delete(r.pending, 0, 1)
		r.pendingBytes -= oldest.textBytes
		if err := r.collect(oldest); err != nil {
			r.pending, r.pendingBytes = nil, 0 // An error in a later file must not replace this error.
			return err
		}
	}
	return nil
}

// collect waits for a file to be decoded, and adds either all of its objects or none.
func (r *reader) collect(p *pendingFile) error {
	<-p.done
	if p.err == nil {
		return r.add(p.file, p.entries)
	}
	if p.relevance == required {
		return p.err
	}
	for _, resource := range p.lostKinds {
		r.markPartial(resource, p.err.Error())
	}
	r.noteSkipped(p.err.Error())
	return nil
}
