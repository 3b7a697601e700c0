package kind

import (
	"iter"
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
	size := 0
	for key, value := range set {
		size += len(key) + len(value) + 2*len(labelSeparator)
	}
	var packed strings.Builder
	packed.Grow(size)
	for _, key := range slices.Sorted(maps.Keys(set)) {
		packed.WriteString(key + labelSeparator)
		packed.WriteString(set[key] + labelSeparator)
	}
	return PackedLabels(packed.String())
}

// All iterates over the keys and values, sorted by key. It allocates no memory.
func (p PackedLabels) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for rest := string(p); rest != ""; {
			var key, value string
			key, rest, _ = strings.Cut(rest, labelSeparator)
			value, rest, _ = strings.Cut(rest, labelSeparator)
			if !yield(key, value) {
				return
			}
		}
	}
}

// Lookup returns the value of one label, and reports whether the label exists.
func (p PackedLabels) Lookup(key string) (string, bool) {
	for k, value := range p.All() {
		if k == key {
			return value, true
		}
	}
	return "", false
}

// Set decodes the labels into a new map.
func (p PackedLabels) Set() labels.Set { return maps.Collect(p.All()) }
