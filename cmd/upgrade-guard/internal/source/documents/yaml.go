package documents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/parallel"
)

// maxUnsplitListBytes limits a list whose items cannot be parsed separately. The YAML library needs about forty times a document's size in memory.
const maxUnsplitListBytes = 4 << 20

// unquotedComparison matches a value such as >=4.19 or !=4.19.7, whose first character has a special meaning in YAML.
var unquotedComparison = regexp.MustCompile(`(?m)^ *\w+: +([>!]=.*)`)

// errCannotSplit means that a document must be parsed in one piece, for example because it is not a list or its items share an anchor.
var errCannotSplit = errors.New("the document cannot be split into items")

func (p *parser) yamlDocuments() ([]Object, error) {
	return parallel.FlatMap(documentSpans(p.text), func(document span) ([]Object, error) {
		if list, err := p.yamlList(document); !errors.Is(err, errCannotSplit) {
			return list, err
		}
		value, err := p.converter.documentToJSON(p.text[document.start:document.end])
		if err != nil {
			return nil, p.explain(document, err)
		}
		return p.jsonValue(value, position{offset: document.start, openEnded: true})
	})
}

// yamlList parses each item of a list separately, which uses all CPU cores and a fraction of the memory.
func (p *parser) yamlList(document span) ([]Object, error) {
	items := itemSpans(p.text, document)
	if len(items) == 0 {
		return nil, errCannotSplit
	}
	before := p.text[document.start:items[0].start]
	after := p.text[items[len(items)-1].end:document.end]
	withoutItems, err := p.converter.documentToJSON(slices.Concat(before, after))
	list := Object{JSON: withoutItems, IsList: true, text: p.text, offset: document.start}
	if err != nil || json.Unmarshal(withoutItems, &list.Header) != nil {
		return nil, errCannotSplit
	}
	if list.Kind == "" && list.APIVersion != "" { // oc sorts the keys, so the kind follows the items.
		return nil, p.text.TruncatedError()
	}

	openEnded := len(bytes.TrimSpace(after)) == 0
	list.Items, err = parallel.FlatMap(items, func(item span) ([]Object, error) {
		array, err := p.converter.toJSON(p.text[item.start:item.end])
		switch {
		case err == nil: // The item's text includes its dash, so the result is an array with one element.
			return p.jsonValue(array[1:len(array)-1], position{offset: item.start, depth: 1, itemType: list.ItemType(), openEnded: openEnded})
		case errors.Is(err, errAliases):
			return nil, err
		case document.end-document.start <= maxUnsplitListBytes:
			return nil, errCannotSplit
		case strings.Contains(err.Error(), "unknown anchor"):
			return nil, fmt.Errorf("line %d: list items can share a YAML anchor only if the list is within the limit of %d MiB; save the list as JSON",
				p.text.lineAt(item.start), maxUnsplitListBytes>>20)
		default:
			return nil, p.explain(item, err)
		}
	})
	return []Object{list}, err
}

// explain rewrites the YAML library's error about a part of the file as one line, with the line number in the whole file.
func (p *parser) explain(part span, err error) error {
	// The library counts lines from the start of its input, so parse the part again after the right number of blank lines.
	firstLine := p.text.lineAt(part.start)
	padded := append(bytes.Repeat([]byte("\n"), firstLine-1), p.text[part.start:part.end]...)
	if _, located := p.converter.documentToJSON(padded); located != nil {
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
		return errors.New(problem + "; if the file has several objects, put a line with --- between them")
	case !strings.HasPrefix(problem, "line "):
		return fmt.Errorf("line %d or later: %s", firstLine, problem)
	default:
		return errors.New(problem)
	}
}
