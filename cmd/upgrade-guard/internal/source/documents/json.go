package documents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/parallel"
)

const maxListDepth = 4

// position describes where a value is in the file.
type position struct {
	// offset is where the value's document or YAML list item begins.
	offset int
	// depth is the number of lists around the value.
	depth int
	// itemType is the default type for an item of a typed list.
	itemType metav1.TypeMeta
	// openEnded becomes Object.OpenEnded.
	openEnded bool
}

// jsonDocuments parses a sequence of JSON values.
func (p *parser) jsonDocuments() ([]Object, error) {
	if json.Valid(p.text) { // Most files have one document, and this path avoids copying it.
		return p.jsonValue(p.text, position{})
	}
	var all []Object
	stream := json.NewDecoder(bytes.NewReader(p.text))
	for {
		at := position{offset: int(stream.InputOffset())}
		var document json.RawMessage
		err := stream.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			return nil, fmt.Errorf("line %d: %w", p.text.lineAt(int(syntax.Offset)-1), err)
		}
		if err != nil {
			return nil, p.text.TruncatedError()
		}
		objects, err := p.jsonValue(document, at)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
}

// jsonValue parses one valid JSON value. It returns one object or list, or nothing for an empty document.
func (p *parser) jsonValue(value []byte, at position) ([]Object, error) {
	object := Object{JSON: bytes.TrimSpace(value), OpenEnded: at.openEnded, text: p.text, offset: at.offset}
	if at.depth > maxListDepth {
		return nil, object.WithLine(fmt.Errorf("lists are nested deeper than the limit of %d levels", maxListDepth))
	}
	fields := struct {
		Header
		Items []rawJSON
	}{Header: Header{TypeMeta: at.itemType}}
	switch object.JSON[0] {
	case '{':
		object.InvalidHeader = json.Unmarshal(value, &fields) != nil
	case '[':
		_ = json.Unmarshal(value, &fields.Items) // Any valid array fits.
		fields.TypeMeta = metav1.TypeMeta{}
	case 'n': // An empty YAML document becomes null.
		return nil, nil
	default:
		return nil, object.WithLine(errors.New("the value is not a Kubernetes object"))
	}
	object.Header = fields.Header
	isEmptyList := object.Metadata.Name == "" && strings.HasSuffix(object.Kind, "List")
	object.IsList = !object.InvalidHeader && (fields.Items != nil || isEmptyList)
	if !object.IsList {
		return []Object{object}, nil
	}

	inside := position{offset: at.offset, depth: at.depth + 1, itemType: object.ItemType()}
	var err error
	object.Items, err = parallel.FlatMap(fields.Items, func(item rawJSON) ([]Object, error) { return p.jsonValue(item, inside) })
	return []Object{object}, err
}
