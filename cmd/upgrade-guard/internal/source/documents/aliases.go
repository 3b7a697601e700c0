package documents

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// maxAliasBytes bounds what the aliases in one file may expand to. The YAML library bounds only their number.
const maxAliasBytes = 64 << 20

var errAliases = fmt.Errorf("has YAML aliases that expand past the limit of %d MiB", maxAliasBytes>>20)

// checkAliases measures a document's aliases without expanding them.
func (c *converter) checkAliases(root *yaml.Node) error {
	sizes := map[*yaml.Node]int64{} // It holds the expanded size of each node with an anchor.
	var measure func(*yaml.Node) int64
	measure = func(node *yaml.Node) int64 {
		if node.Kind == yaml.AliasNode {
			c.aliasBytes.Add(sizes[node.Alias])
			return sizes[node.Alias]
		}
		size := int64(len(node.Value)) + 1
		for _, child := range node.Content {
			size = min(size+measure(child), maxAliasBytes+1)
		}
		if node.Anchor != "" {
			sizes[node] = size
		}
		return size
	}
	measure(root)
	if c.aliasBytes.Load() > maxAliasBytes {
		return errAliases
	}
	return nil
}

// mayHaveAlias reports whether any value begins like an alias.
func mayHaveAlias(text []byte) bool {
	for {
		before, after, found := bytes.Cut(text, []byte("*"))
		if !found {
			return false
		}
		before = bytes.TrimRight(before, " \t\n")
		startsValue := len(before) > 0 && bytes.ContainsAny(before[len(before)-1:], ":-[,")
		if startsValue && len(after) > 0 && isNameByte(after[0]) {
			return true
		}
		text = after
	}
}

// startsToken reports whether an indicator stands anywhere that it could begin an anchor or an alias.
func startsToken(text []byte, indicator byte) bool {
	from := 0
	for {
		i := bytes.IndexByte(text[from:], indicator)
		if i < 0 {
			return false
		}
		from += i + 1
		midWord := from > 1 && isNameByte(text[from-2])
		if !midWord && from < len(text) && isNameByte(text[from]) {
			return true
		}
	}
}

func isNameByte(b byte) bool {
	return b == '_' || b == '-' ||
		('0' <= b && b <= '9') ||
		('a' <= b && b <= 'z') ||
		('A' <= b && b <= 'Z')
}
