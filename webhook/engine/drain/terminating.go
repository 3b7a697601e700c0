package drain

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// terminationTimeout is how long a pod may exist after its deletionTimestamp before it is considered stuck. The
	// deletionTimestamp already includes the pod's grace period.
	terminationTimeout = 10 * time.Minute
	// maxFinalizers limits how many finalizers are stored. Real pods have fewer.
	maxFinalizers = 10
)

// Deletion holds the details of a pod that is being deleted. Due is the pod's deletionTimestamp.
type Deletion struct {
	Due        time.Time
	Finalizers []string
}

func deletionOf(pod *corev1.Pod) *Deletion {
	if pod.DeletionTimestamp == nil {
		return nil
	}
	d := &Deletion{Due: pod.DeletionTimestamp.UTC()}
	for _, finalizer := range pod.Finalizers[:min(len(pod.Finalizers), maxFinalizers)] {
		d.Finalizers = append(d.Finalizers, boundedCopy(finalizer))
	}
	return d
}

// TerminatingPod is a pod that is stuck in Terminating. A drain waits for it indefinitely.
type TerminatingPod struct {
	types.NamespacedName
	*Deletion
	Node string
}

// TerminatingPods returns the pods that are stuck in Terminating, sorted by namespace and name. It visits every pod, so
// do not call it while answering an admission request.
func TerminatingPods(listings kind.Listings, now time.Time) []TerminatingPod {
	var found []TerminatingPod
	for key, pod := range PodKind.Each(listings) {
		if pod.deletion != nil && now.Sub(pod.deletion.Due) >= terminationTimeout && !pod.template.Value().skippedByDrain {
			found = append(found, TerminatingPod{NamespacedName: key, Deletion: pod.deletion, Node: pod.node.Value()})
		}
	}
	slices.SortFunc(found, func(a, b TerminatingPod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}
