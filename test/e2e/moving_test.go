package e2e

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	// movingDatabases is how many namespaces hold a database, whose budget is at zero by design.
	movingDatabases = 300
	// movingTeams is how many namespaces hold a workload whose budget allows one eviction.
	movingTeams = 150

	drainsNotChecked = "Not checked (blocked-drain): "
)

// The steps share one cluster, and each leaves nothing behind that blocks.
func TestDrainsOnAMovingCluster(t *testing.T) {
	e := installed(t, "enforce", New(current, offers, Policy(noPolicy), primaryIn("data-0"), replicaIn("data-0"), webIn("team-0")))
	var calls atomic.Int64
	kubeconfig := e.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("continue") == "" { // Further pages depend on the number of objects.
			calls.Add(1)
		}
		return false
	})
	callsOf := func(e *env, command string) int64 {
		calls.Store(0)
		e.run("upgrade-guard " + command + " " + kubeconfig)
		return calls.Load()
	}
	callsWithFew := map[string]int64{"check": callsOf(e, "check"), "fleet": callsOf(e, "fleet")}

	var workloads []Option
	for i := 1; i < movingDatabases; i++ {
		namespace := fmt.Sprint("data-", i)
		workloads = append(workloads, primaryIn(namespace), replicaIn(namespace))
	}
	for i := 1; i < movingTeams; i++ {
		workloads = append(workloads, webIn(fmt.Sprint("team-", i)))
	}
	e.ok(e.Seed(t.Context(), objectsOf(workloads...)...))
	e.guard = e.startGuard("--shutdown-delay=0")

	e.step("the commands make no more requests for more namespaces", func(e *env) {
		for command, want := range callsWithFew {
			assert.Equal(e.t, want, callsOf(e, command), command)
		}
	})
	for _, listed := range []bool{false, true} {
		e.listBlockedDrain(listed)
		e.step(fmt.Sprintf("a flapping PDB gives no warning, listed=%t", listed), flappingGivesNoWarning)
		e.step(fmt.Sprintf("a flapping PDB hides no block, listed=%t", listed), flappingHidesNoBlock)
	}
	// From here on the policy lists the rule, which must not turn a delay or a missing permission into a refusal.
	e.step("a replica that goes or comes counts", replicasCount)
	e.step("PDBs that reach zero together hide no fix", massAtZeroHidesNoFix)
	e.step("no permission to list PDBs gives a warning", withoutPermissionForPDBs)
	e.step("no permission to list pods gives a warning and few requests", withoutPermissionForPods)
}

func flappingGivesNoWarning(e *env) {
	e.awaitAnswer(answer.isClean)
	e.whileABudgetFlaps(func(a answer) {
		require.True(e.t, a.isClean(), "%+v", a)
	})
}

func flappingHidesNoBlock(e *env) {
	e.addForStep(Workload("other/ledger", "min=1", On("worker-1")), primaryIn("other"))
	blockedByBoth := func(a answer) bool { return a.isBlockedBy("other/ledger") && a.isBlockedBy("other/db-primary") }
	e.awaitAnswer(blockedByBoth)
	e.whileABudgetFlaps(func(a answer) {
		require.True(e.t, blockedByBoth(a), "%+v", a)
	})
}

// Only pods change here: a primary's budget is at zero with or without a replica.
func replicasCount(e *env) {
	for _, i := range []int{0, movingDatabases / 3, movingDatabases - 1} {
		e.awaitAnswer(answer.isClean)
		e.step(fmt.Sprint("in data-", i), func(e *env) {
			namespace := fmt.Sprint("data-", i)
			replica := objectsOf(replicaIn(namespace))
			e.remove(replica)
			defer func() { e.ok(e.Add(e.t.Context(), replica...)) }()
			e.awaitAnswer(func(a answer) bool { return a.isBlockedBy(namespace + "/db-primary") })
		})
	}
	e.awaitAnswer(answer.isClean)
}

