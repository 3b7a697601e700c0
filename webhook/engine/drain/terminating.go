package drain

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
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
