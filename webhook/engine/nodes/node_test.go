package nodes_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

func TestHealth(t *testing.T) {
	const day = 24 * time.Hour
	deleted := func(node *corev1.Node) { node.DeletionTimestamp = &node.Status.Conditions[0].LastHeartbeatTime }
	for name, c := range map[string]struct {
		node []NodeOption
		want nodes.Health
	}{
		"cordoned":                  {[]NodeOption{Cordoned}, nodes.Cordoned},
		"not ready for 9:59":        {[]NodeOption{NotReady(10*time.Minute - time.Second)}, nodes.RecentlyNotReady},
		"not ready for ten minutes": {[]NodeOption{NotReady(10 * time.Minute)}, nodes.Down},
		"cordoned and not ready":    {[]NodeOption{Cordoned, NotReady(time.Minute)}, nodes.Down},
		"short of disk":             {[]NodeOption{Condition(corev1.NodeDiskPressure, corev1.ConditionTrue, day)}, nodes.Down},
		"short of memory":           {[]NodeOption{Condition(corev1.NodeMemoryPressure, corev1.ConditionTrue, day)}, nodes.Available},
		"drained by the operator":   {[]NodeOption{Updating, Cordoned}, nodes.Available},
		"about to be uncordoned":    {[]NodeOption{Cordoned, MCO("desiredDrain", "uncordon-b"), MCO("lastAppliedDrain", "drain-b")}, nodes.Available},
		"cordoned after its update": {[]NodeOption{Cordoned, MCO("desiredDrain", "uncordon-b"), MCO("lastAppliedDrain", "uncordon-b")}, nodes.Cordoned},
		"taking a layered image":    {[]NodeOption{Cordoned, MCO("desiredImage", "b")}, nodes.Available},
		"rebooting for 59 minutes":  {[]NodeOption{Updating, Cordoned, NotReady(59 * time.Minute)}, nodes.Available},
		"rebooting for an hour":     {[]NodeOption{Updating, Cordoned, NotReady(time.Hour)}, nodes.Down},
		"update failed":             {[]NodeOption{Updating, Cordoned, MCO("state", "Degraded")}, nodes.FailedUpdate},
		"joining":                   {[]NodeOption{Joining, NotReady(30 * time.Minute)}, nodes.Available},
		"never joined":              {[]NodeOption{Joining, NotReady(time.Hour)}, nodes.Down},
		"cordoned before it joined": {[]NodeOption{Joining, Cordoned}, nodes.Cordoned},
		"being scaled down":         {[]NodeOption{ScalingDown, Cordoned, NotReady(day)}, nodes.Available},
		"being deleted":             {[]NodeOption{deleted, Cordoned}, nodes.Available},
		"with no status":            {[]NodeOption{func(node *corev1.Node) { node.Status = corev1.NodeStatus{} }}, nodes.Available},
	} {
		t.Run(name, func(t *testing.T) {
			_, snapshot := New("4.18.20", Nodes("probe", 1, c.node...)).View()
			assert.Equal(t, c.want, groupOf(t, snapshot).Health)
		})
	}
}

func TestHeartbeatDoesNotChangeTheTrimmedNode(t *testing.T) {
	node := New("4.18.20", Nodes("master", 0), Nodes("worker", 1, FullSize)).Nodes[0]
	later := node.DeepCopy()
	later.ResourceVersion, later.Status.Images = "2", nil
	later.Status.Conditions[0].LastHeartbeatTime.Time = time.Now().Add(time.Minute)
	before, err := nodes.NodeKind.Trim(node)
	require.NoError(t, err)
	after, err := nodes.NodeKind.Trim(later)
	require.NoError(t, err)
	assert.True(t, before.SameValue(after))
}
