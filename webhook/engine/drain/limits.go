package drain

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Any tenant can create any number of PDBs and pods, and each object can be a megabyte in size. These limits restrict
// the time and memory that one namespace can use. If a namespace exceeds one of the first four limits, it is not
// checked. Other namespaces are not affected.
const (
	// maxPDBs limits the number of PDBs in one namespace.
	maxPDBs = 1000
	// maxSelectorTerms limits the number of keys and values in one PDB's selector.
	maxSelectorTerms = 100
	// maxLabelBytes limits the total size of one pod's label keys and values.
	maxLabelBytes = 4 << 10
	// maxPairs limits how many combinations of a pod and a PDB are compared. In most namespaces, each pod needs to be
	// compared with only one PDB.
	maxPairs = 250_000

	// maxConstraintBytes limits the size of one pod's node selector, required affinity and tolerations. Exceeding this
	// limit or maxNodeTries affects only the check for whether pods can move to another node.
	maxConstraintBytes = 8 << 10
	// maxNodeTries limits the total number of nodes that are tested when looking for other nodes for the pods and
	// virtual machines of one namespace.
	maxNodeTries = 500_000

	// maxClaims and maxResources limit how many of a pod's PersistentVolumeClaims and requested resources are stored. The
	// rest are ignored, as is the node affinity of a volume if it exceeds maxConstraintBytes.
	maxClaims    = 16
	maxResources = 16

	// maxTextBytes limits any other text that is stored. Every valid object name fits within this limit.
	maxTextBytes = 300
)

// Each of these errors completes a sentence that says that a namespace was not checked, after the word "because".
var (
	errTooManyPDBs  = fmt.Errorf("it has more than %d PodDisruptionBudgets", maxPDBs)
	errLargeLabels  = fmt.Errorf("one of its pods has more than %d KiB of labels", maxLabelBytes>>10)
	errTooManyPairs = fmt.Errorf("matching its pods to its PodDisruptionBudgets needs more than %d comparisons", maxPairs)

	errLargeConstraints = fmt.Errorf("one of its pods or virtual machines has more than %d KiB of node selector, affinity and tolerations", maxConstraintBytes>>10)
	errTooManyTries     = fmt.Errorf("finding other nodes for its pods and virtual machines needs more than %d attempts", maxNodeTries)
)

func errLargeSelector(pdb *PDB) error {
	return fmt.Errorf("the selector of PodDisruptionBudget %s has more than %d keys and values", pdb.Name, maxSelectorTerms)
}

// termsOf returns the number of keys and values in a selector.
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

// boundedCopy returns a copy of s that is shortened to maxTextBytes. Copying allows the original string to be garbage
// collected.
func boundedCopy(s string) string { return strings.Clone(text.Clip(s, maxTextBytes)) }

func boundedAmount(amount *intstr.IntOrString) *intstr.IntOrString {
	if amount == nil {
		return nil
	}
	return &intstr.IntOrString{Type: amount.Type, IntVal: amount.IntVal, StrVal: boundedCopy(amount.StrVal)}
}
