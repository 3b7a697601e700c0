// Package plan lays out the route to a later minor. It knows the release train, not the update graph.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// maxHops is over ten years of releases.
const maxHops = 40

// Kinds are what a route depends on, whichever rules run.
var Kinds = []*kind.Resource{nodes.NodeKind.Resource, nodes.PoolKind.Resource}

// Plan is the route on which every pool that may be held back is, for as long as skew allows.
type Plan struct {
	Hops []Hop
	// Reboots counts node reboots on this route; RebootsAtEveryHop, if no pool were held back.
	Reboots, RebootsAtEveryHop int
	// Unmoved are the nodes whose kubelet no pool will ever update, in sets with the same cause.
	Unmoved []nodes.Set
	// Assumed are the nodes with no readable kubelet version, which are taken to be up to date.
	Assumed nodes.Set
	// Coverage is the worst among Kinds. Unless it is Whole, the schedule may be wrong.
	Coverage kind.Coverage
}

// Hop is one minor update.
type Hop struct {
	From, To release.Minor
	// UpdateFirst lists the pools that must catch up with the cluster before the hop begins.
	UpdateFirst []string
	// MayPause lists the pools that may be paused during the hop.
	MayPause []string
	// ByHand holds the nodes that must catch up before the hop too, and that no pool will move.
	ByHand nodes.Set

	// Verdict is on the first hop as things stand. On a later one, only the rules that can look ahead have run.
	Verdict policy.Verdict
	// Stalls are what will stop the pools that this hop's steps unpause for the first time.
	Stalls []policy.Finding
	Steps  []Step
}

// For plans a cluster's route to a minor, with what each hop will meet and the steps to take.
func For(c *source.Cluster, to release.Minor) (*Plan, error) {
	p, err := New(update.Current(c.Version), to, c.Snapshot)
	if err != nil {
		return nil, err
	}
	p.judgeHops(c)
	p.addSteps(c)
	return p, nil
}

// New lays out the hops from the current release to a minor, and when each pool must catch up.
func New(current release.Version, to release.Minor, snapshot *cluster.Snapshot) (*Plan, error) {
	route, err := route(current, to)
	if err != nil {
		return nil, err
	}
	set := snapshot.NodesFor(rules.KubeletSkew.Name)
	p := &Plan{
		Unmoved:  snapshot.Nodes.Where(unmoved).Split(func(a, b *nodes.Group) bool { return a.OS == b.OS }),
		Assumed:  set.Where(func(g *nodes.Group) bool { return g.Kubernetes == 0 }),
		Coverage: snapshot.Coverage(Kinds...),
	}
	from := current.Minor()
	for _, minor := range route {
		p.Hops = append(p.Hops, Hop{From: from, To: minor})
		from = minor
	}
	updatedByPool := set.Where(func(g *nodes.Group) bool { return g.OS == nodes.CoreOS }).ByPool()
	for _, pool := range snapshot.Pools {
		if pool.Size > 0 && snapshot.Coverage(nodes.PoolKind.Resource).Extent <= kind.Partial {
			p.schedule(pool, updatedByPool[pool.Name])
		}
	}
	for _, group := range set.Where(unmoved) {
		for _, i := range p.catchUps(cmp.Or(group.Kubernetes, current.Minor().Kubernetes())) {
			p.Hops[i].ByHand = append(p.Hops[i].ByHand, group)
		}
	}
	return p, nil
}

// IsComplete reports whether the nodes and pools that the route depends on are known, and the first hop was fully checked.
func (p *Plan) IsComplete() bool {
	first := p.Hops[0].Verdict
	return first.Hosted || (p.Coverage.Extent == kind.Whole && len(first.Gaps) == 0)
}

// catchUpAfter returns the pools that must reach a hop's minor before the route goes on, or ends.
func (p *Plan) catchUpAfter(hop int) []string {
	if hop == len(p.Hops)-1 {
		return p.Hops[hop].MayPause
	}
	return p.Hops[hop+1].UpdateFirst
}

func unmoved(g *nodes.Group) bool { return g.OS != nodes.CoreOS || g.Stranded() }

// catchUps returns the hops that would leave a kubelet behind, if it catches up only before each of those.
// A later update reaches at least as far as an earlier one, so no schedule needs fewer.
func (p *Plan) catchUps(kubelet release.Kubernetes) []int {
	var hops []int
	for i, hop := range p.Hops {
		if kubelet < hop.To.OldestKubelet() {
			hops = append(hops, i)
			kubelet = hop.From.Kubernetes()
		}
	}
	return hops
}

// schedule enters a pool in the plan. Nodes are those of its nodes whose kubelet it updates, less exempt ones.
func (p *Plan) schedule(pool nodes.Pool, set nodes.Set) {
	var catchUps []int
	if len(set) > 0 {
		current := p.Hops[0].From.Kubernetes()
		kubelet := cmp.Or(set.OldestKubelet(), current)
		if slices.ContainsFunc(set, func(g *nodes.Group) bool { return g.Kubernetes == 0 }) {
			kubelet = min(kubelet, current)
		}
		catchUps = p.catchUps(kubelet)
	}
	everyHop := len(p.Hops)
	if slices.Contains(catchUps, 0) {
		everyHop++
	}
	planned := len(catchUps) + 1 // Held back, it still has to follow at the end.
	if pool.Required {
		planned = everyHop
	}
	p.Reboots += planned * pool.Size
	p.RebootsAtEveryHop += everyHop * pool.Size

	for i := range p.Hops {
		hop := &p.Hops[i]
		if slices.Contains(catchUps, i) && (i == 0 || !pool.Required) {
			hop.UpdateFirst = append(hop.UpdateFirst, pool.Name)
		}
		if !pool.Required {
			hop.MayPause = append(hop.MayPause, pool.Name)
		}
	}
}

func route(current release.Version, to release.Minor) ([]release.Minor, error) {
	from := current.Minor()
	switch {
	case current.IsZero():
		return nil, errors.New("the ClusterVersion's status gives no current version to plan from")
	case !from.OnTrain() || !to.OnTrain():
		return nil, fmt.Errorf("the release train from %s to %s is not known to this release of upgrade-guard", from, to)
	case !from.Before(to):
		return nil, fmt.Errorf("the cluster is on %s, so --to must be a later minor, such as %s", current, from.Next())
	case to.X == 4 && to.StepsFrom(release.Minor{X: 5}) > 0:
		return nil, fmt.Errorf("there is no %s: 4.23 is the last 4.y, and the train goes on with 5.y", to)
	case to.StepsFrom(from) > maxHops:
		return nil, fmt.Errorf("%s is more than %d minors past %s", to, maxHops, current)
	}
	var minors []release.Minor
	for next := from.Next(); to.StepsFrom(next) > 0; next = next.Next() {
		minors = append(minors, next)
	}
	return append(minors, to), nil
}
