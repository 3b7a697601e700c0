package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// The eviction endpoint's refusals.
const (
	overBudget = "Cannot evict pod as it would violate the pod's disruption budget"
	twoBudgets = "This pod has more than one PodDisruptionBudget"
	// unschedulable is the scheduler's refusal of a replacement.
	unschedulable = corev1.PodReasonUnschedulable
	// notCreated is the API server's refusal of a replacement.
	notCreated = "failed calling webhook"
)

// oneTry ends a drain before oc tries again, after five seconds.
const oneTry = 4 * time.Second

// The commands that a fix can offer.
const scaling, patchingBudget, editingBudget = "oc scale ", "oc patch poddisruptionbudget ", "oc edit poddisruptionbudget "

// rehearsal is a workload, what the guard should say of it, and what its drain should meet.
type rehearsal struct {
	name    string
	parts   []part
	verdict v1alpha1.Verdict
	// refusal is empty if the drain should finish.
	refusal string
	// choices are the commands that the fix should offer. Each is tried on a site of its own.
	choices []string
}

func rehearsals() []rehearsal {
	const allow, warn, deny = v1alpha1.Allow, v1alpha1.Warn, v1alpha1.Deny
	web := func(replicas int32) part { return deployment("web", replicas, podsReady) }
	minimum := func(value string) part { return budget("web", minAvailable(value)) }
	maximum := func(value string) part { return budget("web", maxUnavailable(value)) }
	scaleOrPatch, patchOnly := []string{scaling, patchingBudget}, []string{patchingBudget}
	return []rehearsal{
		{"lone-replica", []part{web(1), minimum("1")}, deny, overBudget, scaleOrPatch},
		{"rounded-up", []part{web(3), minimum("80%")}, deny, overBudget, scaleOrPatch},
		{"stateful", []part{statefulSet(), minimum("2")}, deny, overBudget, scaleOrPatch},
		{"more-than-there-are", []part{web(1), minimum("2")}, deny, overBudget, scaleOrPatch},
		{"none-unavailable", []part{web(2), maximum("0")}, deny, overBudget, patchOnly},
		{"all-available", []part{web(2), minimum("100%")}, deny, overBudget, patchOnly},
		{"two-deployments", []part{web(1), deployment("api", 1, podsReady), minimum("2")}, deny, overBudget, patchOnly},
		{"lone-unready", []part{web(1), failing("web"), minimum("1")}, deny, overBudget, scaleOrPatch},
		{"ownerless", []part{ownerlessPod("one"), ownerlessPod("two"), maximum("1")}, deny, overBudget, patchOnly},
		{"ownerless-minimum", []part{ownerlessPod("one"), ownerlessPod("two"), minimum("2")}, deny, overBudget, patchOnly},
		{"unscalable-owner", []part{web(2), daemonSet, maximum("1"), syncFails}, deny, overBudget, patchOnly},
		{"overlap", []part{web(2), maximum("1"), budget("all", maxUnavailable("1"), over(&metav1.LabelSelector{}))}, deny, twoBudgets, []string{editingBudget}},

		{"running-job", []part{job(podsReady), maximum("1"), syncFails}, warn, overBudget, patchOnly},
		{"held-by-unready", []part{web(1), deployment("api", 2, podsReady), failing("api"), minimum("2")}, warn, overBudget, nil},
		{"selects-one-node", []part{web(2), constrained(selectsFirstNode), minimum("1")}, warn, unschedulable, nil},
		{"affine-to-one-node", []part{web(2), constrained(requiresNodes("-0")), minimum("1")}, warn, unschedulable, nil},
		{"tainted-spare", []part{web(2), taintedSpare, minimum("1")}, warn, unschedulable, nil},
		{"zonal-volumes", []part{statefulSet(), zoneOfFirstNode, volumes(zoneLabel, ""), minimum("1")}, warn, unschedulable, nil},
		{"small-spare", []part{web(2), constrained(requestsMemory("24Gi")), memory("64Gi", "16Gi"), minimum("1")}, warn, unschedulable, nil},
		{"refused-replacement", []part{web(2), unavailableWebhook("web"), minimum("1")}, warn, notCreated, []string{"oc edit mutatingwebhookconfiguration "}},

		{"shared-zone", []part{statefulSet(), volumes(siteLabel, ""), minimum("1")}, allow, "", nil},
		{"local-within-limit", []part{statefulSet(), volumes(corev1.LabelHostname, "-0"), maximum("2")}, allow, "", nil},
		{"large-spare", []part{web(2), constrained(requestsMemory("24Gi")), memory("64Gi", "24Gi"), minimum("1")}, allow, "", nil},
		{"needs-no-replacement", []part{web(2), unavailableWebhook("web"), maximum("2")}, allow, "", nil},
		{"webhook-on-other-pods", []part{web(2), unavailableWebhook("api"), minimum("1")}, allow, "", nil},
		{"affine-to-two-nodes", []part{web(2), constrained(requiresNodes("-0", "-1")), minimum("1")}, allow, "", nil},
		{"tolerated-spare", []part{web(2), constrained(toleratesSite), taintedSpare, minimum("1")}, allow, "", nil},
		{"pinned-within-slack", []part{web(2), constrained(selectsFirstNode), maximum("2")}, allow, "", nil},
		{"slack", []part{web(2), minimum("1")}, allow, "", nil},
		{"stateful-slack", []part{statefulSet(), maximum("1")}, allow, "", nil},
		{"small-percentage", []part{web(1), maximum("1%")}, allow, "", nil},
		{"daemons", []part{daemonSet, maximum("0"), syncFails}, allow, "", nil},
		{"pending", []part{deployment("web", 1, localcluster.PodPending), minimum("1")}, allow, "", nil},
		{"finished-job", []part{job(localcluster.PodSucceeded), minimum("1")}, allow, "", nil},
		{"always-allow", []part{deployment("web", 1, localcluster.PodUnready), budget("web", minAvailable("1"), alwaysAllow)}, allow, "", nil},
		{"selects-nothing", []part{web(1), budget("web", minAvailable("1"), over(selecting("app", "gone"))), budget("none", maxUnavailable("0"), over(nil))}, allow, "", nil},
	}
}

