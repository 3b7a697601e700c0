package rules_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestStalledPool(t *testing.T) {
	cordon, longAgo := Nodes("stuck", 1, Cordoned), metav1.NewTime(time.Now().Add(-3*time.Hour))
	cases{
		"the operator's own cordon":             {New("4.18.20", Nodes("busy", 1, Updating, Cordoned)), To("4.19.7"), ""},
		"a cordon in a paused pool":             {New("4.18.20", Pool("worker", Paused), cordon), To("4.19.7"), ""},
		"a cordon in no pool":                   {New("4.18.20", Nodes("win", 1, Windows, Cordoned)), To("4.19.7"), ""},
		"an empty required pool that is paused": {New("4.18.20", Pool("arbiter", Paused)), To("4.19.7"), ""},
		"an empty pool's maxUnavailable":        {New("4.18.20", Pool("gpu", MaxUnavailable("two"))), To("4.19.7"), ""},
		"a dead Windows node":                   {New("4.18.20", Nodes("win", 1, Windows, NotReady(time.Hour))), To("4.19.7"), ""},
		"an exempt pool":                        {New("4.18.20", cordon, Exempting(ExemptObjects("worker", "stalled-pool"))), To("4.19.7"), ""},
		"a dead node in a paused pool": {New("4.18.20", Pool("worker", Paused, MaxUnavailable("3")), cordon, Nodes("dead", 1, NotReady(11*time.Minute))), To("4.19.7"), `
			blocks: in pool worker, 1 node (dead-0) is not ready; the update to 4.19.7 cannot complete while any Linux node is not ready.
			fix: repair or remove the not-ready node. To see what is wrong:
			  oc describe node dead-0`},
		"a dead node in no pool": {New("4.18.20", Nodes("dead", 1, Roles(), NotReady(time.Hour))), To("4.19.7"), `
			blocks: 1 node (dead-0) is not ready; the update to 4.19.7 cannot complete while any Linux node is not ready.
			fix: repair or remove the not-ready node. To see what is wrong:
			  oc describe node dead-0`},
		"disk pressure is not death": {New("4.18.20", Pool("worker", MaxUnavailable("2")), Nodes("full", 1, Condition("DiskPressure", "True", time.Hour))), To("4.19.7"), `
			warns: in pool worker, 1 node (full-0) is not ready, short of disk or without network; the pool can start on 4.19.7 (maxUnavailable is 2) but would never finish.
			fix: see which condition is at fault, and repair that:
			  oc describe node full-0`},
		"all that the pool has": {New("4.18.20", Pool("gpu", MaxUnavailable("3")), Nodes("gpu", 1, Roles("gpu"), Cordoned)), To("4.19.7"), `
			blocks: in pool gpu, 1 node (gpu-0) is cordoned; the pool has no other node, so it would update none to 4.19.7.
			fix: if the cordon is no longer needed, lift it:
			  oc adm uncordon gpu-0`},
		"excuses that have run out": {New("4.18.20",
			Nodes("slow", 1, Updating, Cordoned, func(n *corev1.Node) {
				n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, TimeAdded: &longAgo}}
			}),
			Nodes("new", 1, Joining, func(n *corev1.Node) { n.CreationTimestamp = longAgo })), To("4.19.7"), `
			blocks: in pool worker, 1 node (new-0) has gone an hour without the machine-config operator's annotations and 1 node (slow-0) has been cordoned for an update for over two hours; that uses up maxUnavailable (1), so the pool would update no node to 4.19.7.
			fix: find out why the machine-config daemon does not run there:
			  oc describe node new-0
			find what holds up the drain or the reboot, and leave the cordon to the operator:
			  oc describe node slow-0`},
		"a deletion that hangs": {New("4.18.20", Nodes("old", 1, func(n *corev1.Node) { n.DeletionTimestamp = &longAgo })), To("4.19.7"), `
			warns: in pool worker, 1 node (old-0) has been in deletion for over an hour; if that lasts, the pool will not finish its update to 4.19.7.
			fix: find which finalizer or drain holds up the deletion:
			  oc describe node old-0`},
		"the same under a cordon": {New("4.18.20", Nodes("old", 1, Cordoned, func(n *corev1.Node) { n.DeletionTimestamp = &longAgo })), To("4.19.7"), `
			blocks: in pool worker, 1 node (old-0) has been in deletion for over an hour; that uses up maxUnavailable (1), so the pool would update no node to 4.19.7.
			fix: find which finalizer or drain holds up the deletion:
			  oc describe node old-0`},
		"a pool that is being deleted": {New("4.18.20", Pool("worker", func(p *mcfgv1.MachineConfigPool) { p.DeletionTimestamp = &longAgo })), To("4.19.7"), `
			blocks: pool worker is being deleted, so it will update no node to 4.19.7.
			fix: move its nodes to another pool, which may reboot them, or find which finalizer holds it:
			  oc describe machineconfigpool worker`},
		"a required pool that selects nothing": {New("4.18.20", Pool("gpu", Required, Selects(&metav1.LabelSelector{}))), To("4.19.7"), `
			blocks: pool gpu has an empty nodeSelector, so it never says Updated, and the update to 4.19.7 cannot complete without it.
			fix: give it a nodeSelector, or remove its label required-for-upgrade:
			  oc edit machineconfigpool gpu`},
		"one cordon": {New("4.18.20", cordon), To("4.19.7"), `
			blocks: in pool worker, 1 node (stuck-0) is cordoned; that uses up maxUnavailable (1), so the pool would update no node to 4.19.7.
			fix: if the cordon is no longer needed, lift it:
			  oc adm uncordon stuck-0`},
		"room to start": {New("4.18.20", Pool("worker", MaxUnavailable("50%")), cordon), To("4.19.7"), `
			warns: in pool worker, 1 node (stuck-0) is cordoned; the pool can start on 4.19.7 (maxUnavailable is 2) but would never finish.
			fix: if the cordon is no longer needed, lift it:
			  oc adm uncordon stuck-0`},
		"briefly not ready": {New("4.18.20", Nodes("blip", 2, NotReady(time.Minute))), To("4.19.7"), `
			warns: in pool worker, 2 nodes (blip-0 and blip-1) have been not ready for under ten minutes; if that lasts, the pool will not finish its update to 4.19.7.
			fix: give them a few minutes, then look again:
			  oc get node blip-0 blip-1`},
		"a required pool has no room": {New("4.18.20", Pool("master", MaxUnavailable("2")), Nodes("down", 1, Roles("master"), NotReady(time.Hour))), To("4.19.7"), `
			blocks: in pool master, 1 node (down-0) is not ready; the update to 4.19.7 cannot complete without every node of this pool.
			fix: repair or remove the not-ready node. To see what is wrong:
			  oc describe node down-0`},
		"a paused pool labelled as required": {New("4.18.20", Pool("worker", Paused, Required)), To("4.19.7"), `
			blocks: pool worker is paused, and the update to 4.19.7 cannot complete without it.
			fix: unpause it, which reboots its nodes if a change is pending:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":false}}'`},
		"Degraded, though empty and paused": {New("4.18.20", Pool("gpu", Paused, Degraded("no configs match"))), To("4.19.7"), `
			blocks: pool gpu is Degraded, which keeps the update to 4.19.7 from completing: no configs match.
			fix: repair what the pool reports:
			  oc describe machineconfigpool gpu`},
		"several faults, on a patch": {New("4.18.20", Pool("worker", Degraded("")), Nodes("failed", 1, Cordoned, MCO("state", "Degraded"))), To("4.18.22"), `
			warns: pool worker is Degraded, which keeps the update to 4.18.22 from completing. Also, in pool worker, 1 node (failed-0) is stuck in a failed update; that uses up maxUnavailable (1), so the pool would update no node to 4.18.22.
			fix: repair what the pool reports:
			  oc describe machineconfigpool worker
			clear what made the update fail; the machine-config reason annotation tells:
			  oc describe node failed-0`},
		"maxUnavailable does not parse": {New("4.18.20", Pool("worker", MaxUnavailable("two"))), To("4.19.7"), `
			blocks: pool worker will update no node to 4.19.7: its maxUnavailable "two" is neither a count nor a percentage.
			fix: set a valid maxUnavailable, after which a pending change reboots its nodes:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"maxUnavailable":1}}'`},
	}.run(t, "stalled-pool")
}

func TestACordonCountsOnceItHasLasted(t *testing.T) {
	for name, c := range map[string]struct {
		want string
		node Option
	}{
		"a machine set scales down": {warns, Nodes("leaving", 1, CordonedFor(9*time.Minute))},
		"and shuts the node off":    {warns, Nodes("leaving", 1, CordonedFor(3*time.Minute), NotReady(time.Minute))},
		"ten minutes":               {blocks, Nodes("left", 1, CordonedFor(10*time.Minute))},
		"an unknown time":           {blocks, Nodes("left", 1, Cordoned)},
		"a required pool":           {blocks, Nodes("boss", 1, Roles("master"), CordonedFor(time.Minute))},
	} {
		assert.Equal(t, c.want, effectOf(t, "stalled-pool", New("4.18.20", c.node)), name)
	}
}
