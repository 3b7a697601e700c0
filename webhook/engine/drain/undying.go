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
	// dyingPeriod is how long a pod may outlive its deletionTimestamp, which already includes its grace period.
	dyingPeriod = 10 * time.Minute
	// maxFinalizers is more than a real pod has.
	maxFinalizers = 10
)

// Deletion is what is kept of a pod that is being deleted.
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
		d.Finalizers = append(d.Finalizers, keep(finalizer))
	}
	return d
}

// TerminatingPod is a pod that should be gone by now. A drain waits for it without end.
type TerminatingPod struct {
	types.NamespacedName
	*Deletion
	Node string
}

// TerminatingPods looks at every pod, so it is not for the answer to a request. The result is sorted.
func TerminatingPods(listings kind.Listings, now time.Time) []TerminatingPod {
	var found []TerminatingPod
	for key, pod := range PodKind.Each(listings) {
		if pod.deletion != nil && now.Sub(pod.deletion.Due) >= dyingPeriod && !pod.template.Value().leftAlone {
			found = append(found, TerminatingPod{NamespacedName: key, Deletion: pod.deletion, Node: pod.node.Value()})
		}
	}
	slices.SortFunc(found, func(a, b TerminatingPod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}
