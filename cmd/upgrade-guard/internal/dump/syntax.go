package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// parse reads every document in the file.
func (p *parser) parse() error {
	trimmed := bytes.TrimSpace(p.data)
	if len(trimmed) == 0 {
		return p.errorf("is empty; the command that wrote it may have failed")
	}
	if trimmed[0] != '{' && trimmed[0] != '[' {
		return p.parseYAML()
	}
	err := p.parseJSON()
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax && p.parseYAML() == nil { // YAML has braces too.
		return nil
	}
	return err
}

func (p *parser) parseJSON() error {
	if json.Valid(p.data) { // One document is the rule, and needs no copy.
		return p.document(p.data, header{}, 0)
	}
	for decoder := json.NewDecoder(bytes.NewReader(p.data)); ; {
		var document json.RawMessage
		p.offset = int(decoder.InputOffset())
		err := decoder.Decode(&document)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return p.errorf("line %d: %w", p.lineAt(int(syntax.Offset)-1), err)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return p.cutShort()
		}
		if err := p.document(document, header{}, 0); err != nil {
			return err
		}
	}
}

func (p *parser) parseYAML() error {
	start, end := 0, 0
	for line := range bytes.Lines(p.data) {
		// A start marker stays with its document. End markers and directives belong to none.
		begins := isMarker(line, "---")
		if begins || isMarker(line, "...") || line[0] == '%' {
			if err := p.yamlDocument(start, end); err != nil {
				return err
			}
			if start = end; !begins {
				start += len(line)
			}
		}
		end += len(line)
	}
	if err := p.yamlDocument(start, end); err != nil {
		return err
	}
	return p.checkEnd()
}

func isMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t')
}

func (p *parser) yamlDocument(start, end int) error {
	if done, err := p.yamlList(start, end); done {
		return err
	}
	p.offset = start
	// Strict, because two outputs appended to one file repeat their keys, and one would be lost in silence.
	document, err := yaml.YAMLToJSONStrict(p.data[start:end])
	if err == nil {
		return p.document(document, header{}, 0)
	}
	// Parse it again where it stands, so that the error has the file's line numbers.
	_, err = yaml.YAMLToJSONStrict(append(bytes.Repeat([]byte("\n"), p.lineAt(start)-1), p.data[start:end]...))
	problem := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n  ")
	problem, _, _ = strings.Cut(problem, "\n")
	if strings.Contains(problem, "already set") {
		problem += "; put a line with --- between objects"
	} else if !strings.HasPrefix(problem, "line ") {
		return p.errorf("line %d or later: %s", p.lineAt(start), problem)
	}
	return p.errorf("%s", problem)
}

// yamlList reads a list item by item, since parsing YAML takes twenty times its size in memory. Whatever
// does not come apart by lines, such as items that share an anchor, is not done and is left to a whole parse.
func (p *parser) yamlList(start, end int) (done bool, err error) {
	bounds := itemBounds(p.data[:end], start)
	if len(bounds) < 2 {
		return false, nil
	}
	after := p.data[bounds[len(bounds)-1]:end]
	frame, err := yaml.YAMLToJSONStrict(slices.Concat(p.data[start:bounds[0]], after))
	var list header
	if err != nil || json.Unmarshal(frame, &list) != nil {
		return false, err
	}
	if list.Kind == "" && list.APIVersion != "" { // In sorted keys, kind comes after the items.
		return true, p.cutShort()
	}
	for i, from := range bounds[:len(bounds)-1] {
		item, err := yaml.YAMLToJSONStrict(p.data[from:bounds[i+1]])
		if err != nil {
			return false, err
		}
		p.offset = from
		if err := p.document(item, list.ofItems(), 1); err != nil {
			return true, err
		}
	}
	if len(bytes.TrimSpace(after)) > 0 {
		p.last = nil
	}
	return true, nil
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
		case len(bytes.TrimSpace(content)) == 0 || content[0] == '#':
		case isMarker(content, "-") && (dashAt < 0 || indent == dashAt):
			bounds, dashAt = append(bounds, offset), indent
		case dashAt < 0 || indent <= dashAt:
			return append(bounds, offset)
		}
		offset += len(line)
	}
	return append(bounds, offset)
}
