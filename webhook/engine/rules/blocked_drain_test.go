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
)

var (
	ledger  = Workload("shop/ledger", "min=1", On("worker-1"))
	primary = Workload("shop/db-primary", "min=1", On("worker-1"), Labelled(map[string]string{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "primary"}))
)

func replica(options ...AppOption) Option {
	return Workload("shop/db-replica", "", On("worker-2"), append(options, Labelled(map[string]string{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "replica"}))...)
}

func TestWhatDoesNotBlockADrain(t *testing.T) {
	held := func(options ...AppOption) Option { return Workload("shop/ledger", "min=1", On("worker-1"), options...) }
	for name, options := range map[string][]Option{
		"slack":                     {Workload("shop/web", "min=1", On("worker-0", "worker-1"))},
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
		"a machine that migrates":   {VirtualMachine("vms/billing", "worker-2", "LiveMigrate", "")},
		"a machine that may stop":   {VirtualMachine("vms/billing", "worker-2", "LiveMigrateIfPossible", "DisksNotLiveMigratable")},
		"an exempt budget":          {ledger, Exempting(ExemptObjects("shop/*", "blocked-drain"))},
		"an exempt node":            {ledger, Exempting(Exempt("worker", "blocked-drain"))},
	} {
		verdict := New("4.18.20", options...).Judge(To("4.19.7"))
		assert.NotContains(t, verdict.Rules(policy.AnyEffect), "blocked-drain", name)
		assert.Empty(t, verdict.NotChecked, name)
		assert.NoError(t, New("4.18.20", options...).LostByKeeping(), name)
	}
}

