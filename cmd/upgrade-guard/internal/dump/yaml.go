package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// errNotByLines says that a list cannot be read item by item, as when its items share an anchor.
var errNotByLines = errors.New("the list does not come apart by lines")

// span is a range of a file's bytes.
type span struct{ start, end int }

func (d *decoder) yamlDocuments() ([]entry, error) {
	documents := documentSpans(d.data)
	entries, err := inParallel(len(documents), func(i int) ([]entry, error) {
		at := position{offset: documents[i].start, nearEnd: i >= len(documents)-2}
		if entries, err := d.yamlList(documents[i], at); !errors.Is(err, errNotByLines) {
			return entries, err
		}
		return d.yamlDocument(documents[i], at)
	})
	if err != nil {
		return nil, err
	}
	return d.checkEnd(entries)
}

// documentSpans splits YAML into documents. A start marker stays with its document. End markers and directives belong to none.
func documentSpans(data []byte) []span {
	var spans []span
	start, end := 0, 0
	for line := range bytes.Lines(data) {
		begins := isMarker(line, "---")
		if begins || isMarker(line, "...") || line[0] == '%' {
			spans = append(spans, span{start, end})
			if start = end; !begins {
				start += len(line)
			}
		}
		end += len(line)
	}
	return slices.DeleteFunc(append(spans, span{start, end}), func(s span) bool { return s.start == s.end })
}

func isMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t')
}

// toJSON is strict, because two outputs appended to one file repeat their keys, and one would be lost in silence.
func (d *decoder) toJSON(text []byte) ([]byte, error) {
	if err := d.checkAliases(text); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSONStrict(text)
}

func (d *decoder) yamlDocument(document span, at position) ([]entry, error) {
	text := d.data[document.start:document.end]
	if entries, skipped := d.skip(text, at); skipped {
		return entries, nil
	}
	value, err := d.toJSON(withoutImages(text))
	if err == nil {
		return d.value(value, at)
	}
	// Parse it again below blank lines, so that the error has the file's line numbers.
	line := d.lineAt(document.start)
	if _, located := d.toJSON(append(bytes.Repeat([]byte("\n"), line-1), text...)); located != nil {
		err = located
	}
	problem := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n  ")
	problem, _, _ = strings.Cut(problem, "\n")
	switch {
	case errors.Is(err, errAliases):
		return nil, err
	case strings.Contains(problem, "already set"):
		return nil, errors.New(problem + "; put a line with --- between objects")
	case !strings.HasPrefix(problem, "line "):
		return nil, fmt.Errorf("line %d or later: %s", line, problem)
	default:
		return nil, errors.New(problem)
	}
}

// yamlList reads a list item by item, on all cores. Parsing it whole would take twenty times its size in memory.
func (d *decoder) yamlList(document span, at position) ([]entry, error) {
	bounds := itemBounds(d.data[:document.end], document.start)
	count := len(bounds) - 1
	if count < 1 {
		return nil, errNotByLines
	}
	after := d.data[bounds[count]:document.end]
	withoutItems, err := d.toJSON(slices.Concat(d.data[document.start:bounds[0]], after))
	var list header
	if err != nil || json.Unmarshal(withoutItems, &list) != nil {
		return nil, errNotByLines
	}
	if list.Kind == "" && list.APIVersion != "" { // In sorted keys, kind comes after the items.
		return nil, d.cutShort()
	}
	endsWithItem := at.nearEnd && len(bytes.TrimSpace(after)) == 0
	entries, err := inParallel(count, func(i int) ([]entry, error) {
		text := d.data[bounds[i]:bounds[i+1]]
		at := position{offset: bounds[i], depth: 1, implied: list.itemType(), nearEnd: endsWithItem && i >= count-2}
		if entries, skipped := d.skip(text, at); skipped {
			return entries, nil
		}
		array, err := d.toJSON(withoutImages(text))
		if errors.Is(err, errAliases) {
			return nil, err
		} else if err != nil {
			return nil, errNotByLines
		}
		return d.value(array[1:len(array)-1], at) // The text is a sequence of one.
	})
	// The last item stays last, for checkEnd.
	return append(d.listCoverage(list, entries), entries...), err
}

// itemBounds returns the offsets at which the entries of a top-level block sequence "items" begin, and the last ends.
func itemBounds(data []byte, offset int) []int {
	var bounds []int
	inItems, dashAt := false, -1
	for line := range bytes.Lines(data[offset:]) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		switch {
		case !inItems:
			inItems = string(bytes.TrimRight(line, " \n")) == "items:"
		case isBlankOrComment(content):
		case isMarker(content, "-") && (dashAt < 0 || indent == dashAt):
			bounds, dashAt = append(bounds, offset), indent
		case dashAt < 0 || indent <= dashAt:
			return append(bounds, offset)
		}
		offset += len(line)
	}
	return append(bounds, offset)
}

func isBlankOrComment(content []byte) bool {
	return len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
}

// checkEnd finds YAML that was cut short and still parses. A manifest may leave fields out, and so may a dump that
// was trimmed throughout. So it suspects only a last object that was stored, or ends mid-line, and is unlike the one before.
func (d *decoder) checkEnd(entries []entry) ([]entry, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	last := &entries[len(entries)-1]
	lacksEnd := func(e entry) bool {
		return e.object != nil && e.source != nil && e.kind == last.kind && field(e.source, e.kind.Dump.LastField...) == nil
	}
	wholeLine := bytes.HasSuffix(d.data, []byte("\n"))
	switch {
	case !lacksEnd(*last), wholeLine && !last.stored, len(entries) > 1 && lacksEnd(entries[len(entries)-2]):
	case wholeLine && awaitsStatus(*last):
		last.note = fmt.Sprintf("%s %s has no status; either it is new, or the file is cut short", last.kind.Kind, last.item.Key.Name)
	case d.kinds.isEssential(last.kind):
		return nil, d.cutShort()
	default:
		last.whyPartial = d.cutShort().Error()
	}
	return entries, nil
}

// awaitsStatus reports whether an object looks like a custom resource that no controller has seen yet.
// Built-in kinds, whose groups have no domain, have a status from the start.
func awaitsStatus(e entry) bool {
	status := string(field(e.source, "status"))
	return strings.Contains(e.kind.GVR.Group, ".") && bytes.HasPrefix(field(e.source, "spec"), []byte("{")) && (status == "" || status == "{}")
}
