package nodes

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selector selects nodes by label. Unlike a Kubernetes label selector, an empty Selector selects nothing.
type Selector struct{ requirements labels.Requirements }

// NewSelector parses a label selector.
func NewSelector(selector *metav1.LabelSelector) (Selector, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return Selector{}, err
	}
	requirements, _ := parsed.Requirements()
	return Selector{requirements: requirements}, nil
}

// selects reports whether the selector matches the labels. The result known is false if the answer depends on a masked
// value.
func (s Selector) selects(set labels.Set, masked bool) (selected, known bool) {
	known = true
	for i := range s.requirements {
		r := &s.requirements[i]
		if masked && needsMaskedValue(r, set[r.Key()]) {
			known = false
		} else if !r.Matches(set) {
			return false, true
		}
	}
	return known && len(s.requirements) > 0, known
}

func needsMaskedValue(r *labels.Requirement, value string) bool {
	comparesValues := r.Operator() != selection.Exists && r.Operator() != selection.DoesNotExist
	return comparesValues && isMask(value) && !slices.Contains(r.ValuesUnsorted(), value)
}

// looksMasked reports whether the labels appear to have been masked by the Insights Operator. It replaces every
// character of a value with x, unless the key is in a Kubernetes or OpenShift domain.
func looksMasked(set labels.Set) bool {
	masked := false
	for key, value := range set {
		platform := strings.Contains(key, "kubernetes.io/") || strings.Contains(key, "k8s.io/") || strings.Contains(key, "openshift.io/")
		if isMask(value) {
			masked = true
		} else if value != "" && !platform {
			return false
		}
	}
	return masked
}

func isMask(value string) bool { return value != "" && strings.Trim(value, "x") == "" }