func TestBlockedDrain(t *testing.T) {
	with := func(options ...Option) *Cluster { return New("4.18.20", options...) }
	minor, two := To("4.19.7"), On("worker-0", "worker-1")
	cases{
		"one replica": {with(ledger, Exempting(ExemptObjects("*", "blocked-drain"))), minor, `
			blocks: disruption budget shop/ledger (minAvailable: 1) allows no eviction even with its one pod healthy, so pool worker will stop at the drain of 1 node (worker-1).
			fix: the workload's owner can add replicas, if it supports that:
			  oc scale deployment ledger -n shop --current-replicas=1 --replicas=2
			Or let one pod go at a time, and be down while it moves:
			  oc patch poddisruptionbudget ledger -n shop --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`},
		"one replica that is not ready": {with(Workload("shop/ledger", "min=1", On("worker-1"), Unready)), minor, `
			blocks: disruption budget shop/ledger (minAvailable: 1) allows no eviction even with its one pod healthy, so pool worker will stop at the drain of 1 node (worker-1).
			fix: get its pods ready, since each that is not would use up any slack. To see them:
			  oc get pods -n shop -o wide -l app=ledger
			Then the workload's owner can add replicas, if it supports that:
			  oc scale deployment ledger -n shop --current-replicas=1 --replicas=2
			Or let one pod go at a time, and be down while it moves:
			  oc patch poddisruptionbudget ledger -n shop --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`},
		"a percentage, on a patch": {with(Workload("shop/web", "min=80%", On("worker-0", "worker-1", "master-0"), OwnedBy("apps/v1", "StatefulSet"))), To("4.18.22"), `
			warns: disruption budget shop/web (minAvailable: 80%) allows no eviction even with all its 3 pods healthy, so pools master and worker will stop at the drain of 3 nodes (master-0, worker-0 and worker-1).
			fix: the workload's owner can add replicas, if it supports that:
			  oc scale statefulset web -n shop --current-replicas=3 --replicas=5
			Or let one pod go at a time:
			  oc patch poddisruptionbudget web -n shop --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`},
		"none may be unavailable": {with(Workload("shop/web", "max=0", two)), minor, `
			blocks: disruption budget shop/web (maxUnavailable: 0) allows no eviction even with all its 2 pods healthy, so pool worker will stop at the drain of 2 nodes (worker-0 and worker-1).
			fix: the workload's owner can let one pod go at a time:
			  oc patch poddisruptionbudget web -n shop --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`},
		"two budgets that both allow": {with(Workload("shop/web", "min=1", two), OnlyBudget(Workload("shop/all", "max=1", two, Labelled(nil)))), minor, `
			blocks: disruption budgets shop/all and shop/web share 2 pods, and a pod under several budgets cannot be evicted, so pool worker will stop at the drain of 2 nodes (worker-0 and worker-1).
			fix: have the workload's owner narrow the selectors until each pod has one budget:
			  oc edit poddisruptionbudget all web -n shop`},
		"pods with no controller": {with(Workload("shop/bare", "max=1", two, OwnedBy("", ""))), minor, `
			blocks: disruption budget shop/bare (maxUnavailable: 1) allows no eviction, because its pods have no controller with replicas to count by, so pool worker will stop at the drain of 2 nodes (worker-0 and worker-1).
			fix: the workload's owner can have the budget keep 0 pods. Nothing replaces an evicted pod that has no controller:
			  oc patch poddisruptionbudget bare -n shop --type=merge -p '{"spec":{"maxUnavailable":null,"minAvailable":0}}'`},
		"a Job's pods cannot be counted": {with(Workload("ci/build", "max=1", two, OwnedBy("batch/v1", "Job"), func(a *App) { a.SyncFailure = "jobs.batch has no scale" },
			EachPod(func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }))), minor, `
			warns: disruption budget ci/build (maxUnavailable: 1) allows no eviction, because its pods cannot be counted (SyncFailed: jobs.batch has no scale), so pool worker may stop at the drain of 2 nodes (worker-0 and worker-1), though the pods may end by themselves.
			fix: the workload's owner can have the budget keep 1 pod:
			  oc patch poddisruptionbudget build -n ci --type=merge -p '{"spec":{"maxUnavailable":null,"minAvailable":1}}'`},
		"names that look like flags": {with(Workload("shop/--all", "min=1", On("worker-1"), Labelled(map[string]string{"app": "odd"}))), minor, `
			blocks: disruption budget shop/--all (minAvailable: 1) allows no eviction even with its one pod healthy, so pool worker will stop at the drain of 1 node (worker-1).
			fix: the workload's owner can add replicas, if it supports that:
			  oc scale deployment/--all -n shop --current-replicas=1 --replicas=2
			Or let one pod go at a time, and be down while it moves:
			  oc patch poddisruptionbudget/--all -n shop --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`},
		"a DeploymentConfig": {with(Workload("shop/old-3", "min=1", On("worker-1"), OwnedBy("v1", "ReplicationController"),
			EachPod(func(p *corev1.Pod) { p.Annotations = map[string]string{"openshift.io/deployment-config.name": "old"} }))), minor, `
			blocks: disruption budget shop/old-3 (minAvailable: 1) allows no eviction even with its one pod healthy, so pool worker will stop at the drain of 1 node (worker-1).
			fix: the workload's owner can add replicas, if it supports that:
			  oc scale deploymentconfig old -n shop --current-replicas=1 --replicas=2
			Or let one pod go at a time, and be down while it moves:
			  oc patch poddisruptionbudget old-3 -n shop --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`},
		"a sick pod": {with(Workload("queue/broker", "max=1", two, Unready)), minor, `
			warns: disruption budget queue/broker (maxUnavailable: 1) allows no eviction while only 1 of its 2 pods is healthy, so pool worker may stop at the drain of 1 node (worker-1).
			fix: get the other pods ready. To see them:
			  oc get pods -n queue -o wide -l app=broker`},
		"an unknown operator's budget": {with(Workload("shop/cache", "min=1", On("worker-1"), BudgetOwnedBy("example.com/v1", "Cache"))), minor, `
			warns: disruption budget shop/cache (minAvailable: 1) allows no eviction even with its one pod healthy, so pool worker may stop at the drain of 1 node (worker-1), though an operator owns the workload and may step in.
			fix: see in its operator's manual whether a drain frees the pods, and if not, how to get slack. The operator may undo an edit. To see its resource:
			  oc describe cache.example.com cache -n shop`},
		"a database of one instance": {with(primary), minor, `
			blocks: disruption budget shop/db-primary holds the primary of database db, which has no ready instance on another node to switch over to, so pool worker will stop at the drain of 1 node (worker-1).
			fix: the database's owner can add an instance:
			  oc patch clusters.postgresql.cnpg.io db -n shop --type=json -p '[{"op":"test","path":"/spec/instances","value":1},{"op":"replace","path":"/spec/instances","value":2}]'
			Or accept that the database is down while its node reboots:
			  oc patch clusters.postgresql.cnpg.io db -n shop --type=merge -p '{"spec":{"enablePDB":false}}'`},
		"a database whose standby is down": {with(primary, replica(Unready)), minor, `
			warns: disruption budget shop/db-primary holds the primary of database db, which has no ready instance on another node to switch over to, so pool worker may stop at the drain of 1 node (worker-1).
			fix: see that a replica is ready on another node:
			  oc get pods -n shop -o wide -l cnpg.io/cluster=db`},
		"Ceph's last copies": {with(Workload("ceph/osd-zone-b", "max=0", On("worker-1"), BudgetOwnedBy("ceph.rook.io/v1", "CephCluster"))), minor, `
			warns: disruption budget ceph/osd-zone-b (maxUnavailable: 0) allows no eviction even with its one pod healthy, so pool worker may stop at the drain of 1 node (worker-1), until Ceph is healthy.
			fix: leave the budget as it is, since it may guard the last copies of data. Rook lifts it once Ceph is healthy. To see how it stands:
			  oc describe cephcluster.ceph.rook.io osd-zone-b -n ceph`},
		"an operator's bundle": {with(Workload("ops/manager", "min=1", On("worker-1"), BudgetOwnedBy("operators.coreos.com/v1alpha1", "ClusterServiceVersion"))), minor, `
			blocks: disruption budget ops/manager (minAvailable: 1) allows no eviction even with its one pod healthy, so pool worker will stop at the drain of 1 node (worker-1).
			fix: the budget came in an operator's bundle, so look for a release of the operator that mends it. Until then, let one pod go at a time, and be down while it moves:
			  oc patch poddisruptionbudget manager -n ops --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`},
		"nowhere to go": {with(Workload("shop/web", "min=1", On("worker-1", "worker-1"), Selecting(corev1.LabelHostname, "worker-1"))), minor, `
			warns: disruption budget shop/web (minAvailable: 1) cannot spare all its pods on one node, and their node selector, affinity and tolerations admit no other, so pool worker may stop at the drain of 1 node (worker-1).
			fix: add a node that the pods may run on, or have the workload's owner widen their selector, affinity or tolerations. To see the pods:
			  oc get pods -n shop -o wide -l app=web`},
		"a virtual machine": {with(VirtualMachine("vms/billing", "worker-2", "LiveMigrate", "DisksNotLiveMigratable")), minor, `
			blocks: virtual machine vms/billing must live-migrate and cannot (DisksNotLiveMigratable), so pool worker will stop at the drain of 1 node (worker-2).
			fix: its owner can remove what keeps it from migrating. The condition LiveMigratable tells:
			  oc describe virtualmachineinstance billing -n vms
			Or let a drain shut it down. This counts from the machine's next restart:
			  oc patch virtualmachine billing -n vms --type=merge -p '{"spec":{"template":{"spec":{"evictionStrategy":"LiveMigrateIfPossible"}}}}'`},
	}.run(t, "blocked-drain")
}

