package kind

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// PackedLabels is a set of labels encoded as one string, in which labelSeparator follows each key and each value.
// Unlike a map, a string is comparable, so all objects with the same labels can share one copy in memory.
type PackedLabels string

const labelSeparator = "\x00"

// PackLabels encodes a set of labels. Equal sets give equal results.
func PackLabels(set labels.Set) PackedLabels {
	var packed strings.Builder
	for _, key := range slices.Sorted(maps.Keys(set)) {
		packed.WriteString(key + labelSeparator)
		packed.WriteString(set[key] + labelSeparator)
	}
	return PackedLabels(packed.String())
}

// Set decodes the labels into a new map.
func (p PackedLabels) Set() labels.Set {
	parts := strings.Split(string(p), labelSeparator)
	set := make(labels.Set, len(parts)/2)
	for i := 0; i+1 < len(parts); i += 2 {
		set[parts[i]] = parts[i+1]
	}
	return set
}
