package documents

import (
	"bytes"
	"encoding/json"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var plainKey = regexp.MustCompile(`^(\w+):\s`)

// Unparsed is a YAML document or list item that has not been parsed yet.
type Unparsed struct {
	YAML []byte

	implied   metav1.TypeMeta
	converter *converter
}

// Header parses only the few lines that hold the header, which is far quicker than parsing the object.
// It reports false unless those lines show a kind and a name.
func (u Unparsed) Header() (Header, bool) {
	if mayHaveAlias(u.YAML) { // Part of the object then stands elsewhere, so its own text proves nothing.
		return Header{}, false
	}
	value, err := u.converter.toJSON(outline(u.YAML))
	if err != nil {
		return Header{}, false
	}
	header := Header{TypeMeta: u.implied}
	if err := json.Unmarshal(value, &header); err != nil {
		return Header{}, false
	}
	return header, header.Kind != "" && header.Metadata.Name != ""
}

// outline returns the lines of a YAML document or list item that hold its type, name, namespace and labels.
// It returns nil for anything but a single object in the block style that oc writes.
func outline(text []byte) []byte {
	const unknown = -1
	topIndent := unknown
	metadataIndent := unknown
	var kept []byte
	var inMetadata, keep bool
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		if isBlankOrComment(content) || string(line) == "---\n" {
			continue
		}
		if topIndent == unknown {
			// In a list item, the first key follows the dash.
			content = bytes.TrimLeft(bytes.TrimPrefix(content, []byte("- ")), " ")
			topIndent = len(line) - len(content)
		}
		indent := len(line) - len(content)
		nested := indent > topIndent
		belowMetadataKey := metadataIndent != unknown && indent > metadataIndent

		switch {
		case indent < topIndent: // The object has ended, and something else follows it.
			return nil
		case isMarker(content, "-"), nested && (!inMetadata || belowMetadataKey):
			// The line is part of the last key's value, and is kept if that key was.
		case nested:
			key := keyOf(content)
			if key == "" {
				return nil
			}
			metadataIndent = indent
			keep = key == "name" || key == "namespace" || key == "labels"
		default:
			key := keyOf(content)
			if key == "" || key == "items" {
				return nil
			}
			inMetadata = key == "metadata"
			keep = inMetadata || key == "apiVersion" || key == "kind"
		}
		if keep {
			kept = append(kept, bytes.Repeat([]byte(" "), indent)...)
			kept = append(kept, content...)
		}
	}
	return kept
}

func keyOf(content []byte) string {
	if match := plainKey.FindSubmatch(content); match != nil {
		return string(match[1])
	}
	return ""
}
