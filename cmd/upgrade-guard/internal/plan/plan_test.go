package plan_test

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

func planFor(c *Cluster, to release.Minor) (*plan.Plan, error) {
	return planWith(c, plan.Request{Goal: to})
}

func planWith(c *Cluster, request plan.Request) (*plan.Plan, error) {
	return plan.For(context.Background(), clusterOf(c), request)
}

// clusterOf returns a cluster whose monitoring has no answers.
func clusterOf(c *Cluster) *source.Cluster {
	pol, snapshot := c.View()
	signatures := func() ([]corev1.ConfigMap, error) { return c.Signatures, nil }
	input := assessment.Input{Version: c.Version, Policy: pol, Snapshot: snapshot, Signatures: signatures}
	noAnswers := func(context.Context, []string) (map[string]bool, error) { return map[string]bool{}, nil }
	return &source.Cluster{Input: input, Evaluate: noAnswers}
}

func TestRoutes(t *testing.T) {
	for name, c := range map[string]struct {
		cluster *Cluster
		to      release.Minor
		want    string
	}{
		"two EUS-to-EUS updates":                {New("4.16.9"), release.Minor{X: 4, Y: 20}, "4.17[] 4.18[] 4.19[worker] 4.20[] 18/24"},
		"workers with an old kubelet":           {New("4.18.9", Nodes("worker", 3, Kubelet("v1.29.1"))), release.Minor{X: 4, Y: 20}, "4.19[worker] 4.20[] 12/15"},
		"a required pool":                       {New("4.18.9", Pool("worker", Required)), release.Minor{X: 4, Y: 21}, "4.19[] 4.20[] 4.21[] 18/18"},
		"an empty pool, across a major version": {New("4.22.1", Pool("empty")), release.Minor{X: 5, Y: 3}, "5.0[] 5.1[] 5.2[] 5.3[worker] 18/24"},
		"to the last 4.y":                       {New("4.22.1"), release.Minor{X: 4, Y: 23}, "4.23[] 6/6"},
		"from the last 4.y":                     {New("4.23.1"), release.Minor{X: 5, Y: 0}, "5.0[] 6/6"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := planFor(c.cluster, c.to)
			require.NoError(t, err)
			var hops []string
			for _, hop := range p.Hops {
				hops = append(hops, fmt.Sprintf("%s%v", hop.To, hop.UpdateFirst))
			}
			assert.Equal(t, c.want, fmt.Sprintf("%s %d/%d", strings.Join(hops, " "), p.Reboots.Planned, p.Reboots.AtEveryHop))
		})
	}
}

func TestTargetsWithNoRoute(t *testing.T) {
	for to, want := range map[release.Minor]string{
		{X: 4, Y: 18}: "the cluster is on 4.18.20, so --to must be a later minor version, such as 4.19",
		{X: 4, Y: 24}: "there is no OpenShift 4.24, because the versions continue with 5.y",
		{X: 5, Y: 99}: "5.99 is more than 40 minor versions after 4.18.20",
		{X: 6, Y: 0}:  "this version of upgrade-guard does not know the OpenShift versions from 4.18 to 6.0",
	} {
		t.Run(to.String(), func(t *testing.T) {
			_, err := planFor(New("4.18.20"), to)
			assert.EqualError(t, err, want)
		})
	}
}

// exceedsSkew reports whether the engine refuses any hop for kubelet skew. The pool updates before each hop whose bit is set in updates.
func exceedsSkew(from release.Minor, kubelet release.Kubernetes, hops []plan.Hop, updates uint) bool {
	for i, hop := range hops {
		if updates&(1<<i) != 0 {
			kubelet = from.Kubernetes()
		}
		verdict := New(from.String()+".0", Nodes("worker", 1, Kubelet("v"+kubelet.String()+".0"))).Judge(To(hop.To.String() + ".0"))
		if slices.Contains(verdict.Rules(policy.Refuses.Is), "kubelet-skew") {
			return true
		}
		from = hop.To.Minor()
	}
	return false
}

func TestAPlanStaysWithinTheSkewWithTheFewestPoolUpdates(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		c.Version.Status.Conditions = nil // With no graph retrieved, the plan has every minor and may pause.
		from := update.Current(c.Version).Minor()
		to := from
		for range rapid.IntRange(1, 7).Draw(t, "hops") {
			to = to.Next()
		}
		p, err := planFor(c, to)
		require.NoError(t, err)

		_, snapshot := c.View()
		for _, pool := range snapshot.Pools {
			set := snapshot.Nodes.InPool(pool.Name).Where(func(g *nodes.Group) bool { return g.OS == nodes.CoreOS })
			kubelet := set.OldestKubelet()
			if pool.Required || kubelet == 0 || len(p.Assumed.InPool(pool.Name)) > 0 {
				continue
			}
			var planned uint
			for i, hop := range p.Hops {
				if slices.Contains(hop.UpdateFirst, pool.Name) {
					planned |= 1 << i
				}
			}
			require.False(t, exceedsSkew(from, kubelet, p.Hops, planned))
			if len(snapshot.RemovedFeatures(from, to)) > 0 {
				continue // The pool also has to catch up before the cluster replaces such a feature.
			}
			for other := range uint(1) << len(p.Hops) {
				if bits.OnesCount(other) < bits.OnesCount(planned) {
					require.True(t, exceedsSkew(from, kubelet, p.Hops, other), "%b needs fewer updates than %b", other, planned)
				}
			}
		}
	})
}
