package documents

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"
)

// converter turns the YAML of one file into JSON, piece by piece. It reads as oc does,
// but refuses whatever oc would lose in silence. Its methods may run concurrently.
type converter struct {
	// aliasBytes is how much the file's aliases have expanded to so far.
	aliasBytes atomic.Int64
}

// documentToJSON is toJSON for a whole document, in which something may follow the first value.
func (c *converter) documentToJSON(text []byte) ([]byte, error) {
	value, err := c.toJSON(text)
	if err != nil || startsWithKey(text) {
		return value, err
	}
	// The library stops after the first value, which can end early if it is indented or in brackets.
	stream := yaml.NewDecoder(bytes.NewReader(text))
	for err == nil {
		err = stream.Decode(&yaml.Node{})
	}
	if errors.Is(err, io.EOF) {
		return value, nil
	}
	return nil, err
}

// startsWithKey reports whether a document is a mapping at the left margin, which lasts to the document's end.
func startsWithKey(text []byte) bool {
	for line := range bytes.Lines(text) {
		if !isBlankOrComment(bytes.TrimLeft(line, " ")) && string(line) != "---\n" {
			key, _ := cutKey(line)
			return key != ""
		}
	}
	return false
}

// toJSON converts one value. It refuses a repeated key, which is what two outputs appended to one file have.
func (c *converter) toJSON(text []byte) ([]byte, error) {
	mayHaveAliases := startsToken(text, '&') && startsToken(text, '*')
	mayHaveMerge := bytes.Contains(text, []byte("<<"))
	if !mayHaveAliases && !mayHaveMerge && !mayHaveTag(text) {
		return kyaml.YAMLToJSONStrict(text)
	}

	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	if err := c.checkAliases(&root); err != nil {
		return nil, err
	}
	if err := checkTagsAndKeys(&root); err != nil {
		return nil, err
	}
	// The strict form would take a key that overrides a merged one for a repeated key.
	return kyaml.YAMLToJSON(text)
}

// mayHaveTag reports whether any word begins with an exclamation mark.
func mayHaveTag(text []byte) bool {
	for {
		before, after, found := bytes.Cut(text, []byte("!"))
		if !found {
			return false
		}
		if len(before) == 0 || !isNameByte(before[len(before)-1]) {
			return true
		}
		text = after
	}
}

// checkTagsAndKeys refuses repeated keys, and any tag but YAML's own. An unquoted !=4.19.7 is such a tag, and would be dropped.
func checkTagsAndKeys(node *yaml.Node) error {
	if strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!") {
		return fmt.Errorf("line %d: YAML takes %s for a tag, and drops it; put the whole value in quotes", node.Line, node.Tag)
	}
	seen := map[string]bool{}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if isKey && child.Tag != "!!merge" {
			if seen[child.Value] {
				return fmt.Errorf("line %d: key %q already set in map", child.Line, child.Value)
			}
			seen[child.Value] = true
		}
		if err := checkTagsAndKeys(child); err != nil {
			return err
		}
	}
	return nil
}
