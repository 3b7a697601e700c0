package documents

import (
	"bytes"
	"slices"
)

// withoutImages drops the list of images from a node's YAML. No rule reads it, and it is most of the text to parse.
// Anything but the plain block style that oc writes is left as it is.
func withoutImages(text []byte) []byte {
	before, list, found := bytes.Cut(text, []byte("images:\n"))
	if !found {
		return text
	}
	margin := before[bytes.LastIndexByte(before, '\n')+1:]
	isIndentedKey := len(margin) > 0 && len(bytes.Trim(margin, " ")) == 0
	if !isIndentedKey || !bytes.HasPrefix(bytes.TrimLeft(list, " "), []byte("- names:\n")) {
		return text
	}
	size := 0
	for line := range bytes.Lines(list) {
		rest, indented := bytes.CutPrefix(line, margin)
		inList := indented && (isMarker(rest, "-") || bytes.HasPrefix(rest, []byte(" ")))
		if !inList && !isBlankOrComment(bytes.TrimLeft(line, " ")) {
			break
		}
		size += len(line)
	}
	if bytes.ContainsAny(list[:size], `&"'[]{}`) { // An anchor, a quote or a bracket can matter past the list's end.
		return text
	}
	return slices.Concat(text[:len(text)-len(list)], list[size:])
}
