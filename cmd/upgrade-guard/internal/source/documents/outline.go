package documents

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

var headerFields = kind.Fields{"apiVersion": nil, "kind": nil, "metadata": kind.FieldSet("name", "namespace", "labels")}

// Unparsed is a YAML document or list item that has not been parsed yet.
type Unparsed struct {
	YAML []byte

	implied   metav1.TypeMeta
	converter *converter
}

// Header parses little more than the lines that hold the header, which is far quicker than parsing the object.
// It reports false unless those lines show a kind and a name.
func (u Unparsed) Header() (Header, bool) {
	outlined, ok := outline(u.YAML, headerFields)
	if !ok {
		return Header{}, false
	}
	value, err := u.converter.toJSON(outlined)
	if err != nil {
		return Header{}, false
	}
	header := Header{TypeMeta: u.implied}
	if err := json.Unmarshal(withoutBrackets(value), &header); err != nil {
		return Header{}, false
	}
	return header, header.Kind != "" && header.Metadata.Name != ""
}

// withoutBrackets returns the one item of a JSON array, or any other value as it is.
func withoutBrackets(value []byte) []byte {
	if value[0] != '[' {
		return value
	}
	return value[1 : len(value)-1]
}

// outline returns a YAML document or list item less the blocks of lines under any key that the fields do not name.
// It goes by indentation alone, which YAML guarantees: all of a key's value is indented further, or is a list at the same depth.
// It reports false for anything but one object in the block style that oc writes, and the caller then parses it all.
func outline(text []byte, fields kind.Fields) ([]byte, bool) {
	if mayHaveAlias(text) { // Part of the object then stands elsewhere.
		return nil, false
	}
	o := outliner{}
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		isPreamble := len(o.mappings) == 0 && string(line) == "---\n"
		switch {
		case isBlankOrComment(content) || isPreamble:
		case len(o.mappings) == 0:
			content = bytes.TrimPrefix(content, []byte("- ")) // In a list item, the first key follows the dash.
			o.inner = fields
			fallthrough
		default:
			if !o.take(len(line)-len(content), content) {
				return nil, false
			}
		}
		if !o.dropping {
			o.kept = append(o.kept, line...)
		}
	}
	return o.kept, len(o.mappings) > 0
}

// outliner follows the nesting of a YAML object, line by line.
type outliner struct {
	kept []byte
	// mappings are those that the line is in, and whose keys are chosen among. The outermost comes first.
	mappings []mapping
	// inner is set right after a key whose value may be such a mapping too.
	inner kind.Fields
	// dropping is set from a key that is left out to the end of its value.
	dropping bool
}

type mapping struct {
	indent int
	fields kind.Fields
}

// take reads a line that has content, and reports whether it is as expected.
func (o *outliner) take(indent int, content []byte) bool {
	isItem := isMarker(content, "-")
	isFirstKey := len(o.mappings) == 0
	if o.inner != nil && !isItem && (isFirstKey || indent > o.current().indent) {
		o.mappings = append(o.mappings, mapping{indent: indent, fields: o.inner})
	}
	o.inner = nil
	if len(o.mappings) == 0 {
		return false
	}
	if depth := indent - o.current().indent; depth > 0 || (depth == 0 && isItem) {
		return !o.dropping || depth%2 == 0 // An odd depth may be a slip of an editor, which the parser would report.
	}

	for len(o.mappings) > 1 && indent < o.current().indent {
		o.mappings = o.mappings[:len(o.mappings)-1]
	}
	key, value := cutKey(content)
	if indent != o.current().indent || key == "" || (key == "items" && len(o.mappings) == 1) {
		return false
	}
	inner, wanted := o.current().fields[key]
	isBlock := len(value) == 0 || value[0] == '|' || value[0] == '>'
	o.dropping = !wanted && isBlock && !isFirstKey // The first key may carry the dash of a list item.
	if len(value) == 0 {
		o.inner = inner
	}
	return true
}

func (o *outliner) current() mapping { return o.mappings[len(o.mappings)-1] }

// cutKey returns the plain key that a line starts with, if it does, and what follows it.
func cutKey(content []byte) (key string, value []byte) {
	name, value, found := bytes.Cut(content, []byte(":"))
	isOdd := func(r rune) bool { return r > 'z' || (!isNameByte(byte(r)) && r != '.' && r != '/') }
	isSpaced := len(value) == 0 || value[0] == ' ' || value[0] == '\n'
	if !found || !isSpaced || bytes.ContainsFunc(name, isOdd) {
		return "", nil
	}
	return string(name), bytes.Trim(value, " \n")
}
