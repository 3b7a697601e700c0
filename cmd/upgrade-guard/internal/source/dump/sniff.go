package dump

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// sniff guesses, without parsing, which of the kinds a text holds. First is the kind that it starts with, if that is one of them.
func (k Kinds) sniff(text []byte) (first *kind.Resource, all []*kind.Resource) {
	names := kindNames(text)
	if len(names) == 0 {
		return nil, k.where(func(resource *kind.Resource) bool { return mentionsIdentifyingField(text, resource) })
	}
	all = k.where(func(resource *kind.Resource) bool {
		return slices.Contains(names, resource.Kind) && mayHoldSelected(text, resource)
	})
	for _, resource := range all {
		if resource.Kind == names[0] {
			return resource, all
		}
	}
	return nil, all
}

func mentionsIdentifyingField(text []byte, resource *kind.Resource) bool {
	path := resource.Dump.IdentifyingField
	return path != nil && bytes.Contains(text, []byte(path[len(path)-1]))
}

// mayHoldSelected looks for the name or the label of a kind that is only a few objects in one namespace.
func mayHoldSelected(text []byte, resource *kind.Resource) bool {
	if !isFewAmongMany(resource) {
		return true
	}
	labelKey, _, _ := strings.Cut(resource.Only.Labels, "=")
	if strings.ContainsAny(labelKey, "!, ") { // The selector is not one label that has to be there.
		return true
	}
	return bytes.Contains(text, []byte(cmp.Or(resource.Only.Name, labelKey)))
}

// kindNames returns the values of the text's "kind" keys, in order. A list counts as the kind of its items.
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
		// A name right after the kind marks a reference, as in an Event about a node.
		isReference := bytes.HasPrefix(bytes.TrimLeft(after, "\"', \t\r\n"), []byte("name"))
		isRepeat := len(names) > 0 && names[len(names)-1] == string(name)
		if isKey && len(name) > 0 && !isReference && !isRepeat {
			names = append(names, string(name))
		}
	}
}
