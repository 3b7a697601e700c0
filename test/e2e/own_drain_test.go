package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

const (
	releasedInstall = " -f test/e2e/" + released + "install.yaml"
	ownFindings     = "blocked-drain|blocking-webhook"
)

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

// awaitBudgetAlert waits until the guard's budget meets the condition of one of the platform's alerts, or of none.
func (e *env) awaitBudgetAlert(want string) {
	e.t.Helper()
	e.await(func() error {
		var budget policyv1.PodDisruptionBudget
		if err := e.Client.Get(e.t.Context(), client.ObjectKey{Namespace: localcluster.Name, Name: localcluster.Name}, &budget); err != nil {
			return err
		}
		alert, status := "", budget.Status
		if status.CurrentHealthy < status.DesiredHealthy {
			alert = "PodDisruptionBudgetLimit"
		} else if status.CurrentHealthy == status.DesiredHealthy && status.ExpectedPods > 0 {
			alert = "PodDisruptionBudgetAtLimit"
		}
		if status.ObservedGeneration != budget.Generation || alert != want {
			return fmt.Errorf("the budget raises %q, not %q: %+v", alert, want, status)
		}
		return nil
	})
}

func TestTheGuardHoldsUpNoDrainWhereTheReleaseDid(t *testing.T) {
	e := withWorkloads(t, taintedMaster, Nodes("worker", 1))
	e.run("oc apply" + releasedInstall)
	e.awaitPodsOn("worker-0", "worker-0")
	e.awaitOutput("oc get poddisruptionbudget -n upgrade-guard -o yaml", "currentHealthy: 2")
	e.awaitOutput(localcluster.DrainCommand("worker-0", 2*time.Second), overBudget)
	e.awaitBudgetAlert("PodDisruptionBudgetAtLimit")

	// With the master cordoned too, no replacement can start anywhere.
	e.run("oc adm cordon master-0")
	e.ok(e.Install(t.Context(), "enforce"))
	assert.NotContains(t, e.run(localcluster.DrainCommand("worker-0", localcluster.DrainAttempt)), overBudget)
	e.awaitPodsOn("", "", "") // The rollout adds a third.
	e.awaitBudgetAlert("")

	e.run("oc adm uncordon master-0")
	e.awaitPodsOn("master-0", "master-0")
	e.awaitBudgetAlert("")
}

func TestTheGuardRunsWhereAllWorkersAreTainted(t *testing.T) {
	e := withWorkloads(t, taintedMaster, Nodes("worker", 2, tainted("example.com/gpu")),
		Nodes("infra", 1, Roles("worker", "infra"), tainted("node-role.kubernetes.io/infra")),
		Nodes("windows", 1, Windows), Nodes("unreachable", 1, tainted(corev1.TaintNodeUnreachable)))
	e.ok(e.Install(t.Context(), "enforce"))
	e.run("oc rollout status -n upgrade-guard deployment/upgrade-guard --timeout=2m")
	e.awaitBudgetAlert("")

	// Its own budget must not even make the guard want to read pods.
	e.run("oc delete clusterrolebinding upgrade-guard-read-pods")
	e.guard = e.startGuard()
	e.awaitAdmission(minor)
	assert.NotRegexp(t, ownFindings, e.run(patching(request(minor), "--dry-run=server")))

	e.run(localcluster.DrainCommand("master-0", localcluster.DrainAttempt))
	e.awaitPodsOn("infra-0", "infra-0")
	e.run(localcluster.DrainCommand("infra-0", localcluster.DrainAttempt))
	e.awaitPodsOn("", "")
	e.awaitBudgetAlert("")
	assert.NotRegexp(t, ownFindings, e.run("upgrade-guard check --to "+patch))
	e.run("oc adm uncordon master-0")
	e.awaitPodsOn("master-0", "master-0")

	// The API server adds these, unless the pod has a toleration that would keep it on a dead node for longer.
	const limits = `oc get pods -n upgrade-guard -o jsonpath='{.items[0].spec.tolerations[?(@.tolerationSeconds)].key}'`
	assert.Equal(t, corev1.TaintNodeNotReady+" "+corev1.TaintNodeUnreachable, e.run(limits))
}

func TestTheGuardsUnreadyPodsHoldUpNoDrain(t *testing.T) {
	e := withWorkloads(t, taintedMaster, Nodes("worker", 1))
	e.run("oc adm cordon master-0")
	e.run("oc apply" + releasedInstall)
	e.run("make -s deploy IMG=guard")
	e.awaitPodsOn("worker-0", "worker-0")
	e.run("oc annotate pods --all -n upgrade-guard " + localcluster.PodStateAnnotation + "=" + localcluster.PodUnready)
	e.run("oc wait pods --all -n upgrade-guard --for=condition=Ready=false --timeout=2m")
	e.awaitBudgetAlert("")
	assert.NotContains(t, e.run(localcluster.DrainCommand("worker-0", localcluster.DrainAttempt)), overBudget)
}

func TestEveryWayOfApplyingDisarmsTheReleasedBudget(t *testing.T) {
	e := bare(t, localcluster.Options{})
	const selector = "oc get poddisruptionbudget upgrade-guard -n upgrade-guard -o jsonpath={.spec.selector}"
	for _, before := range []string{"oc create", applies["client-side"], applies["server-side"]} {
		for _, after := range applies {
			e.Admin.Run(t.Context(), before+releasedInstall) // Create fails on all but the budget from the second time on.
			assert.NotEmpty(t, e.run(selector))
			e.run(after + " -k manifests/audit")
			assert.Empty(t, e.run(selector), "%s, then %s", before, after)
			e.run("oc delete poddisruptionbudget upgrade-guard -n upgrade-guard")
		}
	}
}
