package localcluster

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// BeginUpdateOf marks a node as the machine-config operator would have, had it begun to drain it some time ago.
func (c *Cluster) BeginUpdateOf(ctx context.Context, name string, age time.Duration) error {
	return c.editNode(ctx, name, func(node *corev1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isCordon)
		node.Status.Conditions[0].LastHeartbeatTime.Time = time.Now()
		fixture.Draining(age)(node)
	})
}

// FinishUpdateOf marks that node as updated and back in service.
func (c *Cluster) FinishUpdateOf(ctx context.Context, name string) error {
	return c.editNode(ctx, name, func(node *corev1.Node) {
		node.Spec.Unschedulable = false
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isCordon)
		for key, value := range map[string]string{"currentConfig": "rendered-a", "state": "Done", "desiredDrain": "", "lastAppliedDrain": ""} {
			fixture.MCO(key, value)(node)
		}
	})
}

func isCordon(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnschedulable }

func (c *Cluster) editNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var node corev1.Node
		if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
			return err
		}
		edit(&node)
		return c.Client.Update(ctx, &node)
	})
}
