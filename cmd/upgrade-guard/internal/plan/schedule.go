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
	Pools      []PoolReboots
}

// PoolReboots says how the nodes of one pool reboot.
type PoolReboots struct {
	Name  string
	Nodes int
	// MaxUnavailable is how many nodes reboot in one round, and Rounds is how many rounds one update of the pool takes.
	// Both are zero if the pool's setting is invalid.
	MaxUnavailable int
	Rounds         int
	// Updates is how often the pool updates on the route.
	Updates int
}

func rebootsOf(pool nodes.Pool, updates int) PoolReboots {
	reboots := PoolReboots{Name: pool.Name, Nodes: pool.Size, Updates: updates}
	if atOnce, err := pool.MaxUnavailable(); err == nil {
		reboots.MaxUnavailable = atOnce
		reboots.Rounds = (pool.Size + atOnce - 1) / atOnce
	}
	return reboots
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
			p.schedulePool(pool, p.catchUpsOf(movedByPool[pool.Name], p.unpausedHops(pool)), pausable && !pool.Required)
		}
	}
	for _, group := range judged.Where(isUnmoved) {
		for _, i := range p.catchUpsOf(nodes.Set{group}, nil) {
			p.Hops[i].ByHand = append(p.Hops[i].ByHand, group)
		}
	}
}

func isUnmoved(g *nodes.Group) bool { return g.OS != nodes.CoreOS || g.Unpooled() }

// unpausedHops returns the indexes of the hops before which a pool must catch up so that it is not paused,
// because the cluster has to replace a feature on every node.
func (p *Plan) unpausedHops(pool nodes.Pool) []int {
	var hops []int
	for i, hop := range p.Hops {
		if len(hop.removes) > 0 && (i > 0 || pool.Paused) {
			hops = append(hops, i)
		}
	}
	return hops
}

// catchUpsOf returns the indexes of the hops before which the nodes must catch up with the cluster: the required ones,
// and those that keep the nodes within the skew limit.
// Each catch-up comes as late as it can. That gives the newest kubelet, so no schedule needs fewer reboots.
func (p *Plan) catchUpsOf(set nodes.Set, required []int) []int {
	if len(set) == 0 {
		return required
	}
	current := p.Hops[0].From.Minor().Kubernetes()
	var kubelets []release.Kubernetes
	for _, group := range set {
		kubelets = append(kubelets, cmp.Or(group.Kubernetes, current))
	}
	oldest := slices.Min(kubelets)

	var hops []int
	for i, hop := range p.Hops {
		if oldest < hop.To.Minor().OldestKubelet() || slices.Contains(required, i) {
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
	p.Reboots.Pools = append(p.Reboots.Pools, rebootsOf(pool, updatesIn(planned)))
	p.Reboots.Planned += pool.Size * updatesIn(planned)
	p.Reboots.Fewest += pool.Size * updatesIn(pausedWhereItMay)
	p.Reboots.AtEveryHop += pool.Size * updatesIn(neverPaused)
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

// updatesIn counts how often a pool's nodes reboot.
func updatesIn(turns []turn) int {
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
