package progress_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

func assess(c *Cluster) *progress.Status {
	pol, snapshot := c.View()
	return progress.Assess(pol, c.Version, snapshot, func() ([]corev1.ConfigMap, error) { return nil, nil }, c.Now)
}

// summary returns the state, then the rules that are blocking the update, and then in brackets the rules that may stop it later.
func summary(s *progress.Status) string {
	words := []string{string(s.State)}
	for _, f := range s.Where(policy.BlocksProgress.Is) {
		words = append(words, f.Rule)
	}
	for _, f := range s.Where(policy.Warns.Is) {
		words = append(words, "("+f.Rule+")")
	}
	return strings.Join(words, " ")
}

func TestTheStateAndItsCauses(t *testing.T) {
	const minute = time.Minute
	old := Kubelet("v1.31.6")
	// rolling has updated every node to 4.19.7 except for worker-0, which is being drained, and last-0, which is waiting.
	rolling := func(drain time.Duration, options ...Option) *Cluster {
		return New("4.19.7", append([]Option{Nodes("worker", 1, old, Draining(drain)), Nodes("last", 1, old, Waiting)}, options...)...)
	}
	partial := func(options ...Option) *Cluster {
		return New("4.18.20", append([]Option{Partial("4.19.7")}, options...)...)
	}
	pdbOn := func(node string, options ...AppOption) Option {
		return Workload("shop/ledger", "min=1", On(node), options...)
	}
	terminating := func(node string, age time.Duration) Option {
		return func(c *Cluster) {
			Workload("shop/export", "", On(node), EachPod(func(pod *corev1.Pod) {
				pod.DeletionTimestamp = new(metav1.NewTime(c.Now.Add(-age)))
				pod.Finalizers = []string{"example.com/flush"}
			}))(c)
		}
	}
	job := EachPod(func(pod *corev1.Pod) { pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure })
	longhorn := Labelled(map[string]string{"longhorn.io/component": "instance-manager"})
	degraded := func(age time.Duration) Option {
		return Unhealthy("etcd", configv1.OperatorDegraded, configv1.ConditionTrue, age, "")
	}
	refused := Reports("ReleaseAccepted", configv1.ConditionFalse, "RetrievePayload", "unable to verify")
	refusedFor := func(version string) Option {
		return Reports("ReleaseAccepted", configv1.ConditionFalse, "RetrievePayload", `Retrieving payload failed version="`+version+`" image="x"`)
	}
	justNow := func(c *Cluster) { c.Version.Status.Conditions[0].LastTransitionTime = metav1.NewTime(c.Now) }
	setting := func(s v1alpha1.RuleSetting) Option {
		return Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{s}})
	}
	noTimeAdded := func(node *corev1.Node) { node.Spec.Taints = nil }

	for name, c := range map[string]struct {
		cluster *Cluster
		want    string
	}{
		"no update in progress":   {New("4.19.7"), "complete"},
		"faults that came later":  {New("4.19.7", degraded(time.Hour), pdbOn("worker-1"), Nodes("spare", 1, Cordoned), Pool("worker", Degraded(""))), "complete"},
		"a node that is joining":  {New("4.19.7", Nodes("new", 1, Joining, old)), "complete"},
		"an exempt node":          {New("4.19.7", Nodes("virtual", 1, Roles("virtual"), old), Exempting(Exempt("virtual", "kubelet-skew"))), "complete (unpooled-nodes)"},
		"an old Windows node":     {New("4.19.7", Nodes("win", 1, Windows, old)), "complete (kubelet-skew)"},
		"Windows, a patch behind": {New("4.19.7", Nodes("master", 3, Roles("master"), Kubelet("v1.32.9")), Nodes("worker", 0), Nodes("win", 1, Windows, Kubelet("v1.32.3"))), "complete (kubelet-skew)"},
		"SR-IOV never unpauses":   {New("4.19.7", Pool("worker", Paused), Nodes("busy", 1, old, Waiting, SRIOV("Draining"), CordonedFor(time.Hour))), "stuck stalled-pool"},
		"no pools":                {partial(NoPool("master"), degraded(time.Hour)), "unknown (unhealthy-operators)"},
		"hosted":                  {New("4.19.7", Topology(configv1.ExternalTopologyMode)), "unknown"},
		"stripped annotations":    {New("4.19.7", Nodes("master", 3, Roles("master"), Joining), Nodes("worker", 3, Joining)), "unknown"},

		"just requested":              {New("4.18.20", Stored(To("4.19.7"))), "progressing"},
		"just refused":                {New("4.18.20", Stored(To("4.19.7")), refused, justNow), "progressing (refused-request)"},
		"refused":                     {New("4.18.20", Stored(To("4.19.7")), refused), "stuck refused-request"},
		"refused by name":             {New("4.18.20", Stored(To("4.19.7")), refusedFor("4.19.7")), "stuck refused-request"},
		"refused, and then corrected": {New("4.18.20", Stored(To("4.19.8")), refusedFor("4.19.7")), "progressing"},
		"invalid":                     {New("4.18.20", Stored(To("4.19.77")), Reports("Invalid", configv1.ConditionTrue, "", "")), "stuck refused-request"},
		"withdrawn":                   {New("4.18.20", refused), "complete"},

		"an operator is briefly Degraded":             {partial(degraded(29 * minute)), "progressing (unhealthy-operators)"},
		"an operator is Degraded":                     {partial(degraded(30 * minute)), "stuck unhealthy-operators"},
		"an operator is Degraded in audit mode":       {partial(degraded(time.Hour), Policy(v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Audit})), "stuck unhealthy-operators"},
		"a strict rule does not make an update stuck": {partial(degraded(minute), setting(v1alpha1.RuleSetting{Name: "unhealthy-operators", Strict: true})), "progressing (unhealthy-operators)"},
		"a control-plane node is briefly NotReady":    {partial(Nodes("boss", 1, Roles("master"), NotReady(minute))), "progressing (stalled-pool)"},
		"a control-plane node is cordoned":            {partial(Nodes("boss", 1, Roles("master"), Cordoned)), "stuck stalled-pool"},
		"a NotReady node in a paused pool":            {partial(Pool("worker", Paused), Nodes("dead", 1, NotReady(time.Hour))), "stuck stalled-pool"},
		"a PDB may stop a patch update later":         {New("4.18.20", Partial("4.18.22"), pdbOn("worker-1")), "progressing (blocked-drain)"},
		"an unavailable webhook":                      {partial(Injector(false)), "stuck blocking-webhook"},

		"workers are updating":                        {rolling(5 * time.Hour / 3), "progressing"},
		"a PDB has blocked a drain for 9 minutes":     {rolling(9*minute, pdbOn("worker-0")), "progressing (blocked-drain)"},
		"a PDB has blocked a drain for 10 minutes":    {rolling(10*minute, pdbOn("worker-0")), "stuck blocked-drain"},
		"a PDB is blocking a patch update":            {New("4.18.22", Nodes("worker", 1, Draining(50*minute)), pdbOn("worker-0")), "stuck blocked-drain"},
		"an operator's PDB is blocking a drain":       {rolling(10*minute, pdbOn("worker-0", BudgetOwnedBy("example.com/v1", "Cache"))), "stuck blocked-drain"},
		"a PDB on the next node":                      {rolling(time.Hour, pdbOn("last-0")), "progressing (blocked-drain)"},
		"a PDB on an updated node":                    {rolling(time.Hour, pdbOn("master-0")), "progressing"},
		"a drain of unknown age":                      {rolling(0, Nodes("worker", 1, old, Draining(0), noTimeAdded), pdbOn("worker-0")), "progressing (blocked-drain)"},
		"a failed drain of unknown age":               {rolling(0, Nodes("worker", 1, old, Draining(0), noTimeAdded, MCO("state", "Degraded")), pdbOn("worker-0")), "stuck stalled-pool blocked-drain"},
		"a job has blocked a drain for 59 minutes":    {rolling(59*minute, pdbOn("worker-0", job)), "progressing (blocked-drain)"},
		"a job has blocked a drain for an hour":       {rolling(60*minute, pdbOn("worker-0", job)), "stuck blocked-drain"},
		"Longhorn has blocked a drain for 59 minutes": {rolling(59*minute, pdbOn("worker-0", longhorn)), "progressing"},
		"Longhorn has blocked a drain for an hour":    {rolling(60*minute, pdbOn("worker-0", longhorn)), "stuck blocked-drain"},
		"a VM has been migrating for an hour":         {rolling(60*minute, VirtualMachine("vms/billing", "worker-0", "LiveMigrate", "")), "stuck blocked-drain"},
		"a pod is Terminating for 9 minutes":          {rolling(30*minute, terminating("worker-0", 9*minute)), "progressing"},
		"a pod is stuck in Terminating":               {rolling(minute, terminating("worker-0", 10*minute)), "stuck blocked-drain"},
		"a Terminating pod on the next node":          {rolling(minute, terminating("last-0", time.Hour)), "progressing (blocked-drain)"},
		"a Terminating pod on a Windows node":         {rolling(minute, Nodes("win", 1, Windows, old), terminating("win-0", time.Hour)), "progressing (kubelet-skew)"},
		"a cordon uses up maxUnavailable":             {rolling(minute, Nodes("spare", 1, Cordoned)), "stuck stalled-pool"},
		"a cordon is within maxUnavailable":           {rolling(minute, Nodes("spare", 1, Cordoned), Pool("worker", MaxUnavailable("3"))), "progressing (stalled-pool)"},
		"only a cordoned node is left":                {New("4.19.7", Nodes("last", 1, old, Waiting, Cordoned), Pool("worker", MaxUnavailable("3"))), "stuck stalled-pool"},
		"a NotReady node in another pool":             {rolling(minute, Pool("gpu"), Nodes("gpu", 1, Roles("gpu"), NotReady(time.Hour))), "progressing"},

		"paused":                 {New("4.19.7", Nodes("worker", 2, old, Waiting), Nodes("spare", 1, Cordoned), Pool("worker", Paused), pdbOn("worker-1")), "paused (stalled-pool) (blocked-drain)"},
		"left behind in no pool": {New("4.19.7", Nodes("infra", 1, Roles("infra"), old)), "stuck unpooled-nodes"},
		"not yet left behind":    {partial(Nodes("infra", 1, Roles("infra"))), "progressing (unpooled-nodes)"},
		"left behind on RHEL":    {New("4.19.7", Nodes("rhel", 1, RHEL, old)), "stuck rhel-workers"},
		"a pinned OS image":      {New("4.19.7", Nodes("pinned", 1, old)), "stuck kubelet-skew"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, summary(assess(c.cluster)))
			assert.NoError(t, c.cluster.LostByKeeping())
		})
	}

	t.Run("a disabled rule is listed as skipped", func(t *testing.T) {
		disabled := assess(rolling(time.Hour, pdbOn("worker-0"), setting(v1alpha1.RuleSetting{Name: "blocked-drain", Mode: v1alpha1.Disabled})))
		assert.Equal(t, "progressing", summary(disabled))
		assert.Equal(t, []string{"blocked-drain"}, disabled.Skipped.Rules())
	})

	t.Run("only the PDB on the draining node is blocking", func(t *testing.T) {
		s := assess(rolling(time.Hour, pdbOn("worker-0"), Workload("shop/cart", "min=1", On("last-0"))))
		require.Equal(t, "stuck blocked-drain (blocked-drain)", summary(s))
		assert.Equal(t, []string{"shop/ledger"}, s.Where(policy.BlocksProgress.Is)[0].Objects)
		assert.Equal(t, []string{"shop/cart"}, s.Where(policy.Warns.Is)[0].Objects)
	})
}

