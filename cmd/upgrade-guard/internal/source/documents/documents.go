// Package documents finds the objects in a file of JSON or YAML, as people really save it.
// It knows what a Kubernetes object and a list look like, but no kind: an Interpreter says what is wanted.
package documents

import (
	"bytes"
	"errors"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Interpreter turns the objects of one file into results of type R.
// Its methods are called concurrently, and may be called more than once for an object.
type Interpreter[R any] interface {
	// Glance looks at a YAML object before it is parsed, which is most of the cost of reading one.
	Glance(object Unparsed) Glance[R]
	// Opens reports whether an object that looks like a list is to be read item by item. If not, it goes to Object.
	Opens(list Object) bool
	// Object returns the results for one object. An error ends the decoding, and is given the object's line.
	Object(object Object) ([]R, error)
	// List returns what a list says beyond the results of its items.
	List(list Header, items []R) []R
	// CheckEnd is given all the results of a YAML file, which often still parses when it is cut short. It may change them.
	CheckEnd(results []R) error
}

// Glance is how much of a YAML object to parse. The zero Glance parses all of it.
type Glance[R any] struct {
	// Skip passes over the object. Results then stand for it.
	Skip    bool
	Results []R
	// Fields, if set, are all that is needed of it. It may come with others too.
	Fields kind.Fields
}

// Decode returns the results for all objects in a text, in order, or else the first error.
func Decode[R any](text *Text, interpreter Interpreter[R]) ([]R, error) {
	d := &decoder[R]{Text: text, interpreter: interpreter}
	trimmed := bytes.TrimSpace(text.data)
	if len(trimmed) == 0 {
		return nil, errors.New("is empty; the command that wrote it may have failed")
	}
	if trimmed[0] == '{' || trimmed[0] == '[' {
		return d.jsonDocuments()
	}
	return d.yamlDocuments()
}

// decoder finds the objects in one file. Its methods may run concurrently.
type decoder[R any] struct {
	*Text
	interpreter Interpreter[R]
	converter   converter
}
