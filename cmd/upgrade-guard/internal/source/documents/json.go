package documents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const maxListDepth = 4

// position is where a value stands in the file.
type position struct {
	// offset is where its document or YAML list item begins.
	offset int
	// depth counts the lists around it.
	depth int
	// implied is the type that it may leave unsaid, as an item of a typed list.
	implied metav1.TypeMeta
	// nearEnd becomes Object.NearEnd.
	nearEnd bool
}

// envelope is the part of an object that tells whether it is a list.
type envelope struct {
	Header
	Items []rawJSON
}

func (e envelope) looksLikeList() bool {
	return e.Items != nil || (e.Metadata.Name == "" && strings.HasSuffix(e.Kind, "List"))
}

// jsonDocuments decodes JSON values that follow one another.
func (d *decoder[R]) jsonDocuments() ([]R, error) {
	if json.Valid(d.data) { // Most files are one document, which needs no copy.
		return d.value(d.data, position{})
	}
	var all []R
	stream := json.NewDecoder(bytes.NewReader(d.data))
	for {
		at := position{offset: int(stream.InputOffset())}
		var document json.RawMessage
		err := stream.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			return nil, fmt.Errorf("line %d: %w", d.lineAt(int(syntax.Offset)-1), err)
		}
		if err != nil {
			return nil, d.CutShort()
		}
		results, err := d.value(document, at)
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
}

// value decodes one valid JSON value: an object, a list, or an array of those.
func (d *decoder[R]) value(value []byte, at position) ([]R, error) {
	if at.depth > maxListDepth {
		return nil, d.errorAt(value, at, fmt.Errorf("lists are nested past the limit of %d", maxListDepth))
	}
	value = bytes.TrimSpace(value)
	switch value[0] {
	case '{':
		return d.object(value, at)
	case '[':
		array := envelope{Header: Header{TypeMeta: at.implied}}
		_ = json.Unmarshal(value, &array.Items) // It is a valid array.
		return d.list(array, at)
	case 'n': // An empty document is null.
		return nil, nil
	default:
		return nil, d.errorAt(value, at, errors.New("this is not a Kubernetes object"))
	}
}

func (d *decoder[R]) object(value []byte, at position) ([]R, error) {
	outer := envelope{Header: Header{TypeMeta: at.implied}}
	headerErr := json.Unmarshal(value, &outer)
	object := Object{
		Header:  outer.Header,
		JSON:    value,
		Foreign: headerErr != nil,
		NearEnd: at.nearEnd,
	}
	if !object.Foreign && outer.looksLikeList() && d.interpreter.Opens(object) {
		return d.list(outer, at)
	}
	results, err := d.interpreter.Object(object)
	if err != nil {
		return nil, d.errorAt(value, at, err)
	}
	return results, nil
}

func (d *decoder[R]) list(list envelope, at position) ([]R, error) {
	inside := position{
		offset:  at.offset,
		depth:   at.depth + 1,
		implied: list.ItemType(),
	}
	items, err := inParallel(len(list.Items), func(i int) ([]R, error) {
		return d.value(list.Items[i], inside)
	})
	if err != nil {
		return nil, err
	}
	return append(items, d.interpreter.List(list.Header, items)...), nil
}

// errorAt adds the line where a value begins: exactly for JSON, and for YAML that of its document or list item.
func (d *decoder[R]) errorAt(value []byte, at position, err error) error {
	offset := at.offset + max(bytes.Index(d.data[at.offset:], value), 0)
	return fmt.Errorf("line %d: %w", d.lineAt(offset), err)
}