func TestABudgetWhosePodsCannotBeReadOnlyWarns(t *testing.T) {
	c := New("4.18.20", ledger, Workload("shop/web", "min=1", On("worker-0", "worker-1")))
	objects := c.Trimmed()
	objects.Listings[drain.PodKind.Resource] = kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: "pods is forbidden"}}
	pol, _ := c.View()
	verdict := pol.Judge(c.Update(To("4.19.7")), pol.Snapshot(objects, c.Now), nil)
	require.Len(t, verdict.Findings, 1)
	assert.Equal(t, "[blocked-drain] disruption budget shop/ledger (minAvailable: 1) seems to allow no eviction at all, "+
		"and its pods could not be read, so a drain may stop at it.", verdict.Findings[0].Headline())
	assert.EqualValues(t, "warn", verdict.Outcome().Answer())
	assert.Equal(t, []string{"not checked (blocked-drain): pods is forbidden."}, verdict.Notices())
}

func TestADumpThatLacksWhatItsObjectsPointToIsNotPassed(t *testing.T) {
	two, front := On("worker-0", "worker-1"), Labelled(map[string]string{"tier": "front"})
	otherEndpoints := func(c *Cluster) { c.Others[len(c.Others)-1].SetNamespace("default") }
	for want, options := range map[string][]Option{
		"not checked (blocked-drain): disruption budget shop/a counts pods that the files lack.":          {OnlyBudget(Workload("shop/a", "min=1", two, front)), OnlyBudget(Workload("shop/b", "min=1", two, front))},
		"not checked (blocked-drain): disruption budget shop/db-primary counts pods that the files lack.": {OnlyBudget(primary)},
		"not checked (blocking-webhook): the files hold none of the platform's namespaces.": {
			Namespace("mesh", nil), Injector(false, func(h *admissionv1.MutatingWebhook) { h.NamespaceSelector = In("team", "platform") }),
		},
		"not checked (blocking-webhook): the files hold the EndpointSlices of one namespace only.": {Injector(false), otherEndpoints},
	} {
		c := New("4.18.20", options...)
		objects := c.Trimmed()
		objects.FromDump = true
		pol, _ := c.View()
		verdict := pol.Judge(c.Update(To("4.19.7")), pol.Snapshot(objects, c.Now), nil)
		assert.Equal(t, []string{want}, verdict.Notices())
	}
}

func TestADumpThatShowsVirtualMachinesAndHoldsNoneIsNotPassed(t *testing.T) {
	for name, sign := range map[string]Option{
		"a node":   Nodes("host", 1, Label("kubevirt.io/schedulable", "true")),
		"a pod":    Workload("vms/launcher", "", On("worker-1"), OwnedBy("kubevirt.io/v1", "VirtualMachineInstance")),
		"a budget": Workload("vms/billing", "min=1", On("worker-1"), Labelled(map[string]string{"kubevirt.io/created-by": "uid"})),
	} {
		c := New("4.18.20", sign)
		objects := c.Trimmed()
		delete(objects.Listings, drain.VMKind.Resource)
		pol, _ := c.View()
		assert.Equal(t, []string{"blocked-drain"}, new(pol.Judge(c.Update(To("4.19.7")), pol.Snapshot(objects, c.Now), nil)).NotChecked.Rules(), name)
	}
}