func TestNodesAreCountedByTheirConfigAndKubelet(t *testing.T) {
	s := assess(New("4.19.7", Nodes("new", 1, Joining), Nodes("waiting", 2, Waiting), Nodes("old", 1, Kubelet("v1.31.6")), Nodes("odd", 1, Kubelet(""))))
	assert.Equal(t, "[{master 3 3 false} {worker 4 7 false}]", fmt.Sprint(s.Pools))
}

func TestAFindingBlocksProgressExactlyWhenTheUpdateIsStuck(t *testing.T) {
	var seen []progress.State
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		spec := random.Policy(t)
		Policy(spec)(c)
		s := assess(c)
		seen = append(seen, s.State)
		require.Equal(t, s.State == progress.Stuck, len(s.Where(policy.BlocksProgress.Is)) > 0)
		require.Equal(t, s.State == progress.Stuck, s.Outcome() == policy.Stuck)
		for _, f := range s.Findings {
			require.Contains(t, []policy.Effect{policy.BlocksProgress, policy.Warns}, f.Effect)
		}

		spec.Mode = v1alpha1.Audit
		Policy(spec)(c)
		require.Equal(t, summary(s), summary(assess(c)), "audit mode changes nothing")
	})
	assert.Subset(t, seen, progress.States)
}
