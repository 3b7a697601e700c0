package kind

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// label is a key and its value. The zero label is where the selectors that need no label are filed.
type label struct{ key, value string }

// anyValue cannot be the value of a label.
const anyValue = "*"

// SelectorIndex finds the selectors that may match an object without trying each,
// so that the cost does not grow with objects times selectors.
type SelectorIndex struct {
	// byLabel has the position of each selector under the labels that would meet one of its requirements.
	byLabel map[label][]int
}

// IndexSelectors indexes selectors by their position.
func IndexSelectors(selectors []labels.Requirements) SelectorIndex {
	// Selectors often share a label, such as the role worker. Each is filed by the requirement that the fewest others share.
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
		for _, l := range rarestNeed(selector, shared) {
			index.byLabel[l] = append(index.byLabel[l], position)
		}
	}
	return index
}

// labelsThatMeet returns labels of which an object needs one to meet the requirement, or nil if it can do without.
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

func rarestNeed(selector labels.Requirements, shared map[label]int) []label {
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

// Candidates returns the positions of the selectors that may match the labels, in order.
func (x SelectorIndex) Candidates(set labels.Set) []int {
	found := slices.Clone(x.byLabel[label{}])
	for key, value := range set {
		found = append(found, x.byLabel[label{key: key, value: value}]...)
		found = append(found, x.byLabel[label{key: key, value: anyValue}]...)
	}
	slices.Sort(found)
	return slices.Compact(found) // A selector may name a value twice.
}
