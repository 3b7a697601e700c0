package kind

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// PackedLabels holds each key and each value of some labels, followed by labelSeparator.
// Unlike a map, a string can be compared, and so shared by all the objects that have the same labels.
type PackedLabels string

const labelSeparator = "\x00"

// PackLabels packs a set of labels.
func PackLabels(set labels.Set) PackedLabels {
	var packed strings.Builder
	for _, key := range slices.Sorted(maps.Keys(set)) {
		packed.WriteString(key + labelSeparator)
		packed.WriteString(set[key] + labelSeparator)
	}
	return PackedLabels(packed.String())
}

// Set returns the labels in a new map.
func (p PackedLabels) Set() labels.Set {
	parts := strings.Split(string(p), labelSeparator)
	set := make(labels.Set, len(parts)/2)
	for i := 0; i+1 < len(parts); i += 2 {
		set[parts[i]] = parts[i+1]
	}
	return set
}
