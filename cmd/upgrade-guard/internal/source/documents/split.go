package documents

import (
	"bytes"
	"slices"
)

// span is a range of a file's bytes.
type span struct{ start, end int }

// documentSpans splits YAML into documents. A start marker stays with its document. End markers and directives belong to none.
func documentSpans(data []byte) []span {
	var spans []span
	var start, offset int
	for line := range bytes.Lines(data) {
		switch {
		case isMarker(line, "---"):
			spans = append(spans, span{start: start, end: offset})
			start = offset
		case isMarker(line, "..."), line[0] == '%':
			spans = append(spans, span{start: start, end: offset})
			start = offset + len(line)
		}
		offset += len(line)
	}
	spans = append(spans, span{start: start, end: offset})
	return slices.DeleteFunc(spans, func(s span) bool { return s.start == s.end })
}

// itemBounds finds the top-level block sequence "items" in the document that begins at offset.
// It returns the offset at which each item begins, and then that at which the last one ends.
func itemBounds(data []byte, offset int) []int {
	var bounds []int
	inItems := false
	dashIndent := 0
	for line := range bytes.Lines(data[offset:]) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		beforeFirstItem := len(bounds) == 0
		switch {
		case !inItems:
			inItems = string(bytes.TrimRight(line, " \n")) == "items:"
		case isBlankOrComment(content):
			// Such a line neither begins nor ends an item.
		case isMarker(content, "-") && (beforeFirstItem || indent == dashIndent):
			bounds = append(bounds, offset)
			dashIndent = indent
		case beforeFirstItem || indent <= dashIndent:
			return append(bounds, offset)
		}
		offset += len(line)
	}
	return append(bounds, offset)
}

// isMarker reports whether a line begins with the marker as a word of its own.
func isMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t')
}

func isBlankOrComment(content []byte) bool {
	return len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
}
