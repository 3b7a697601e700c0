package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

const ownFindings = "blocked-drain|blocking-webhook"

func tainted(key string) NodeOption {
	return func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
}

var taintedMaster = Nodes("master", 1, Roles("master"), tainted("node-role.kubernetes.io/master"))

// awaitPodsOn waits until the guard's pods are on these nodes. An empty name stands for a pod that the scheduler has refused.
func (e *env) awaitPodsOn(want ...string) {
	e.t.Helper()
	e.await(func() error {
		var pods corev1.PodList
		if err := e.Client.List(e.t.Context(), &pods, client.InNamespace(localcluster.Name)); err != nil {
			return err
		}
		var nodes []string
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning && (pod.Spec.NodeName != "" || len(pod.Status.Conditions) == 0) {
				return fmt.Errorf("pod %s has not settled", pod.Name)
			}
			nodes = append(nodes, pod.Spec.NodeName)
		}
		if slices.Sort(nodes); !slices.Equal(nodes, want) {
			return fmt.Errorf("the pods are on %q, not %q", nodes, want)
		}
		return nil
	})
}

func TestTheGuardHoldsUpNoDrain(t *testing.T) {
	e := withWorkloads(t, taintedMaster, Nodes("worker", 1))
	// With the master cordoned, no replacement can start anywhere once the worker is drained.
	e.run("oc adm cordon master-0")
	e.ok(e.Install(t.Context(), "enforce"))
	e.awaitPodsOn("worker-0", "worker-0")
	assert.Empty(t, e.run("oc get poddisruptionbudgets -n upgrade-guard -o name"))

	assert.NotContains(t, e.run(localcluster.DrainCommand("worker-0", localcluster.DrainAttempt)), overBudget)
	e.awaitPodsOn("", "")

	e.run("oc adm uncordon master-0")
	e.awaitPodsOn("master-0", "master-0")
}

func TestTheGuardRunsWhereAllWorkersAreTainted(t *testing.T) {
	e := withWorkloads(t, taintedMaster, Nodes("worker", 2, tainted("example.com/gpu")),
		Nodes("infra", 1, Roles("worker", "infra"), tainted("node-role.kubernetes.io/infra")),
		Nodes("windows", 1, Windows), Nodes("unreachable", 1, tainted(corev1.TaintNodeUnreachable)))
	e.ok(e.Install(t.Context(), "enforce"))
	e.run("oc rollout status -n upgrade-guard deployment/upgrade-guard --timeout=2m")

	e.guard = e.startGuard()
	e.awaitAdmission(minor)
	assert.NotRegexp(t, ownFindings, e.run(patching(request(minor), "--dry-run=server")))

	e.run(localcluster.DrainCommand("master-0", localcluster.DrainAttempt))
	e.awaitPodsOn("infra-0", "infra-0")
	e.run(localcluster.DrainCommand("infra-0", localcluster.DrainAttempt))
	e.awaitPodsOn("", "")
	assert.NotRegexp(t, ownFindings, e.run("upgrade-guard check --to "+patch))
	e.run("oc adm uncordon master-0")
	e.awaitPodsOn("master-0", "master-0")

	// The API server adds these, unless the pod has a toleration that would keep it on a dead node for longer.
	const limits = `oc get pods -n upgrade-guard -o jsonpath='{.items[0].spec.tolerations[?(@.tolerationSeconds)].key}'`
	assert.Equal(t, corev1.TaintNodeNotReady+" "+corev1.TaintNodeUnreachable, e.run(limits))
}
