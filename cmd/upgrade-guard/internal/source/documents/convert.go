package documents

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"
)

// maxAliasBytes limits the total size that the aliases in one file expand to. The YAML library limits only their number.
const maxAliasBytes = 64 << 20

var errAliases = fmt.Errorf("the file's YAML aliases expand to more than the limit of %d MiB", maxAliasBytes>>20)

// startsWithKey matches a document that is a mapping at the left margin. Such a mapping always extends to the end of the document.
var startsWithKey = regexp.MustCompile(`^(---\n| *(#.*)?\n)*[\w./-]+:\s`)

// converter converts the parts of one YAML file to JSON. It uses the same library as oc,
// but rejects input from which oc would silently drop data. Its methods may run concurrently.
type converter struct {
	// aliasBytes is the size that the file's aliases have expanded to so far.
	aliasBytes atomic.Int64
}

// documentToJSON converts a whole document, and fails if any text follows the document's first value.
func (c *converter) documentToJSON(text []byte) ([]byte, error) {
	value, err := c.toJSON(text)
	if err != nil || startsWithKey.Match(text) {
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

// toJSON converts one value. It rejects duplicate keys, which appear when two outputs of oc are appended to one file.
func (c *converter) toJSON(text []byte) ([]byte, error) {
	// Checking aliases, merges and tags takes a second parse, and the output of oc rarely needs it.
	mayHaveAliases := startsWord(text, '&') && startsWord(text, '*')
	if !mayHaveAliases && !startsWord(text, '!') && !bytes.Contains(text, []byte("<<")) {
		return kyaml.YAMLToJSONStrict(text)
	}

	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	c.measure(&root, map[*yaml.Node]int64{})
	if c.aliasBytes.Load() > maxAliasBytes {
		return nil, errAliases
	}
	if err := checkTagsAndKeys(&root); err != nil {
		return nil, err
	}
	// The strict conversion would reject a key that overrides a merged key.
	return kyaml.YAMLToJSON(text)
}

// startsWord reports whether a YAML indicator character appears anywhere except directly after a letter or digit.
func startsWord(text []byte, indicator byte) bool {
	for {
		before, after, found := bytes.Cut(text, []byte{indicator})
		if !found {
			return false
		}
		if last, _ := utf8.DecodeLastRune(before); !unicode.IsLetter(last) && !unicode.IsDigit(last) {
			return true
		}
		text = after
	}
}

// measure returns the size that a node would expand to, and adds the size of its aliases to aliasBytes.
// The anchors map remembers the size of each node that has an anchor, so that nothing is actually expanded.
func (c *converter) measure(node *yaml.Node, anchors map[*yaml.Node]int64) int64 {
	if node.Kind == yaml.AliasNode {
		c.aliasBytes.Add(anchors[node.Alias])
		return anchors[node.Alias]
	}
	size := int64(len(node.Value)) + 1
	for _, child := range node.Content {
		size = min(size+c.measure(child, anchors), maxAliasBytes+1)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}

// checkTagsAndKeys rejects duplicate keys and custom tags. YAML reads an unquoted !=4.19.7 as a custom tag, and the conversion would drop it.
func checkTagsAndKeys(node *yaml.Node) error {
	if strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!") {
		return fmt.Errorf("line %d: YAML reads %s as a tag and ignores it; put the whole value in quotes", node.Line, node.Tag)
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
