package rules_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

var (
	ledger  = Workload("shop/ledger", "min=1", On("worker-1"))
	primary = Workload("shop/db-primary", "min=1", On("worker-1"), Labelled(map[string]string{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "primary"}))
)

func replica(options ...AppOption) Option {
	return Workload("shop/db-replica", "", On("worker-2"), append(options, asReplica)...)
}

var asReplica = Labelled(map[string]string{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "replica"})

func TestWhatDoesNotBlockADrain(t *testing.T) {
	held := func(options ...AppOption) Option { return Workload("shop/ledger", "min=1", On("worker-1"), options...) }
	for name, options := range map[string][]Option{
		"one allowed disruption":    {Workload("shop/web", "min=1", On("worker-0", "worker-1"))},
		"a percentage rounds up":    {Workload("shop/web", "max=1%", On("worker-0"))},
		"no pods":                   {Workload("shop/web", "min=1", nil)},
		"a paused pool":             {ledger, Pool("worker", Paused)},
		"a Windows node":            {ledger, Nodes("worker", 3, Windows)},
		"a single node":             {ledger, Topology(configv1.SingleReplicaTopologyMode)},
		"a DaemonSet":               {held(OwnedBy("apps/v1", "DaemonSet"))},
		"a mirror pod":              {held(EachPod(func(p *corev1.Pod) { p.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} }))},
		"a pending pod":             {held(Unready, EachPod(func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }))},
		"a workload that starts":    {held(Unready, Since(time.Minute))},
		"a roll-out":                {Workload("shop/web", "max=1", On("worker-0", "worker-1"), Unready, Since(time.Minute))},
		"a rolling restart":         {Workload("shop/db", "min=2", On("worker-0", "worker-1", "worker-2"), Unready, Since(0), func(a *App) { a.Pods[0].DeletionTimestamp = new(metav1.Now()) })},
		"a sync that just failed":   {held(Since(time.Minute), func(a *App) { a.SyncFailure = "timeout" })},
		"unhealthy pods may go":     {held(Unready, func(a *App) { a.Budget.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow) })},
		"an edit not yet counted":   {held(func(a *App) { a.Budget.Generation = 2 })},
		"a database with a standby": {primary, replica()},
		"a VM that migrates":        {VirtualMachine("vms/billing", "worker-2", "LiveMigrate", "")},
		"a VM that may stop":        {VirtualMachine("vms/billing", "worker-2", "LiveMigrateIfPossible", "DisksNotLiveMigratable")},
		"an exempt PDB":             {ledger, Exempting(ExemptObjects("shop/*", "blocked-drain"))},
		"an exempt node":            {ledger, Exempting(Exempt("worker", "blocked-drain"))},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := New("4.18.20", options...).Judge(To("4.19.7"))
			assert.NotContains(t, verdict.Rules(policy.AnyEffect), "blocked-drain")
			assert.Empty(t, verdict.NotChecked)
			assert.NoError(t, New("4.18.20", options...).LostByKeeping())
		})
	}
}

