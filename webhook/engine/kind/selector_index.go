package kind

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// label is a key and a value. Selectors that do not require any label are indexed under the zero label.
type label struct{ key, value string }

// anyValue represents any value of a key. It is not a valid label value, so it cannot conflict with a real one.
const anyValue = "*"

// SelectorIndex finds the selectors that may match an object without testing every selector. This avoids a cost that is
// proportional to the number of objects multiplied by the number of selectors.
type SelectorIndex struct {
	// byLabel maps a label to the positions of selectors. Each selector is listed under the labels that satisfy one of
	// its requirements.
	byLabel map[label][]int
}

// IndexSelectors builds an index that identifies each selector by its position in the slice.
func IndexSelectors(selectors []labels.Requirements) SelectorIndex {
	// Many selectors can require the same label, such as the worker role. To keep the lists of candidates short, index
	// each selector by its least common requirement.
	shared := map[label]int{}
	for _, selector := range selectors {
		for _, requirement := range selector {
			for _, l := range labelsThatMeet(requirement) {
				shared[l]++
			}
		}
	}
	index := SelectorIndex{byLabel: map[label][]int{}}
	for position, selector := range selectors {
		for _, l := range rarestRequiredLabels(selector, shared) {
			index.byLabel[l] = append(index.byLabel[l], position)
		}
	}
	return index
}

// labelsThatMeet returns the labels that satisfy a requirement. An object must have one of them. It returns nil if an
// object can satisfy the requirement without having any label.
func labelsThatMeet(requirement labels.Requirement) []label {
	switch requirement.Operator() {
	case selection.Equals, selection.In:
		var choices []label
		for _, value := range requirement.ValuesUnsorted() {
			choices = append(choices, label{key: requirement.Key(), value: value})
		}
		return choices
	case selection.Exists:
		return []label{{key: requirement.Key(), value: anyValue}}
	default:
		return nil
	}
}

// rarestRequiredLabels returns the labels for the requirement that the fewest selectors share. It returns the zero
// label if the selector does not require any label.
func rarestRequiredLabels(selector labels.Requirements, shared map[label]int) []label {
	rarest := []label{{}}
	fewest := 0
	for _, requirement := range selector {
		choices := labelsThatMeet(requirement)
		sharers := 0
		for _, l := range choices {
			sharers += shared[l]
		}
		if sharers > 0 && (fewest == 0 || sharers < fewest) {
			rarest = choices
			fewest = sharers
		}
	}
	return rarest
}

// Candidates returns the sorted positions of the selectors that may match the labels. The caller must still test each
// one.
func (x SelectorIndex) Candidates(set labels.Set) []int {
	found := slices.Clone(x.byLabel[label{}])
	for key, value := range set {
		found = append(found, x.byLabel[label{key: key, value: value}]...)
		found = append(found, x.byLabel[label{key: key, value: anyValue}]...)
	}
	slices.Sort(found)
	return slices.Compact(found) // A selector may list the same value twice.
}
