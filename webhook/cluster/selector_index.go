package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// label is a key and its value. The zero label stands for none.
type label struct{ key, value string }

// anyValue cannot be the value of a label.
const anyValue = "*"

// selectorIndex finds the selectors that may match an object without trying each, so that the cost
// does not grow with objects times selectors. It has each selector's position under one label that it needs.
type selectorIndex map[label][]int

func indexSelectors(selectors []Selector) selectorIndex {
	// Selectors often share a label, such as the role worker. Each goes under the rarest of those that it needs.
	needed, shared := make([][]label, len(selectors)), map[label]int{}
	for i, selector := range selectors {
		needed[i] = selector.neededLabels()
		for _, l := range needed[i] {
			shared[l]++
		}
	}
	index := selectorIndex{}
	for i := range selectors {
		var rarest label
		if len(needed[i]) > 0 {
			rarest = slices.MinFunc(needed[i], func(a, b label) int { return shared[a] - shared[b] })
		}
		index[rarest] = append(index[rarest], i)
	}
	return index
}

// candidates returns the positions of the selectors that may match the labels, in order.
func (x selectorIndex) candidates(set labels.Set) []int {
	found := slices.Clone(x[label{}])
	for key, value := range set {
		found = append(append(found, x[label{key, value}]...), x[label{key, anyValue}]...)
	}
	slices.Sort(found)
	return slices.Compact(found) // A file can hold labels that no API server would, such as anyValue.
}
