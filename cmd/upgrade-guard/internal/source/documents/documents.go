// Package documents finds the Kubernetes objects in a JSON or YAML file. Read turns the file into text,
// and Parse turns the text into objects. The package knows the shape of an object and of a list, but no specific kind.
package documents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Header has the fields that every object and list has.
// An item of a typed list, such as a NodeList, takes its type from the list if it does not state its own.
type Header struct {
	metav1.TypeMeta
	Metadata struct {
		Name      string
		Namespace string
		Labels    map[string]string
		// Continue is set if a list is one page of a longer list.
		Continue string
	}
}

// ItemType returns the type of a typed list's items. The result is empty for a generic List and for other objects.
func (h Header) ItemType() metav1.TypeMeta {
	itemKind, isList := strings.CutSuffix(h.Kind, "List")
	if !isList || itemKind == "" {
		return metav1.TypeMeta{}
	}
	return metav1.TypeMeta{APIVersion: h.APIVersion, Kind: itemKind}
}

// Object is an object or a list in a file.
type Object struct {
	Header
	// JSON is the whole object, and may share memory with the text. For a list, use Items instead.
	JSON []byte
	// IsList is set for a Kubernetes list and for a plain array. Items then has its content.
	IsList bool
	Items  []Object
	// InvalidHeader is set if a field of the header has the wrong type. Files that are not about Kubernetes also use "kind" and "metadata".
	InvalidHeader bool
	// OpenEnded is set if no syntax marks the end of the object. That is usual in YAML, which therefore often parses even when it is truncated.
	OpenEnded bool

	// text is the whole file, and offset is where the object's document or YAML list item begins.
	text   Text
	offset int
}

// Parse returns the top-level objects and lists in the order of the text. If the text has several errors, Parse returns the first.
func Parse(text Text) ([]Object, error) {
	p := &parser{text: text}
	switch trimmed := bytes.TrimSpace(text); {
	case len(trimmed) == 0:
		return nil, errors.New("the file is empty; the command that wrote it may have failed")
	case trimmed[0] == '{' || trimmed[0] == '[':
		return p.jsonDocuments()
	default:
		return p.yamlDocuments()
	}
}

// parser parses one file. Its methods may run concurrently.
type parser struct {
	text      Text
	converter converter
}

// WithLine adds to an error the line where the object begins. In YAML, that is the first line of the document or list item.
func (o Object) WithLine(err error) error {
	offset := o.offset + max(bytes.Index(o.text[o.offset:], o.JSON), 0)
	return fmt.Errorf("line %d: %w", o.text.lineAt(offset), err)
}

// Field returns the JSON at a path in an object, or nil if the object has no such field.
func Field(object []byte, path ...string) []byte {
	for _, key := range path {
		var fields map[string]rawJSON
		if json.Unmarshal(object, &fields) != nil {
			return nil
		}
		object = fields[key]
	}
	return object
}

// rawJSON is like json.RawMessage, but does not copy. That is safe with json.Unmarshal because the input never changes.
type rawJSON []byte

func (r *rawJSON) UnmarshalJSON(value []byte) error {
	*r = value
	return nil
}
