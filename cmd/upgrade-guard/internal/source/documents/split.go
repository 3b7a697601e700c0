package documents

import (
	"bytes"
	"slices"
)

// span is a range of bytes in a file.
type span struct{ start, end int }

// documentSpans splits YAML into documents. A start marker stays with its document. End markers and directives are left out.
func documentSpans(text Text) []span {
	var spans []span
	var start, offset int
	for line := range bytes.Lines(text) {
		switch {
		case hasMarker(line, "---"):
			spans = append(spans, span{start: start, end: offset})
			start = offset
		case hasMarker(line, "..."), line[0] == '%':
			spans = append(spans, span{start: start, end: offset})
			start = offset + len(line)
		}
		offset += len(line)
	}
	spans = append(spans, span{start: start, end: offset})
	return slices.DeleteFunc(spans, func(s span) bool { return s.start == s.end })
}

// itemSpans splits a document's top-level block sequence "items" into its items. It returns nil if the document has no such sequence.
func itemSpans(text Text, document span) []span {
	var items []span
	inItems := false
	offset, dashIndent := document.start, 0
	for line := range bytes.Lines(text[document.start:document.end]) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		switch {
		case !inItems:
			inItems = string(bytes.TrimRight(line, " \n")) == "items:"
		case len(bytes.TrimSpace(content)) == 0 || content[0] == '#':
			// A blank line or a comment neither begins nor ends an item.
		case hasMarker(content, "-") && (items == nil || indent == dashIndent):
			items = append(items, span{start: offset})
			dashIndent = indent
		case items == nil || indent <= dashIndent:
			return items
		}
		offset += len(line)
		if items != nil {
			items[len(items)-1].end = offset
		}
	}
	return items
}

// hasMarker reports whether a line begins with the marker, followed by white space or nothing.
func hasMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t')
}