func massAtZeroHidesNoFix(e *env) {
	const blocker = "other/ledger"
	objects := e.addForStep(Workload(blocker, "min=1", On("worker-1")))
	e.awaitAnswer(func(a answer) bool { return a.isBlockedBy(blocker) })

	// The guard is paused for the writes, so that they reach it at once however slow this machine is.
	var rollouts []Option
	for i := range movingTeams {
		rollouts = append(rollouts, webIn(fmt.Sprint("team-", i), Unready, Since(0)))
	}
	e.ok(e.guard.Process.Signal(syscall.SIGSTOP))
	err := e.writeStatuses(rollouts...)
	e.ok(e.guard.Process.Signal(syscall.SIGCONT))
	e.ok(err)

	e.remove(objects)
	e.awaitAnswer(func(a answer) bool {
		require.True(e.t, a.isClean() || a.isBlockedBy(blocker), "neither the answer before the fix nor the one after: %+v", a)
		return a.isClean()
	})
}

func withoutPermissionForPDBs(e *env) {
	const canList = "oc auth can-i list poddisruptionbudgets -A --as=system:serviceaccount:upgrade-guard:upgrade-guard"
	e.addForStep(Workload("other/ledger", "min=1", On("worker-1")))
	e.awaitAnswer(func(a answer) bool { return a.isBlockedBy("other/ledger") })
	e.guard.Stop()

	role := &rbacv1.ClusterRole{}
	e.ok(e.Client.Get(e.t.Context(), client.ObjectKey{Name: "upgrade-guard-read"}, role))
	allRules := slices.Clone(role.Rules)
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, "poddisruptionbudgets")
	})
	e.ok(e.Client.Update(e.t.Context(), role))
	e.awaitOutput(canList, "no\n")

	e.guard = e.startGuard("--shutdown-delay=0")
	e.awaitAdmission(minor)
	output := e.run(patching(request(minor), "--dry-run=server"))
	assert.Contains(e.t, output, "Warning: "+drainsNotChecked)
	assert.Contains(e.t, output, "poddisruptionbudgets is forbidden")
	e.guard.Stop()

	role.Rules = allRules
	e.ok(e.Client.Update(e.t.Context(), role))
	e.awaitOutput(canList, "yes")
}

func withoutPermissionForPods(e *env) {
	e.guard.Stop()
	e.run("oc delete clusterrolebinding upgrade-guard-read-pods")
	e.awaitOutput("oc auth can-i list pods -A --as=system:serviceaccount:upgrade-guard:upgrade-guard", "no")
	before := e.forbiddenRequests()
	start := time.Now()
	e.guard = e.startGuard("--shutdown-delay=0")

	admittedWithWarning := func(a answer) bool { return a.denial == "" && strings.Contains(a.warnings, drainsNotChecked) }
	e.awaitAnswer(admittedWithWarning)
	e.whileABudgetFlaps(func(a answer) {
		require.True(e.t, admittedWithWarning(a), "%+v", a)
	})

	// An attempt is at most a watch and a list. A slow machine has time for more attempts, 30 seconds apart.
	forbidden := e.forbiddenRequests() - before
	attempts := 1 + int(time.Since(start)/(30*time.Second))
	assert.Positive(e.t, forbidden)
	assert.LessOrEqual(e.t, forbidden, 2*attempts)
}

// whileABudgetFlaps takes a budget to zero and back, as a rollout does, and checks many answers after each change.
func (e *env) whileABudgetFlaps(check func(answer)) {
	for range 4 {
		for _, state := range []Option{webIn("team-0", Unready, Since(0)), webIn("team-0")} {
			e.ok(e.writeStatuses(state))
			for range 20 {
				check(e.ask())
				time.Sleep(5 * time.Millisecond)
			}
		}
	}
}

func webIn(namespace string, options ...AppOption) Option {
	return Workload(namespace+"/web", "max=1", On("worker-0", "worker-1"), options...)
}

// primaryIn adds the primary of a CloudNativePG database, which blocks a drain unless it has a replica.
func primaryIn(namespace string) Option {
	return Workload(namespace+"/db-primary", "min=1", On("worker-1"), databaseRole("primary"))
}

