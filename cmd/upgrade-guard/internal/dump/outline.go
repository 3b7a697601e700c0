package dump

import (
	"bytes"
	"encoding/json"
	"regexp"
)

var plainKey = regexp.MustCompile(`^(\w+):\s`)

// skip tells from a few lines of a YAML object that no kind wants it, which is far quicker than parsing it.
// If so, it returns the entries that stand for the object.
func (d *decoder) skip(text []byte, at position) (entries []entry, skipped bool) {
	if d.file.place.essential { // Such a file is nearly all wanted.
		return nil, false
	}
	h := header{TypeMeta: at.implied}
	value, err := d.toJSON(outline(text))
	if err != nil || json.Unmarshal(value, &h) != nil || h.Kind == "" || h.Metadata.Name == "" || isMistypedPolicy(h) {
		return nil, false
	}
	entries = []entry{{}}
	for _, kind := range d.kinds.declaredAs(h.APIVersion, h.Kind) {
		if covered, wanted := d.selects(kind, h, text); wanted {
			return nil, false
		} else if covered {
			entries = append(entries, entry{kind: kind})
		}
	}
	return entries, true
}

// outline returns the lines of a YAML document or list item that hold its type, name, namespace and labels.
// It returns nil for anything but a single object in the block style that oc writes.
func outline(text []byte) []byte {
	var kept []byte
	topIndent, metadataIndent := -1, -1
	inMetadata, keep := false, false
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		if isBlankOrComment(content) || string(line) == "---\n" {
			continue
		}
		if topIndent < 0 {
			content = bytes.TrimLeft(bytes.TrimPrefix(content, []byte("- ")), " ")
			topIndent = len(line) - len(content)
		}
		indent := len(line) - len(content)
		switch {
		case indent > topIndent && (!inMetadata || metadataIndent >= 0 && indent > metadataIndent), isMarker(content, "-"):
		case indent > topIndent:
			key := keyOf(content)
			if key == "" {
				return nil
			}
			metadataIndent, keep = indent, key == "name" || key == "namespace" || key == "labels"
		default:
			key := keyOf(content)
			if key == "" || key == "items" {
				return nil
			}
			inMetadata = key == "metadata"
			keep = inMetadata || key == "apiVersion" || key == "kind"
		}
		if keep {
			kept = append(append(kept, bytes.Repeat([]byte(" "), indent)...), content...)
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
