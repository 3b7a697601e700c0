package cluster_test

import (
	"cmp"
	"maps"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

func TestIdenticalNodesShareAGroup(t *testing.T) {
	_, snapshot := New("4.18.20", Nodes("worker", 5000)).View()
	assert.Len(t, snapshot.Nodes, 2)
	assert.Equal(t, 5000, snapshot.Pool("worker").Size)
	assert.Equal(t, "5000 nodes here (worker-0, worker-1, worker-10 and 4997 more)", snapshot.Nodes.InPool("worker").Describe("here"))
	assert.Equal(t, "5000 nodes here", snapshot.Anonymous().Nodes.InPool("worker").Describe("here"))
}

func TestOutdated(t *testing.T) {
	expiring := func(c *Cluster) {
		exemption := Exempt("infra", "kubelet-skew")
		exemption.Expires = new(metav1.NewTime(c.Now.Add(time.Hour)))
		Policy(v1alpha1.UpgradePolicySpec{Exemptions: []v1alpha1.Exemption{exemption}})(c)
	}
	for name, test := range map[string]struct {
		option   Option
		validFor time.Duration
	}{
		"a node is not ready":  {Nodes("worker", 1, NotReady(3*time.Minute)), 7 * time.Minute},
		"a node is rebooting":  {Nodes("worker", 1, Updating, NotReady(3*time.Minute)), 57 * time.Minute},
		"an exemption expires": {expiring, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			c := New("4.18.20", test.option)
			_, snapshot := c.View()
			assert.False(t, snapshot.Outdated(c.Now.Add(test.validFor-time.Second)))
			assert.True(t, snapshot.Outdated(c.Now.Add(test.validFor)))
		})
	}
	_, healthy := New("4.18.20").View()
	assert.False(t, healthy.Outdated(time.Now().AddDate(10, 0, 0)))
}

func TestADumpThatLacksNodesOrPoolsIsPartial(t *testing.T) {
	counting := func(nodes int32) Option {
		return Pool("worker", func(pool *mcfgv1.MachineConfigPool) { pool.Status.MachineCount = nodes })
	}
	runsInfra := []NodeOption{Roles("worker", "infra"), MCO("currentConfig", "rendered-infra-0a1b"), MCO("desiredConfig", "rendered-infra-0a1b")}
	for name, c := range map[string]struct {
		cluster      *Cluster
		nodes, pools string
	}{
		"nothing is missing": {cluster: New("4.18.20", counting(3), Pool("infra"), Nodes("infra", 1, runsInfra...))},
		"Windows nodes are not counted in place of missing nodes": {
			cluster: New("4.18.20", counting(5), Nodes("win", 2, Windows)),
			nodes:   "MachineConfigPool worker has 5 nodes, but the files contain 3 of them",
		},
		"a custom pool is missing": {
			cluster: New("4.18.20", Nodes("infra", 1, runsInfra...)),
			pools:   "node infra-0 runs the configuration of MachineConfigPool infra, which is missing from the files",
		},
		"a node is leaving a deleted pool":  {cluster: New("4.18.20", Nodes("infra", 1, append(runsInfra, Updating)...))},
		"the pool of every node is unknown": {cluster: New("4.18.20", counting(3), Pool("bad", Selects(In("zone"))))},
	} {
		t.Run(name, func(t *testing.T) {
			objects := c.cluster.Trimmed()
			objects.FromDump = true
			snapshot := cluster.NewSnapshot(objects, nil, c.cluster.Now)
			assert.Equal(t, c.nodes, snapshot.Coverage(nodes.NodeKind.Resource).Why)
			assert.Equal(t, c.pools, snapshot.Coverage(nodes.PoolKind.Resource).Why)
		})
	}
}

// Next reuses parts of the previous snapshot. This must never change the verdict.
func TestNextGivesTheSameVerdictAsANewSnapshot(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		pol, snapshot := c.View()
		request := c.Update(random.Request(t, c))
		stores := map[*kind.Resource]*kind.Store{}
		for range 4 {
			other := random.Cluster(t)
			switch rapid.IntRange(0, 3).Draw(t, "change") {
			case 0:
				c.Nodes = other.Nodes
			case 1:
				c.Others = other.Others
			case 2:
				c.Others = c.Others[:len(c.Others)/2]
			case 3:
				c.Now = c.Now.Add(time.Duration(rapid.IntRange(1, 90).Draw(t, "minutes")) * time.Minute)
			}
			objects := c.Trimmed()
			for resource, listing := range objects.Listings {
				stores[resource] = cmp.Or(stores[resource], &kind.Store{})
				stores[resource].Replace(listing.Items())
				objects.Listings[resource] = stores[resource].Listing(kind.Coverage{})
			}
			snapshot = snapshot.Next(objects, c.Now)
			require.Equal(t, pol.Judge(request, pol.Snapshot(objects, c.Now), nil), pol.Judge(request, snapshot, nil))
		}
	})
}

func TestAChangeToAPodRebuildsOnlyItsNamespace(t *testing.T) {
	c := New("4.18.20", Workload("bank/ledger", "min=1", On("worker-0")), Workload("shop/ledger", "min=1", On("worker-1")))
	objects := c.Trimmed()
	var pods kind.Store
	pods.Replace(objects.Listings[drain.PodKind.Resource].Items())
	objects.Listings[drain.PodKind.Resource] = pods.Listing(kind.Coverage{})
	before := cluster.NewSnapshot(objects, nil, c.Now)

	pods.Delete(objects.Listings[drain.PodKind.Resource].Items()[1].Key)
	objects.Listings = maps.Clone(objects.Listings)
	objects.Listings[drain.PodKind.Resource] = pods.Listing(kind.Coverage{})
	after := before.Next(objects, c.Now)
	require.Len(t, after.Drains.Obstacles, 1)
	assert.Same(t, before.Index, after.Index)
	assert.Same(t, before.Drains.Obstacles[0].Nodes[0], after.Drains.Obstacles[0].Nodes[0])
}
