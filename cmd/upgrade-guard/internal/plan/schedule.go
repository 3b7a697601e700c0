package plan

import (
	"cmp"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// Reboots counts the reboots of nodes on a route.
type Reboots struct {
	// Planned is the count if the admin follows the steps.
	Planned int
	// Fewest is the count if every pool is paused for as long as the skew allows. AtEveryHop is the count if no pool is paused.
	Fewest     int
	AtEveryHop int
}

// turn is what one pool does at one hop.
type turn struct {
	catchesUpFirst bool
	staysPaused    bool
}

// schedule works out when each pool, and each node that no pool updates, must catch up.
// Pausable is unset if the policy would refuse an update while a pool is paused.
func (p *Plan) schedule(snapshot *cluster.Snapshot, pausable bool) {
	judged := snapshot.NodesFor(rules.KubeletSkew.Name)
	p.Unmoved = snapshot.Nodes.Where(isUnmoved).Split(func(a, b *nodes.Group) bool { return a.OS == b.OS })
	p.Assumed = judged.Where(func(g *nodes.Group) bool { return g.Kubernetes == 0 })

	movedByPool := judged.Where(func(g *nodes.Group) bool { return g.OS == nodes.CoreOS }).ByPool()
	poolsWereRead := snapshot.Coverage(nodes.PoolKind.Resource).Extent <= kind.Partial
	for _, pool := range snapshot.Pools {
		if pool.Size > 0 && poolsWereRead {
			p.schedulePool(pool, p.catchUpsOf(movedByPool[pool.Name]), pausable && !pool.Required)
		}
	}
	for _, group := range judged.Where(isUnmoved) {
		for _, i := range p.catchUpsOf(nodes.Set{group}) {
			p.Hops[i].ByHand = append(p.Hops[i].ByHand, group)
		}
	}
}

func isUnmoved(g *nodes.Group) bool { return g.OS != nodes.CoreOS || g.Unpooled() }

// catchUpsOf returns the indexes of the hops before which the nodes must catch up with the cluster, to stay within the skew limit.
// Each catch-up comes as late as it can. That gives the newest kubelet, so no schedule needs fewer reboots.
func (p *Plan) catchUpsOf(set nodes.Set) []int {
	if len(set) == 0 {
		return nil
	}
	current := p.Hops[0].From.Minor().Kubernetes()
	var kubelets []release.Kubernetes
	for _, group := range set {
		kubelets = append(kubelets, cmp.Or(group.Kubernetes, current))
	}
	oldest := slices.Min(kubelets)

	var hops []int
	for i, hop := range p.Hops {
		if oldest < hop.To.Minor().OldestKubelet() {
			hops = append(hops, i)
			oldest = hop.From.Minor().Kubernetes()
		}
	}
	return hops
}

func (p *Plan) schedulePool(pool nodes.Pool, catchUps []int, pausable bool) {
	routeIsKnown := p.Basis != AvailableUpdates // An outline makes the admin confirm the route first.
	planned := p.turns(catchUps, pool.Paused && !pool.Required, pausable && routeIsKnown)
	for i, t := range planned {
		hop := &p.Hops[i]
		if t.catchesUpFirst {
			hop.UpdateFirst = append(hop.UpdateFirst, pool.Name)
		}
		if t.staysPaused {
			hop.MayPause = append(hop.MayPause, pool.Name)
		}
	}
	pausedWhereItMay := p.turns(catchUps, false, pausable)
	neverPaused := p.turns(catchUps, false, false)
	p.Reboots.Planned += pool.Size * rounds(planned)
	p.Reboots.Fewest += pool.Size * rounds(pausedWhereItMay)
	p.Reboots.AtEveryHop += pool.Size * rounds(neverPaused)
}

// turns returns what a pool does at each hop. A pool that is already paused stays paused until it has to catch up.
func (p *Plan) turns(catchUps []int, paused, mayPause bool) []turn {
	turns := make([]turn, len(p.Hops))
	staysPaused := paused || mayPause
	for i := range turns {
		mayBeBehind := staysPaused || i == 0 // A pool that followed the hop before has already caught up.
		if mayBeBehind && slices.Contains(catchUps, i) {
			turns[i].catchesUpFirst = true
			staysPaused = mayPause
		}
		turns[i].staysPaused = staysPaused
	}
	return turns
}

// rounds counts how often a pool's nodes reboot.
func rounds(turns []turn) int {
	count := 0
	for i, t := range turns {
		if t.catchesUpFirst {
			count++
		}
		if !t.staysPaused || i == len(turns)-1 { // Every pool updates at the end.
			count++
		}
	}
	return count
}

// CatchUpAfter returns the pools that must reach a hop's release before the route continues or ends.
func (p *Plan) CatchUpAfter(hop int) []string {
	if hop == len(p.Hops)-1 {
		return p.Hops[hop].MayPause
	}
	return p.Hops[hop+1].UpdateFirst
}