func replicaIn(namespace string) Option {
	return Workload(namespace+"/db-replica", "", On("worker-2"), databaseRole("replica"))
}

func databaseRole(role string) AppOption {
	return Labelled(map[string]string{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": role})
}

// objectsOf returns the pods and budgets of workloads.
func objectsOf(workloads ...Option) []client.Object { return New(current, workloads...).Others }

// addForStep adds workloads, and removes what is left of them when the step ends.
func (e *env) addForStep(workloads ...Option) []client.Object {
	e.t.Helper()
	objects := objectsOf(workloads...)
	e.t.Cleanup(func() { e.remove(objects) })
	e.ok(e.Add(e.t.Context(), objects...))
	return objects
}

// remove deletes objects in reverse order, so that each budget goes before its pods.
func (e *env) remove(objects []client.Object) {
	e.t.Helper()
	ctx := context.WithoutCancel(e.t.Context()) // A test's context has ended by the time of its cleanup.
	for _, object := range slices.Backward(objects) {
		e.ok(client.IgnoreNotFound(e.Client.Delete(ctx, object, client.GracePeriodSeconds(0))))
	}
}

// writeStatuses does the part of the kubelets and the disruption controller: it gives stored workloads the status of these.
func (e *env) writeStatuses(workloads ...Option) error {
	var writers errgroup.Group
	writers.SetLimit(8)
	for _, object := range objectsOf(workloads...) {
		var status []byte
		switch typed := object.(type) {
		case *corev1.Pod:
			status = JSON(typed.Status)
		case *policyv1.PodDisruptionBudget:
			status = JSON(typed.Status)
		}
		replace := fmt.Appendf(nil, `[{"op":"replace","path":"/status","value":%s}]`, status)
		writers.Go(func() error {
			return e.Client.Status().Patch(e.t.Context(), object, client.RawPatch(types.JSONPatchType, replace))
		})
	}
	return writers.Wait()
}

// listBlockedDrain sets whether the policy lists the rule, and waits until the guard has seen that.
func (e *env) listBlockedDrain(listed bool) {
	e.t.Helper()
	if listed {
		e.setPolicy(`{"rules":[{"name":"blocked-drain","mode":"Enforce"}]}`)
	} else {
		e.setPolicy(`{"rules":null}`)
	}
	e.awaitCondition(v1alpha1.ConditionValid, "AsExpected")
}

var forbiddenSeries = regexp.MustCompile(`(?m)^authorization_attempts_total\{result="(?:no-opinion|denied)"\} (\d+)$`)

// forbiddenRequests returns how many requests the API server has refused for want of a right.
func (e *env) forbiddenRequests() int {
	e.t.Helper()
	total := 0
	for _, series := range forbiddenSeries.FindAllStringSubmatch(e.run("oc get --raw /metrics"), -1) {
		count, err := strconv.Atoi(series[1])
		e.ok(err)
		total += count
	}
	return total
}

// answer is what the guard says to the minor update. The denial is empty if it admits.
type answer struct {
	denial   string
	warnings string
}

func (a answer) isClean() bool { return a == answer{} }

func (a answer) isBlockedBy(budget string) bool {
	return strings.Contains(a.denial, "[blocked-drain] PodDisruptionBudget "+budget)
}

func (e *env) ask() answer {
	e.t.Helper()
	response, err := e.guard.Ask(e.t.Context(), JSON(Review(e.stored(), Requesting(To(minor)))))
	e.ok(err)
	a := answer{warnings: strings.Join(response.Warnings, "\n")}
	if !response.Allowed {
		a.denial = response.Result.Message
	}
	return a
}

func (e *env) awaitAnswer(wanted func(answer) bool) {
	e.t.Helper()
	e.await(func() error {
		if a := e.ask(); !wanted(a) {
			return fmt.Errorf("the answer is still %+v", a)
		}
		return nil
	})
}
