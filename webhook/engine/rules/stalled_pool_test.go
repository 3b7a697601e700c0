package rules_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestStalledPool(t *testing.T) {
	cordon, longAgo := Nodes("stuck", 1, Cordoned), metav1.NewTime(time.Now().Add(-3*time.Hour))
	cases{
		"the operator's own cordon":             {New("4.18.20", Nodes("busy", 1, Updating, Cordoned)), To("4.19.7"), nil},
		"a cordon in a paused pool":             {New("4.18.20", Pool("worker", Paused), cordon), To("4.19.7"), nil},
		"a cordon in no pool":                   {New("4.18.20", Nodes("win", 1, Windows, Cordoned)), To("4.19.7"), nil},
		"an empty required pool that is paused": {New("4.18.20", Pool("arbiter", Paused)), To("4.19.7"), nil},
		"an empty pool's maxUnavailable":        {New("4.18.20", Pool("gpu", MaxUnavailable("two"))), To("4.19.7"), nil},
		"a Windows node that is not ready":      {New("4.18.20", Nodes("win", 1, Windows, NotReady(time.Hour))), To("4.19.7"), nil},
		"an exempt pool":                        {New("4.18.20", cordon, Exempting(ExemptObjects("worker", "stalled-pool"))), To("4.19.7"), nil},
		"a node that is not ready in a paused pool": {New("4.18.20", Pool("worker", Paused, MaxUnavailable("3")), cordon, Nodes("dead", 1, NotReady(11*time.Minute))), To("4.19.7"), []found{
			{reason: rules.NodesNotReady, effect: policy.Refuses, nodes: []string{"dead-0"}, objects: []string{"worker"}},
		}},
		"a node that is not ready in no pool": {New("4.18.20", Nodes("dead", 1, Roles(), NotReady(time.Hour))), To("4.19.7"), []found{
			{reason: rules.NodesNotReady, effect: policy.Refuses, nodes: []string{"dead-0"}},
		}},
		"disk pressure": {New("4.18.20", Pool("worker", MaxUnavailable("2")), Nodes("full", 1, Condition("DiskPressure", "True", time.Hour))), To("4.19.7"), []found{
			{reason: rules.NodesUnavailable, effect: policy.Warns, nodes: []string{"full-0"}, objects: []string{"worker"}},
		}},
		"every node of the pool is stuck": {New("4.18.20", Pool("gpu", MaxUnavailable("3")), Nodes("gpu", 1, Roles("gpu"), Cordoned)), To("4.19.7"), []found{
			{reason: rules.NodesUnavailable, effect: policy.Refuses, nodes: []string{"gpu-0"}, objects: []string{"gpu"}},
		}},
		"nodes that take too long to join or update": {New("4.18.20",
			Nodes("slow", 1, Updating, Cordoned, func(n *corev1.Node) {
				n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, TimeAdded: &longAgo}}
			}),
			Nodes("new", 1, Joining, func(n *corev1.Node) { n.CreationTimestamp = longAgo })), To("4.19.7"), []found{
			{reason: rules.NodesUnavailable, effect: policy.Refuses, nodes: []string{"new-0", "slow-0"}, objects: []string{"worker"}},
		}},
		"a deletion that hangs": {New("4.18.20", Nodes("old", 1, func(n *corev1.Node) { n.DeletionTimestamp = &longAgo })), To("4.19.7"), []found{
			{reason: rules.NodesUnavailable, effect: policy.Warns, nodes: []string{"old-0"}, objects: []string{"worker"}},
		}},
		"a deletion that hangs on a cordoned node": {New("4.18.20", Nodes("old", 1, Cordoned, func(n *corev1.Node) { n.DeletionTimestamp = &longAgo })), To("4.19.7"), []found{
			{reason: rules.NodesUnavailable, effect: policy.Refuses, nodes: []string{"old-0"}, objects: []string{"worker"}},
		}},
		"a pool that is being deleted": {New("4.18.20", Pool("worker", func(p *mcfgv1.MachineConfigPool) { p.DeletionTimestamp = &longAgo })), To("4.19.7"), []found{
			{reason: rules.PoolBeingDeleted, effect: policy.Refuses, objects: []string{"worker"}},
		}},
		"a required pool that selects nothing": {New("4.18.20", Pool("gpu", Required, Selects(&metav1.LabelSelector{}))), To("4.19.7"), []found{
			{reason: rules.EmptyNodeSelector, effect: policy.Refuses, objects: []string{"gpu"}},
		}},
		"one cordon": {New("4.18.20", cordon), To("4.19.7"), []found{
			{reason: rules.NodesUnavailable, effect: policy.Refuses, nodes: []string{"stuck-0"}, objects: []string{"worker"}},
		}},
		"room to start": {New("4.18.20", Pool("worker", MaxUnavailable("50%")), cordon), To("4.19.7"), []found{
			{reason: rules.NodesUnavailable, effect: policy.Warns, nodes: []string{"stuck-0"}, objects: []string{"worker"}},
		}},
		"briefly not ready": {New("4.18.20", Nodes("blip", 2, NotReady(time.Minute))), To("4.19.7"), []found{
			{reason: rules.NodesUnavailable, effect: policy.Warns, nodes: []string{"blip-0", "blip-1"}, objects: []string{"worker"}},
		}},
		"a required pool has no room": {New("4.18.20", Pool("master", MaxUnavailable("2")), Nodes("down", 1, Roles("master"), NotReady(time.Hour))), To("4.19.7"), []found{
			{reason: rules.NodesNotReady, effect: policy.Refuses, nodes: []string{"down-0"}, objects: []string{"master"}},
		}},
		"a paused pool labelled as required": {New("4.18.20", Pool("worker", Paused, Required)), To("4.19.7"), []found{
			{reason: rules.RequiredPoolPaused, effect: policy.Refuses, objects: []string{"worker"}},
		}},
		"Degraded, though empty and paused": {New("4.18.20", Pool("gpu", Paused, Degraded("no configs match"))), To("4.19.7"), []found{
			{reason: rules.PoolDegraded, effect: policy.Refuses, objects: []string{"gpu"}},
		}},
		"several faults, on a patch": {New("4.18.20", Pool("worker", Degraded("")), Nodes("failed", 1, Cordoned, MCO("state", "Degraded"))), To("4.18.22"), []found{
			{reason: rules.PoolDegraded, effect: policy.Warns, nodes: []string{"failed-0"}, objects: []string{"worker"}},
		}},
		"maxUnavailable does not parse": {New("4.18.20", Pool("worker", MaxUnavailable("two"))), To("4.19.7"), []found{
			{reason: rules.InvalidMaxUnavailable, effect: policy.Refuses, objects: []string{"worker"}},
		}},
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
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, effectOf(t, "stalled-pool", New("4.18.20", c.node)))
		})
	}
}

func TestStalledPoolInProgress(t *testing.T) {
	old := Kubelet("v1.31.6")
	cases{
		"only a cordoned node is left": {cluster: New("4.19.7", Nodes("last", 1, old, Waiting, Cordoned), Pool("worker", MaxUnavailable("3"))), want: []found{
			{reason: rules.NodesUnavailable, effect: policy.BlocksProgress, nodes: []string{"last-0"}, objects: []string{"worker"}},
		}},
		"a cordon in a paused pool": {cluster: New("4.19.7", Nodes("worker", 2, old, Waiting), Nodes("spare", 1, Cordoned), Pool("worker", Paused)), want: []found{
			{reason: rules.NodesUnavailable, effect: policy.Warns, nodes: []string{"spare-0"}, objects: []string{"worker"}},
		}},
		"a node in no pool is not ready": {cluster: New("4.18.20", Partial("4.19.7"), Nodes("down", 1, Roles(), NotReady(time.Hour))), want: []found{
			{reason: rules.NodesNotReady, effect: policy.BlocksProgress, nodes: []string{"down-0"}},
		}},
	}.runInProgress(t, "stalled-pool")
}
