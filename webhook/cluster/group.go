package cluster

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// Group is a set of nodes that no rule can tell apart.
type Group struct {
	Placement Placement
	// Pool is set for Pooled nodes. Rivals are the custom pools that select a Contested node, or one in the master pool.
	Pool   string
	Rivals []string
	// Remedy is set for Unselected nodes, and for those with Rivals.
	Remedy Remedy
	// ControlPlane nodes carry a master or control-plane role, whatever its value.
	ControlPlane bool
	OS           OS
	Health       Health
	// Dead nodes are stuck, and their kubelet has been down for ten minutes.
	Dead bool
	// Kubelet is the version as the nodes report it. Kubernetes is its minor, or zero if it is unreadable.
	Kubelet    string
	Kubernetes release.Kubernetes

	count      int
	names      []string // sorted; empty in an anonymous snapshot
	exemptFrom []string
}

// Stranded reports whether the nodes need a pool and are known to have none.
func (g *Group) Stranded() bool {
	return g.Placement == Unselected || g.Placement == Contested || g.Placement == BadSelector
}

// Nodes is a set of nodes, held as groups so that working with it costs the same at any size.
type Nodes []*Group

// Where returns the nodes whose group passes the test.
func (n Nodes) Where(test func(*Group) bool) Nodes {
	var kept Nodes
	for _, group := range n {
		if test(group) {
			kept = append(kept, group)
		}
	}
	return kept
}

// NotExemptFrom returns the nodes that a rule may look at.
func (n Nodes) NotExemptFrom(rule string) Nodes {
	return n.Where(func(g *Group) bool { return !slices.Contains(g.exemptFrom, rule) })
}

// ByPool returns the nodes of each pool.
func (n Nodes) ByPool() map[string]Nodes {
	pools := map[string]Nodes{}
	for _, group := range n {
		if group.Placement == Pooled {
			pools[group.Pool] = append(pools[group.Pool], group)
		}
	}
	return pools
}

// InPool returns the nodes of one pool.
func (n Nodes) InPool(name string) Nodes {
	return n.Where(func(g *Group) bool { return g.Placement == Pooled && g.Pool == name })
}

// Split divides the nodes into sets whose groups are alike, in order of first appearance.
func (n Nodes) Split(alike func(a, b *Group) bool) []Nodes {
	var sets []Nodes
	for _, group := range n {
		if i := slices.IndexFunc(sets, func(set Nodes) bool { return alike(set[0], group) }); i >= 0 {
			sets[i] = append(sets[i], group)
		} else {
			sets = append(sets, Nodes{group})
		}
	}
	return sets
}

// Count returns the number of nodes.
func (n Nodes) Count() int {
	count := 0
	for _, group := range n {
		count += group.count
	}
	return count
}

// Names returns the first names in sorted order, at most limit of them.
func (n Nodes) Names(limit int) []string {
	names := []string{}
	for _, group := range n {
		names = append(names, group.names[:min(limit, len(group.names))]...)
	}
	slices.Sort(names)
	return names[:min(limit, len(names))]
}

// Describe returns "6 nodes in pool worker (a, b, c and 3 more)", with where after the count.
func (n Nodes) Describe(where string) string {
	phrase := text.Count(n.Count(), "node")
	if where != "" {
		phrase += " " + where
	}
	if names := n.Names(text.Listed); len(names) > 0 {
		phrase += " (" + text.List(names, n.Count()) + ")"
	}
	return phrase
}

// OldestKubelet returns the oldest readable kubelet minor, or zero if there is none.
func (n Nodes) OldestKubelet() release.Kubernetes {
	var oldest release.Kubernetes
	for _, group := range n {
		if k := group.Kubernetes; k != 0 && (oldest == 0 || k < oldest) {
			oldest = k
		}
	}
	return oldest
}