// drainFinding is a finding of check.
type drainFinding struct {
	v1alpha1.Finding
	Nodes   []string `json:"nodes"`
	Objects []string `json:"objects"`
}

// TestRehearsal holds the guard's verdicts and fixes to what the real controllers, scheduler and oc adm drain do.
func TestRehearsal(t *testing.T) {
	t.Parallel()
	e := borrow(t, "enforce")
	e.runWorkloads()

	type trial struct {
		rehearsal
		site   *site
		choice int
	}
	var trials []trial
	var sites []*site
	options := []Option{offers}
	for _, r := range rehearsals() {
		for choice := range max(1, len(r.choices)) {
			s := newSite(fmt.Sprintf("%s%d", r.name, choice+1), r.parts)
			trials, sites, options = append(trials, trial{r, s, choice}), append(sites, s), append(options, s.nodes)
		}
	}
	e.ok(e.Load(t.Context(), New(current, options...)))
	e.guard = e.startGuard()
	e.build(sites)

	e.awaitDenial("[blocked-drain]")
	e.refused(e.Admin, "oc adm upgrade --to "+minor, "[blocked-drain]")
	findings := e.checkMinor()

	// To the guard, the first site's drain is now part of an update, and has taken a quarter of an hour.
	first := sites[0]
	e.ok(e.BeginUpdateOf(t.Context(), first.node(), 15*time.Minute))
	e.sticks(first, overBudget)
	e.refused(e.Admin, "upgrade-guard status", "This problem has lasted 15m. PodDisruptionBudget "+first.name+"/web")
	e.awaitMetric(`update_state{state="stuck"}`, 1)

	// The drains mostly wait, so they all run at once, whatever -parallel says.
	var drains sync.WaitGroup
	for _, trial := range trials {
		drains.Go(func() {
			t.Run(trial.site.name, func(t *testing.T) {
				(&env{Cluster: e.Cluster, t: t}).rehearse(trial.rehearsal, trial.site, trial.choice, findings)
			})
		})
	}
	drains.Wait()
	if t.Failed() {
		return
	}

	// With every fix made, and the nodes back in service, nothing stands in the update's way.
	e.run("oc adm uncordon -l " + siteLabel + ",kubernetes.io/hostname!=" + first.node())
	e.awaitMetric(`update_state{state="progressing"}`, 1)
	e.ok(e.FinishUpdateOf(t.Context(), first.node()))
	e.run("upgrade-guard status --wait 1m " + shortIntervals)
	e.awaitAdmission(minor)
}

func (e *env) checkMinor() []drainFinding {
	e.t.Helper()
	var report struct {
		Updates []struct{ Findings []drainFinding }
	}
	result := e.Admin.Run(e.t.Context(), "upgrade-guard check -o json --to "+minor)
	require.Equal(e.t, 1, result.Code, result.Output())
	e.ok(json.Unmarshal([]byte(result.Stdout), &report))
	require.Len(e.t, report.Updates, 1)
	return report.Updates[0].Findings
}