func TestBlockedDrain(t *testing.T) {
	with := func(options ...Option) *Cluster { return New("4.18.20", options...) }
	minor, two := To("4.19.7"), On("worker-0", "worker-1")
	cases{
		"one replica": {with(ledger, Exempting(ExemptObjects("*", "blocked-drain"))), minor, []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Refuses, nodes: []string{"worker-1"}, objects: []string{"shop/ledger"}},
		}},
		"one replica that is not ready": {with(Workload("shop/ledger", "min=1", On("worker-1"), Unready)), minor, []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Refuses, nodes: []string{"worker-1"}, objects: []string{"shop/ledger"}},
		}},
		"a percentage, on a patch": {with(Workload("shop/web", "min=80%", On("worker-0", "worker-1", "master-0"), OwnedBy("apps/v1", "StatefulSet"))), To("4.18.22"), []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Warns, nodes: []string{"master-0", "worker-0", "worker-1"}, objects: []string{"shop/web"}},
		}},
		"none may be unavailable": {with(Workload("shop/web", "max=0", two)), minor, []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Refuses, nodes: []string{"worker-0", "worker-1"}, objects: []string{"shop/web"}},
		}},
		"two PDBs that both allow": {with(Workload("shop/web", "min=1", two), OnlyBudget(Workload("shop/all", "max=1", two, Labelled(nil)))), minor, []found{
			{reason: rules.OverlappingPDBs, effect: policy.Refuses, nodes: []string{"worker-0", "worker-1"}, objects: []string{"shop/all", "shop/web"}},
		}},
		"pods with no controller": {with(Workload("shop/bare", "max=1", two, OwnedBy("", ""))), minor, []found{
			{reason: rules.PodsNotCountable, effect: policy.Refuses, nodes: []string{"worker-0", "worker-1"}, objects: []string{"shop/bare"}},
		}},
		"a Job's pods cannot be counted": {with(Workload("ci/build", "max=1", two, OwnedBy("batch/v1", "Job"), func(a *App) { a.SyncFailure = "jobs.batch has no scale" },
			EachPod(func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }))), minor, []found{
			{reason: rules.PodsNotCountable, effect: policy.Warns, nodes: []string{"worker-0", "worker-1"}, objects: []string{"ci/build"}},
		}},
		"names that look like flags": {with(Workload("shop/--all", "min=1", On("worker-1"), Labelled(map[string]string{"app": "odd"}))), minor, []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Refuses, nodes: []string{"worker-1"}, objects: []string{"shop/--all"}},
		}},
		"a DeploymentConfig": {with(Workload("shop/old-3", "min=1", On("worker-1"), OwnedBy("v1", "ReplicationController"),
			EachPod(func(p *corev1.Pod) { p.Annotations = map[string]string{"openshift.io/deployment-config.name": "old"} }))), minor, []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Refuses, nodes: []string{"worker-1"}, objects: []string{"shop/old-3"}},
		}},
		"an unhealthy pod": {with(Workload("queue/broker", "max=1", two, Unready)), minor, []found{
			{reason: rules.PodsUnhealthy, effect: policy.Warns, nodes: []string{"worker-1"}, objects: []string{"queue/broker"}},
		}},
		"an unknown operator's PDB": {with(Workload("shop/cache", "min=1", On("worker-1"), BudgetOwnedBy("example.com/v1", "Cache"))), minor, []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Warns, nodes: []string{"worker-1"}, objects: []string{"shop/cache"}},
		}},
		"a database of one instance": {with(primary), minor, []found{
			{reason: rules.NoDatabaseStandby, effect: policy.Refuses, nodes: []string{"worker-1"}, objects: []string{"shop/db-primary"}},
		}},
		"a database whose standby is down": {with(primary, replica(Unready)), minor, []found{
			{reason: rules.NoDatabaseStandby, effect: policy.Warns, nodes: []string{"worker-1"}, objects: []string{"shop/db-primary"}},
		}},
		"Ceph's last copies": {with(Workload("ceph/osd-zone-b", "max=0", On("worker-1"), BudgetOwnedBy("ceph.rook.io/v1", "CephCluster"))), minor, []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Warns, nodes: []string{"worker-1"}, objects: []string{"ceph/osd-zone-b"}},
		}},
		"an operator's bundle": {with(Workload("ops/manager", "min=1", On("worker-1"), BudgetOwnedBy("operators.coreos.com/v1alpha1", "ClusterServiceVersion"))), minor, []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Refuses, nodes: []string{"worker-1"}, objects: []string{"ops/manager"}},
		}},
		"no other node for the pods": {with(Workload("shop/web", "min=1", On("worker-1", "worker-1"), Selecting(corev1.LabelHostname, "worker-1"))), minor, []found{
			{reason: rules.NoOtherNode, effect: policy.Warns, nodes: []string{"worker-1"}, objects: []string{"shop/web"}},
		}},
		"a virtual machine": {with(VirtualMachine("vms/billing", "worker-2", "LiveMigrate", "DisksNotLiveMigratable")), minor, []found{
			{reason: rules.VMNotMigratable, effect: policy.Refuses, nodes: []string{"worker-2"}, objects: []string{"vms/billing"}},
		}},
	}.run(t, "blocked-drain")
}

func TestAPDBWhosePodsCannotBeReadOnlyWarns(t *testing.T) {
	c := New("4.18.20", ledger, Workload("shop/web", "min=1", On("worker-0", "worker-1")))
	objects := c.Trimmed()
	objects.Listings[drain.PodKind.Resource] = kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: "pods is forbidden"}}
	pol, _ := c.View()
	verdict := pol.Judge(c.Update(To("4.19.7")), pol.Snapshot(objects, c.Now), nil)
	require.Len(t, verdict.Findings, 1)
	assert.Equal(t, rules.PodsNotRead, verdict.Findings[0].Reason)
	assert.Equal(t, []string{"shop/ledger"}, verdict.Findings[0].Objects)
	assert.EqualValues(t, "warn", verdict.Outcome().Answer())
	assert.Equal(t, []string{"blocked-drain"}, verdict.NotChecked.Rules())
}

