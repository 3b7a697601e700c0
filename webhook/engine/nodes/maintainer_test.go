package nodes_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

func TestMaintainers(t *testing.T) {
	for name, c := range map[string]struct {
		working, idle NodeOption
		pausesPool    bool
	}{
		"NVIDIA GPU Operator":     {GPUDriver("drain-required"), GPUDriver("upgrade-failed"), false},
		"SR-IOV Network Operator": {SRIOV("Draining_MCP_Paused"), SRIOV("Idle"), true},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := New("4.18.20", Pool("worker", Paused), Nodes("probe", 1, c.working, CordonedFor(59*time.Minute), NotReady(20*time.Minute)))
			assert.NoError(t, cluster.LostByKeeping())
			_, snapshot := cluster.View()
			group := groupOf(t, snapshot)
			assert.Equal(t, name, group.Maintainer)
			assert.Equal(t, nodes.InMaintenance, group.Health)
			assert.False(t, group.Dead)
			assert.Equal(t, c.pausesPool, snapshot.Pool("worker").IsPausedBriefly())
			assert.True(t, snapshot.Outdated(cluster.Now.Add(time.Minute)))

			_, snapshot = New("4.18.20", Pool("worker", Paused), Nodes("probe", 1, c.working, CordonedFor(time.Hour))).View()
			assert.Equal(t, nodes.OverdueMaintenance, groupOf(t, snapshot).Health)
			assert.False(t, snapshot.Pool("worker").IsPausedBriefly())

			_, snapshot = New("4.18.20", Pool("worker", Paused), Nodes("probe", 1, c.idle, CordonedFor(20*time.Minute))).View()
			assert.Equal(t, nodes.Cordoned, groupOf(t, snapshot).Health)
			assert.Empty(t, snapshot.Pool("worker").PausedBy)
		})
	}
}
