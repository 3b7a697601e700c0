package nodes

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Traits are the properties of a node that the rules can read.
type Traits struct {
	Placement Placement
	// Pool is the name of the node's pool. It is set only if Placement is Pooled.
	Pool string
	// Remedy is set if Placement is Unselected, or if the node has ConflictingPools.
	Remedy Remedy
	// ControlPlane is true if the node has a master or control-plane role label, with any value.
	ControlPlane bool
	OS           OS
	// Architecture uses Go's names, such as amd64. It is empty if the node does not report one.
	Architecture string
	Health       Health
	// Dead is true if Health is not Available and the kubelet has been down for at least ten minutes.
	Dead bool
	// OffTarget is true if the node has not yet applied its pool's rendered config.
	OffTarget bool
	// LeavingTarget is true if the node runs its pool's rendered config, but is still applying another one. This happens
	// when a change is reverted. The node is also OffTarget.
	LeavingTarget bool
	// Joining is true if the node does not have a rendered config yet.
	Joining bool
	// Kubelet is the kubelet version that the node reports.
	Kubelet string
	// OSImage is the name and the build of the operating system that the node reports.
	OSImage string
	// Maintainer names the operator, other than the MCO, that is working on the node. It is empty if there is none.
	Maintainer string
}

// Group is a set of nodes that have the same traits and exemptions, so every rule treats them in the same way.
type Group struct {
	Traits
	// ConflictingPools are the custom pools that select the nodes but do not manage them. This happens if several
	// custom pools select a node, or if a custom pool selects a node in the master pool.
	ConflictingPools []string
	// Kubernetes is the kubelet's minor version, or zero if the version cannot be parsed.
	Kubernetes release.Kubernetes
	// OtherBuild is true if the nodes run CoreOS, and their kubelet or OS build differs from the control plane's.
	OtherBuild bool
	// OlderKubelet is true if the kubelet is older than the control plane's, even if only by a patch version.
	OlderKubelet bool

	count int
	// names are the sorted names of the nodes. They are omitted in an anonymous Index.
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

// Unpooled reports whether the nodes need a pool and are known not to have one.
func (g *Group) Unpooled() bool {
	return g.Placement == Unselected || g.Placement == MultiplePools || g.Placement == BadSelector
}

// MayBeDrained reports whether the nodes are in a pool, or might be. An update drains only nodes that are in a pool.
func (g *Group) MayBeDrained() bool { return g.Placement == Pooled || g.Placement == Undetermined }

// Set is a set of nodes. It stores groups instead of individual nodes, so operations on it do not become slower as the
// cluster grows.
type Set []*Group

// Where returns the groups for which test returns true.
func (s Set) Where(test func(*Group) bool) Set {
	var kept Set
	for _, group := range s {
		if test(group) {
			kept = append(kept, group)
		}
	}
	return kept
}

// NotExemptFrom returns the nodes that are not exempt from a rule.
func (s Set) NotExemptFrom(rule string) Set {
	return s.Where(func(g *Group) bool { return !slices.Contains(g.exemptFrom, rule) })
}

// ByPool returns the nodes in each pool, keyed by the pool's name.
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

// Split divides the nodes into sets of groups for which alike returns true. The sets are in order of first appearance.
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

// Names returns up to limit node names, starting with the first in sorted order.
func (s Set) Names(limit int) []string {
	names := []string{}
	for _, group := range s {
		names = append(names, group.names[:min(limit, len(group.names))]...)
	}
	slices.Sort(names)
	return names[:min(limit, len(names))]
}

// Describe returns a phrase such as "6 nodes in pool worker (a, b, c and 3 more)". In this example, where is "in pool
// worker".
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

// OldestKubelet returns the oldest kubelet minor version, or zero if no version can be parsed.
func (s Set) OldestKubelet() release.Kubernetes {
	var oldest release.Kubernetes
	for _, group := range s {
		if k := group.Kubernetes; k != 0 && (oldest == 0 || k < oldest) {
			oldest = k
		}
	}
	return oldest
}
