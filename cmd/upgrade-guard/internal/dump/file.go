package dump

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

const (
	// maxFileBytes is over three times the indented JSON of 5,000 nodes.
	maxFileBytes = 512 << 20
	// headBytes is how much of a file is read to tell whether it matters.
	headBytes = 2 << 20
)

// forHumans matches the start of a table or a description, perhaps pasted with its command.
var forHumans = regexp.MustCompile(`^\s*(.*\b(oc|kubectl) .*\n)?((NAMESPACE +)?NAME {2,}[A-Z]|Name: {2,})`)

func (r *reader) readFile(f file) error {
	role := roleOf(f.path)
	if !f.named && role == unrelated {
		return nil
	}
	if !f.named && role == archive && !f.counted {
		if f.level, f.counted = f.level+1, true; f.level > r.openLevels {
			return r.postpone(f)
		}
	}
	source, err := f.open()
	if err != nil {
		return f.errorf("%w", err)
	}
	defer source.Close()
	stream := bufio.NewReader(source)
	if unpack := formatOf(stream); unpack != nil {
		return r.readArchive(f, source, stream, unpack)
	}
	if role == archive {
		if f.named {
			return f.errorf("is not a tar, gzip, xz or zip archive; it may be cut short")
		}
		return nil
	}
	return r.readText(f, role, decodeText(stream))
}

func (r *reader) readText(f file, role role, text io.Reader) error {
	if r.head == nil {
		r.head = make([]byte, headBytes)
	}
	n, err := readFull(text, r.head)
	if err != nil {
		return f.errorf("%w", err)
	}
	head, fitsHead := r.head[:n], n < headBytes
	opensWithOurs, mentionsOurs := sniff(head)
	structured := isStructured(f.path) || f.name == stdinName
	// A fault in a file that surely matters is an error. In one that merely might, it is a note.
	matters := role == expected || opensWithOurs && structured || f.named && (mentionsOurs || structured)

	switch {
	case forHumans.Match(head[:min(n, 512)]):
		matters = matters || f.named
		err = f.errorf("is the table that oc get prints, or a description, and lacks the fields needed. Run instead: " +
			"oc get clusterversion,clusteroperators,infrastructure,machineconfigpools,nodes -o yaml")
	case !matters && !mentionsOurs:
		return nil
	case !matters && !opensWithOurs && !fitsHead:
		err = f.errorf("is large and seems to be about other things; name it with -f to have it read")
	default:
		err = r.parse(f, head, text)
	}
	if _, conflict := errors.AsType[conflictError](err); err != nil && !matters && !conflict {
		r.passOver(err.Error())
		return nil
	}
	return err
}

func (r *reader) parse(f file, head []byte, rest io.Reader) error {
	tooLarge := f.errorf("is larger than the limit of %d MiB for one file", maxFileBytes>>20)
	if f.size > maxFileBytes {
		return tooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, max(f.size, 0)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(io.MultiReader(bytes.NewReader(head), rest), maxFileBytes+1)); err != nil {
		return f.errorf("%w", err)
	} else if data.Len() > maxFileBytes {
		return tooLarge
	}

	objects, policies := r.clusterObjects, len(r.policies)
	p := &parser{file: f, data: withoutPrompts(normalize(data.Bytes())), into: r.collection}
	if err := p.parse(); err != nil {
		return err
	}
	for i := policies; i < len(r.policies); i++ {
		r.policies[i].alone = f.named && r.clusterObjects == objects
	}
	if f.named && p.found == 0 {
		r.passOver(f.name + ": it holds nothing that upgrade-guard reads")
	}
	return nil
}

// readFull is io.ReadFull, except that it does not mistake a stream that was cut short for one that ended.
func readFull(r io.Reader, buffer []byte) (int, error) {
	n := 0
	for n < len(buffer) {
		read, err := r.Read(buffer[n:])
		if n += read; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return n, err
		}
	}
	return n, nil
}
