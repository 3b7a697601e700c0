package nodes

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Traits are what the rules can tell of a node.
type Traits struct {
	Placement Placement
	// Pool is set for Pooled nodes.
	Pool string
	// Remedy is set for Unselected nodes, and for those with Rivals.
	Remedy Remedy
	// ControlPlane nodes carry a master or control-plane role, whatever its value.
	ControlPlane bool
	OS           OS
	// Architecture is as Go names it, or empty if the node does not say.
	Architecture string
	Health       Health
	// Dead nodes are stuck, and their kubelet has been down for ten minutes.
	Dead bool
	// OffTarget nodes have yet to take on their pool's config. Joining ones have none yet.
	OffTarget bool
	Joining   bool
	// Kubelet is the version as the node reports it.
	Kubelet string
}

// Group is a set of nodes that no rule can tell apart.
type Group struct {
	Traits
	// ConflictingPools are the custom pools that select a Contested node, or one in the master pool.
	ConflictingPools []string
	// Kubernetes is the kubelet's minor, or zero if its version is unreadable.
	Kubernetes release.Kubernetes

	count int
	// names are sorted. An anonymous layout has none.
	names      []string
	exemptFrom []string
}

func (g *Group) add(name string) {
	g.count++
	g.names = append(g.names, name)
}

func (g *Group) withoutNodes() *Group {
	empty := *g
	empty.count = 0
	empty.names = nil
	return &empty
}

// Unpooled reports whether the nodes need a pool and are known to have none.
func (g *Group) Unpooled() bool {
	return g.Placement == Unselected || g.Placement == MultiplePools || g.Placement == BadSelector
}

// MayBeDrained reports whether the nodes are in a pool, or may be. An update drains no others.
func (g *Group) MayBeDrained() bool { return g.Placement == Pooled || g.Placement == Undetermined }

// Set is a set of nodes, held as groups so that working with it costs the same at any size.
type Set []*Group

// Where returns the nodes whose group passes the test.
func (s Set) Where(test func(*Group) bool) Set {
	var kept Set
	for _, group := range s {
		if test(group) {
			kept = append(kept, group)
		}
	}
	return kept
}

// NotExemptFrom returns the nodes that a rule may look at.
func (s Set) NotExemptFrom(rule string) Set {
	return s.Where(func(g *Group) bool { return !slices.Contains(g.exemptFrom, rule) })
}

// ByPool returns the nodes of each pool.
func (s Set) ByPool() map[string]Set {
	pools := map[string]Set{}
	for _, group := range s {
		if group.Placement == Pooled {
			pools[group.Pool] = append(pools[group.Pool], group)
		}
	}
	return pools
}

// InPool returns the nodes of one pool.
func (s Set) InPool(name string) Set {
	return s.Where(func(g *Group) bool { return g.Placement == Pooled && g.Pool == name })
}

// Split divides the nodes into sets whose groups are alike, in order of first appearance.
func (s Set) Split(alike func(a, b *Group) bool) []Set {
	var sets []Set
	for _, group := range s {
		if i := slices.IndexFunc(sets, func(set Set) bool { return alike(set[0], group) }); i >= 0 {
			sets[i] = append(sets[i], group)
		} else {
			sets = append(sets, Set{group})
		}
	}
	return sets
}

// Count returns the number of nodes.
func (s Set) Count() int {
	count := 0
	for _, group := range s {
		count += group.count
	}
	return count
}

// Names returns the first names in sorted order, at most limit of them.
func (s Set) Names(limit int) []string {
	names := []string{}
	for _, group := range s {
		names = append(names, group.names[:min(limit, len(group.names))]...)
	}
	slices.Sort(names)
	return names[:min(limit, len(names))]
}

// Describe returns "6 nodes in pool worker (a, b, c and 3 more)", with where after the count.
func (s Set) Describe(where string) string {
	phrase := text.Count(s.Count(), "node")
	if where != "" {
		phrase += " " + where
	}
	if names := s.Names(text.Listed); len(names) > 0 {
		phrase += " (" + text.List(names, s.Count()) + ")"
	}
	return phrase
}

// OldestKubelet returns the oldest readable kubelet minor, or zero if there is none.
func (s Set) OldestKubelet() release.Kubernetes {
	var oldest release.Kubernetes
	for _, group := range s {
		if k := group.Kubernetes; k != 0 && (oldest == 0 || k < oldest) {
			oldest = k
		}
	}
	return oldest
}