// rehearse drains a site's node. If that sticks, it runs one of the fix's choices and drains again.
func (e *env) rehearse(r rehearsal, s *site, choice int, all []drainFinding) {
	findings := slices.DeleteFunc(slices.Clone(all), func(f drainFinding) bool {
		return !slices.ContainsFunc(f.Objects, func(object string) bool { return object == s.name || strings.HasPrefix(object, s.name+"/") })
	})
	if r.verdict == v1alpha1.Allow {
		assert.Empty(e.t, findings)
		e.drain(s)
		return
	}
	if r.refusal == unschedulable || r.refusal == notCreated {
		e.sticksHalfWay(s, r.refusal)
	} else {
		e.sticks(s, r.refusal)
	}

	require.Len(e.t, findings, 1)
	finding := findings[0]
	e.t.Log(finding.Message, finding.Fix)
	assert.Equal(e.t, r.verdict == v1alpha1.Deny, finding.Blocks)
	if r.refusal == notCreated {
		assert.Equal(e.t, "blocking-webhook", finding.Rule)
	} else {
		assert.Equal(e.t, "blocked-drain", finding.Rule)
		assert.Equal(e.t, []string{s.node()}, finding.Nodes)
	}

	commands := slices.DeleteFunc(localcluster.PrintedCommands(finding.Fix), func(c string) bool {
		return strings.HasPrefix(c, "oc get ") || strings.HasPrefix(c, "oc describe ")
	})
	require.Len(e.t, commands, len(r.choices))
	switch {
	case strings.Contains(finding.Fix, "a node that can use the volumes"):
		e.run("oc label node " + s.name + "-1 " + zoneLabel + "=" + s.name)
	case strings.Contains(finding.Fix, "lower their requests"):
		e.run("oc set resources deployment web -n " + s.name + " --requests=memory=1Gi")
	case r.refusal == unschedulable: // The fix asks for the pods to be let onto another node.
		e.run("oc patch deployment web -n " + s.name + ` --type=merge -p '{"spec":{"template":{"spec":` +
			`{"nodeSelector":{"kubernetes.io/hostname":null},"affinity":null,"tolerations":[{"key":"site","operator":"Exists"}]}}}}'`)
	case strings.Contains(finding.Fix, "oc get pods"): // The fix asks for the pods to be made ready.
		e.run("oc annotate pods --all -n " + s.name + " " + localcluster.PodStateAnnotation + "-")
	}
	if len(commands) > 0 {
		require.Contains(e.t, commands[choice], r.choices[choice])
		// Someone who is sent to the editor narrows the selector that takes every pod, or makes the webhook fail open.
		e.run(`export OC_EDITOR="sed -i.orig 's/selector: {}/selector: {matchLabels: {app: other}}/; s/failurePolicy: Fail/failurePolicy: Ignore/'"; export KUBE_EDITOR=$OC_EDITOR TMPDIR=` +
			text.Quote(e.t.TempDir()) + "; " + commands[choice])
	}
	e.drain(s)
}

// sticks shows that a drain is refused, and evicts nothing. A budget with slack refuses too, but only after an eviction.
func (e *env) sticks(s *site, refusal string) {
	e.t.Helper()
	before := e.podsOn(s)
	require.NotEmpty(e.t, before)
	e.drainUntilRefused(s, refusal)
	require.Equal(e.t, before, e.podsOn(s))
}

// sticksHalfWay shows that a drain evicts one of two pods, whose replacement does not start, and is then refused.
func (e *env) sticksHalfWay(s *site, refusal string) {
	e.t.Helper()
	e.drainUntilRefused(s, overBudget)
	e.awaitOutput("oc get pods,replicasets -o yaml -n "+s.name, refusal)
	require.Len(e.t, e.podsOn(s), 1)
	e.sticks(s, overBudget)
}

// drainUntilRefused repeats a short drain, since on a busy machine one can end before the refusal has come.
func (e *env) drainUntilRefused(s *site, refusal string) {
	e.t.Helper()
	e.await(func() error {
		result := e.Admin.Run(e.t.Context(), localcluster.DrainCommand(s.node(), oneTry))
		require.NotZero(e.t, result.Code, "the drain finished: %s", result.Output())
		if !strings.Contains(result.Output(), refusal) {
			return fmt.Errorf("the drain was not refused with %q:\n%s", refusal, result.Output())
		}
		return nil
	})
}

// drain makes one attempt, as long as the operator's.
func (e *env) drain(s *site) {
	e.t.Helper()
	assert.Contains(e.t, e.run(localcluster.DrainCommand(s.node(), localcluster.DrainAttempt)), "node/"+s.node()+" drained")
	assert.Empty(e.t, e.podsOn(s))
}
