package drain

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Any tenant can create budgets and pods, in any number and of a megabyte each. These limits bound the time and the
// memory that one namespace can take. A namespace that is past one of the first four is not judged, which costs no other its verdict.
const (
	maxBudgets = 1000
	// maxSelectorTerms bounds the keys and values in one budget's selector.
	maxSelectorTerms = 100
	// maxLabelBytes bounds the keys and values of one pod's labels.
	maxLabelBytes = 4 << 10
	// maxPairs bounds the pairs of a pod and a budget that may select it. In most namespaces a pod has one such budget.
	maxPairs = 250_000

	// Past one of the next two, it is only not known whether some pods have another node to go to.
	// maxConstraintBytes bounds the node selector, the required affinity and the tolerations of one pod.
	maxConstraintBytes = 8 << 10
	// maxNodeTries bounds the nodes that are tried, in all, for the pods and virtual machines that may have no other.
	maxNodeTries = 500_000

	// maxTextBytes bounds any other text that is kept. No valid name is longer.
	maxTextBytes = 300
)

var (
	errTooManyBudgets = fmt.Errorf("it has more than %d disruption budgets", maxBudgets)
	errLargeLabels    = fmt.Errorf("a pod there has more than %d KiB of labels", maxLabelBytes>>10)
	errTooManyPairs   = fmt.Errorf("it has more than %d pairs of a pod and a disruption budget that may select it", maxPairs)

	errLargeConstraints = fmt.Errorf("a pod or virtual machine there has more than %d KiB of node selector, affinity and tolerations", maxConstraintBytes>>10)
	errTooManyTries     = fmt.Errorf("it takes more than %d tries to find other nodes for its pods and virtual machines", maxNodeTries)
)

func errLargeSelector(b *PDB) error {
	return fmt.Errorf("the selector of its disruption budget %s has more than %d keys and values", b.Name, maxSelectorTerms)
}

func termsOf(selector *metav1.LabelSelector) int {
	terms := 2 * len(selector.MatchLabels)
	for _, expression := range selector.MatchExpressions {
		terms += 1 + len(expression.Values)
	}
	return terms
}

func bytesOf(labels map[string]string) int {
	size := 0
	for key, value := range labels {
		size += len(key) + len(value)
	}
	return size
}

// keep returns a bounded copy of text, which does not hold a longer string in memory.
func keep(s string) string { return strings.Clone(text.Clip(s, maxTextBytes)) }

func keepAmount(amount *intstr.IntOrString) *intstr.IntOrString {
	if amount == nil {
		return nil
	}
	return &intstr.IntOrString{Type: amount.Type, IntVal: amount.IntVal, StrVal: keep(amount.StrVal)}
}
