package dump

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// sniff guesses, without parsing, which of the kinds a text holds. First is the kind that it starts with, if that is one of them.
func (k Kinds) sniff(text []byte) (first *cluster.Resource, all []*cluster.Resource) {
	names := kindNames(text)
	all = k.where(func(kind *cluster.Resource) bool {
		field := kind.Dump.IdentifyingField
		switch {
		case len(names) == 0:
			return field != nil && bytes.Contains(text, []byte(field[len(field)-1]))
		case !slices.Contains(names, kind.Kind):
			return false
		case kind.Only.Namespace == "":
			return true
		default:
			labelKey, _, _ := strings.Cut(kind.Only.Labels, "=")
			return strings.ContainsAny(labelKey, "!, ") || bytes.Contains(text, []byte(cmp.Or(kind.Only.Name, labelKey)))
		}
	})
	if i := slices.IndexFunc(all, func(kind *cluster.Resource) bool { return len(names) > 0 && kind.Kind == names[0] }); i >= 0 {
		first = all[i]
	}
	return first, all
}

// kindNames returns the values of the text's "kind" keys, in order. A list counts as the kind of its items.
func kindNames(text []byte) []string {
	var names []string
	for found := false; ; {
		if _, text, found = bytes.Cut(text, []byte("kind")); !found {
			return names
		}
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(text, `"' `), []byte(":"))
		value = bytes.TrimLeft(value, "\"' \t\r\n")
		after := bytes.TrimLeftFunc(value, unicode.IsLetter)
		name := bytes.TrimSuffix(value[:len(value)-len(after)], []byte("List"))
		isReference := bytes.HasPrefix(bytes.TrimLeft(after, "\"', \t\r\n"), []byte("name")) // As in an Event about a node.
		if isKey && len(name) > 0 && !isReference && (len(names) == 0 || names[len(names)-1] != string(name)) {
			names = append(names, string(name))
		}
	}
}
