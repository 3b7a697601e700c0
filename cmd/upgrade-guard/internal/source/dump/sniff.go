package dump

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// genericList matches the kind of a list that does not name the kind of its items.
var genericList = regexp.MustCompile(`kind["']?: *["']?List\b`)

// sniff guesses which of the kinds a text contains, without parsing it. It also reports whether the first object is of such a kind.
func (k Kinds) sniff(text []byte, at location) (startsWithKind bool, kinds []*kind.Resource) {
	var names []string
	if at.inResourceFolder {
		// A must-gather has many large files that only mention a kind, such as ConfigMaps with embedded manifests.
		if outer := outerLines(text); !genericList.Match(outer) {
			names = kindNames(outer)
		}
	}
	if len(names) == 0 {
		names = kindNames(text)
	}
	if len(names) == 0 {
		return false, k.where(func(resource *kind.Resource) bool { return mentionsIdentifyingField(text, resource) })
	}
	kinds = k.where(func(resource *kind.Resource) bool {
		return slices.Contains(names, resource.Kind) && mayContainSelected(text, resource)
	})
	return slices.ContainsFunc(kinds, func(resource *kind.Resource) bool { return resource.Kind == names[0] }), kinds
}

// outerLines returns the lines that are indented by at most two spaces, as the kind of a document or a list item is.
func outerLines(text []byte) []byte {
	var outer []byte
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(line, []byte("   ")) {
			outer = append(outer, line...)
		}
	}
	return outer
}

func mentionsIdentifyingField(text []byte, resource *kind.Resource) bool {
	path := resource.Dump.IdentifyingField
	return path != nil && bytes.Contains(text, []byte(path[len(path)-1]))
}

// mayContainSelected searches for the name or label that selects a kind's objects, if the kind is limited to one namespace.
func mayContainSelected(text []byte, resource *kind.Resource) bool {
	if !isSingleNamespace(resource) {
		return true
	}
	labelKey, _, _ := strings.Cut(resource.Only.Labels, "=")
	if strings.ContainsAny(labelKey, "!, ") { // The selector does not require one specific label.
		return true
	}
	return bytes.Contains(text, []byte(cmp.Or(resource.Only.Name, labelKey)))
}

// kindNames returns the values of the text's "kind" keys, in order. For a typed list, it returns the kind of the items.
func kindNames(text []byte) []string {
	var names []string
	for {
		before, rest, found := bytes.Cut(text, []byte("kind"))
		if !found {
			return names
		}
		text = rest
		if bytes.HasSuffix(before, []byte("_")) { // Metrics have labels such as owner_kind.
			continue
		}
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(text, `"' `), []byte(":"))
		value = bytes.TrimLeft(value, "\"' \t\r\n")
		after := bytes.TrimLeftFunc(value, unicode.IsLetter)
		name := bytes.TrimSuffix(value[:len(value)-len(after)], []byte("List"))
		// A name directly after the kind indicates a reference to an object, as in an Event about a node.
		isReference := bytes.HasPrefix(bytes.TrimLeft(after, "\"', \t\r\n"), []byte("name"))
		isRepeat := len(names) > 0 && names[len(names)-1] == string(name)
		if isKey && len(name) > 0 && !isReference && !isRepeat {
			names = append(names, string(name))
		}
	}
}
