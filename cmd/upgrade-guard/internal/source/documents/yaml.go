package documents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// maxWholeListBytes bounds a list whose items cannot be parsed one by one. Parsing it whole takes forty times its size in memory.
const maxWholeListBytes = 4 << 20

// unquotedComparison matches a value such as >=4.19 or !=4.19.7, whose first character has a meaning in YAML.
var unquotedComparison = regexp.MustCompile(`(?m)^ *\w+: +([>!]=.*)`)

// errNotByLines says that a list cannot be read item by item, as when its items share an anchor.
var errNotByLines = errors.New("the list does not come apart by lines")

func (d *decoder[R]) yamlDocuments() ([]R, error) {
	documents := documentSpans(d.data)
	results, err := inParallel(len(documents), func(i int) ([]R, error) {
		at := position{offset: documents[i].start, nearEnd: i >= len(documents)-2}
		results, err := d.yamlList(documents[i], at)
		if errors.Is(err, errNotByLines) {
			return d.yamlDocument(documents[i], at)
		}
		return results, err
	})
	if err != nil {
		return nil, err
	}
	if err := d.interpreter.CheckEnd(results); err != nil {
		return nil, err
	}
	return results, nil
}

// yamlDocument parses a document whole.
func (d *decoder[R]) yamlDocument(document span, at position) ([]R, error) {
	text := d.data[document.start:document.end]
	glance := d.glance(text, at)
	if glance.Skip {
		return glance.Results, nil
	}
	value, err := d.converter.documentToJSON(narrowed(text, glance.Fields))
	if err != nil {
		return nil, d.explain(document, err)
	}
	return d.value(value, at)
}

// explain turns the YAML library's error about a document into one line, with the file's line number.
func (d *decoder[R]) explain(document span, err error) error {
	// The library counts lines from the start of its input, so parse the document again below blank lines.
	firstLine := d.lineAt(document.start)
	padded := append(bytes.Repeat([]byte("\n"), firstLine-1), d.data[document.start:document.end]...)
	if _, located := d.converter.documentToJSON(padded); located != nil {
		err = located
	}
	if errors.Is(err, errAliases) {
		return err
	}

	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	problem = strings.TrimPrefix(problem, "unmarshal errors:\n  ")
	problem, _, _ = strings.Cut(problem, "\n")
	if match := unquotedComparison.FindSubmatch(padded); match != nil && !strings.Contains(problem, "quotes") {
		problem += fmt.Sprintf("; the value %s needs quotes", match[1])
	}
	switch {
	case strings.Contains(problem, "already set"):
		return errors.New(problem + "; put a line with --- between objects")
	case !strings.HasPrefix(problem, "line "):
		return fmt.Errorf("line %d or later: %s", firstLine, problem)
	default:
		return errors.New(problem)
	}
}

// yamlList reads a list item by item, on all cores.
func (d *decoder[R]) yamlList(document span, at position) ([]R, error) {
	bounds := itemBounds(d.data[:document.end], document.start)
	count := len(bounds) - 1
	if count < 1 {
		return nil, errNotByLines
	}
	beforeItems := d.data[document.start:bounds[0]]
	afterItems := d.data[bounds[count]:document.end]
	withoutItems, err := d.converter.documentToJSON(slices.Concat(beforeItems, afterItems))
	var list envelope
	if err != nil || json.Unmarshal(withoutItems, &list) != nil {
		return nil, errNotByLines
	}
	if list.Kind == "" && list.APIVersion != "" { // In sorted keys, kind comes after the items.
		return nil, d.CutShort()
	}

	endsWithItem := at.nearEnd && len(bytes.TrimSpace(afterItems)) == 0
	items, err := inParallel(count, func(i int) ([]R, error) {
		return d.yamlItem(document, span{start: bounds[i], end: bounds[i+1]}, position{
			offset:  bounds[i],
			depth:   1,
			implied: list.ItemType(),
			nearEnd: endsWithItem && i >= count-2,
		})
	})
	if err != nil {
		return nil, err
	}
	// The list's own results go first, since CheckEnd looks for the last item at the end.
	return append(d.interpreter.List(list.Header, items), items...), nil
}

// yamlItem parses one item of a list, whose text is a sequence of one.
func (d *decoder[R]) yamlItem(list, item span, at position) ([]R, error) {
	text := d.data[item.start:item.end]
	glance := d.glance(text, at)
	if glance.Skip {
		return glance.Results, nil
	}
	array, err := d.converter.toJSON(narrowed(text, glance.Fields))
	switch {
	case err == nil:
		return d.value(withoutBrackets(array), at)
	case errors.Is(err, errAliases):
		return nil, err
	case list.end-list.start <= maxWholeListBytes:
		return nil, errNotByLines
	case strings.Contains(err.Error(), "unknown anchor"):
		return nil, fmt.Errorf("line %d: the item uses a YAML anchor from outside itself, in a list past the limit of %d MiB for that; save the list as JSON",
			d.lineAt(item.start), maxWholeListBytes>>20)
	default:
		return nil, d.explain(item, err)
	}
}

func (d *decoder[R]) glance(text []byte, at position) Glance[R] {
	return d.interpreter.Glance(Unparsed{YAML: text, implied: at.implied, converter: &d.converter})
}

// narrowed leaves out of an object as much as it safely can of what the fields do not name.
func narrowed(text []byte, fields kind.Fields) []byte {
	if fields == nil {
		return text
	}
	if outlined, ok := outline(text, fields); ok {
		return outlined
	}
	return text
}