func TestADumpThatLacksWhatItsObjectsPointToIsNotPassed(t *testing.T) {
	two, front := On("worker-0", "worker-1"), Labelled(map[string]string{"tier": "front"})
	otherEndpoints := func(c *Cluster) { c.Others[len(c.Others)-1].SetNamespace("default") }
	for name, test := range map[string]struct {
		rule, detail string
		options      []Option
	}{
		"the pods of two PDBs":   {"blocked-drain", "shop/a", []Option{OnlyBudget(Workload("shop/a", "min=1", two, front)), OnlyBudget(Workload("shop/b", "min=1", two, front))}},
		"the pods of a database": {"blocked-drain", "shop/db-primary", []Option{OnlyBudget(primary)}},
		"the namespaces of the platform": {"blocking-webhook", "namespaces", []Option{
			Namespace("mesh", nil), Injector(false, func(h *admissionv1.MutatingWebhook) { h.NamespaceSelector = In("team", "platform") }),
		}},
		"the EndpointSlices of a webhook": {"blocking-webhook", "EndpointSlices", []Option{Injector(false), otherEndpoints}},
	} {
		t.Run(name, func(t *testing.T) {
			c := New("4.18.20", test.options...)
			objects := c.Trimmed()
			objects.FromDump = true
			pol, _ := c.View()
			verdict := pol.Judge(c.Update(To("4.19.7")), pol.Snapshot(objects, c.Now), nil)
			require.Len(t, verdict.NotChecked, 1)
			assert.Contains(t, verdict.NotChecked[0].Missing.String(), test.detail)
			assert.Equal(t, []string{test.rule}, verdict.NotChecked.Rules())
		})
	}
}

func TestADumpThatShowsVirtualMachinesAndHoldsNoneIsNotPassed(t *testing.T) {
	for name, sign := range map[string]Option{
		"a node": Nodes("host", 1, Label("kubevirt.io/schedulable", "true")),
		"a pod":  Workload("vms/launcher", "", On("worker-1"), OwnedBy("kubevirt.io/v1", "VirtualMachineInstance")),
		"a PDB":  Workload("vms/billing", "min=1", On("worker-1"), Labelled(map[string]string{"kubevirt.io/created-by": "uid"})),
	} {
		t.Run(name, func(t *testing.T) {
			c := New("4.18.20", sign)
			objects := c.Trimmed()
			delete(objects.Listings, drain.VMKind.Resource)
			pol, _ := c.View()
			assert.Equal(t, []string{"blocked-drain"}, new(pol.Judge(c.Update(To("4.19.7")), pol.Snapshot(objects, c.Now), nil)).NotChecked.Rules())
		})
	}
}

func TestBlockedDrainInProgress(t *testing.T) {
	store := Workload("kv/store", "", On("worker-0", "master-0"))
	old := Kubelet("v1.31.6")
	cases{
		"the drain has just begun": {cluster: New("4.19.7", Nodes("worker", 2, old, Draining(time.Minute)), ledger), want: []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.Warns, nodes: []string{"worker-1"}, objects: []string{"shop/ledger"}},
		}},
		"the drain has stopped": {cluster: New("4.19.7", Nodes("worker", 2, old, Draining(time.Hour)), ledger), want: []found{
			{reason: rules.NoDisruptionsAllowed, effect: policy.BlocksProgress, nodes: []string{"worker-1"}, objects: []string{"shop/ledger"}},
		}},
		"a database does not switch over": {cluster: New("4.19.7", Nodes("worker", 3), Nodes("worker", 2, old, Draining(2*time.Hour)), primary, replica()), want: []found{
			{reason: rules.EvictionNotReleased, effect: policy.BlocksProgress, nodes: []string{"worker-1"}, objects: []string{"shop/db-primary"}},
		}},
		"a pod is stuck in Terminating": {cluster: New("4.19.7", Nodes("worker", 1, old, Draining(time.Hour)), Workload("shop/export", "", On("worker-0"), EachPod(func(pod *corev1.Pod) {
			pod.DeletionTimestamp = new(metav1.NewTime(time.Unix(0, 0)))
			pod.Finalizers = []string{"example.com/flush"}
		}))), want: []found{
			{reason: rules.PodStuckTerminating, effect: policy.BlocksProgress, nodes: []string{"worker-0"}, objects: []string{"shop/export-0"}},
		}},
		"the replacement fits nowhere": {cluster: New("4.19.7", Nodes("worker", 1, old, Draining(time.Hour)),
			Workload("shop/web", "min=1", On("", "worker-0"), Unschedulable("0/4 nodes are available: 4 Insufficient memory. preemption: 0/4 nodes are available."))), want: []found{
			{reason: rules.PodsUnhealthy, effect: policy.BlocksProgress, nodes: []string{"worker-0"}, objects: []string{"shop/web"}},
		}},
		"a slow drain with no obstacle": {cluster: New("4.19.7", Nodes("worker", 1, old, Draining(59*time.Minute)), store)},
		"it has just timed out": {cluster: New("4.19.7", Nodes("worker", 1, old, Draining(time.Hour), MCO("state", "Degraded")), store), want: []found{
			{reason: rules.DrainTimedOut, effect: policy.Warns, nodes: []string{"worker-0"}, objects: []string{"kv/store-0"}},
		}},
		"the retries do not help": {cluster: New("4.19.7", Nodes("worker", 1, old, Draining(70*time.Minute), MCO("state", "Degraded")), store,
			Workload("kv/agent", "", On("worker-0"), OwnedBy("apps/v1", "DaemonSet"))), want: []found{
			{reason: rules.DrainTimedOut, effect: policy.BlocksProgress, nodes: []string{"worker-0"}, objects: []string{"kv/store-0"}},
		}},
	}.runInProgress(t, "blocked-drain")
}
