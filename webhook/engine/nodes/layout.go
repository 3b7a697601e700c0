// Package nodes works out which pool each node is in, and whether it would hold that pool up.
package nodes

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// Kinds are what a Layout is built from.
var Kinds = []*kind.Resource{NodeKind.Resource, PoolKind.Resource}

// Exemption hides the selected nodes from some rules.
type Exemption struct {
	Selector Selector
	Rules    []string
}

// Index is the nodes, sorted into groups, and their pools. It never changes once it is built.
type Index struct {
	Nodes Set
	// Pools are sorted by name.
	Pools []Pool
	// Working are the nodes that the operator is updating, sorted by name.
	Working []Work
	// MaskedFor lists the rules with an exemption that needs a masked label.
	MaskedFor      []string
	CoverageByKind kind.CoverageByKind
	// Expires is when time alone will change a node's health. It is zero if it will not.
	Expires time.Time
	// Assumed is set for the layout of Assume, which knows no node.
	Assumed bool

	// all are sorted by name, and inService are those of them that take pods.
	all       []Node
	inService []*Node
	groupOf   map[string]*Group
}

// NewIndex sorts the nodes into groups as they stand at now.
// FromDump is set if the listings can lack objects without saying so, or have masked labels.
func NewIndex(listings kind.Listings, exemptions []Exemption, fromDump bool, now time.Time) *Index {
	all := NodeKind.In(listings)
	l := &Index{
		Pools:          slices.Clone(PoolKind.In(listings)),
		CoverageByKind: listings.CoverageByKind(Kinds...),
		all:            all,
		groupOf:        make(map[string]*Group, len(all)),
	}
	clock := &calendar.Clock{Now: now}
	l.addGroups(all, exemptions, fromDump, clock)
	l.Expires = clock.Expires

	byPool := l.Nodes.ByPool()
	for i := range l.Pools {
		pool := &l.Pools[i]
		pool.Size = byPool[pool.Name].Count()
		pool.RollingOut = slices.ContainsFunc(byPool[pool.Name], func(g *Group) bool { return g.OffTarget })
	}

	l.findMissingKinds()
	if fromDump {
		l.findMissingNodes()
		l.findMissingPools(all)
	}
	return l
}

// Assume returns the layout for a reader who cannot see the nodes and pools. It takes any node that is named
// to be in a pool that drains it. That pool has no name.
func Assume() *Index {
	gaps := kind.CoverageByKind{}
	for _, resource := range Kinds {
		gaps[resource] = kind.Coverage{}
	}
	return &Index{CoverageByKind: gaps, Assumed: true}
}

// groupKey is a Group's traits in a form that can be compared.
type groupKey struct {
	Traits
	rivals     string
	exemptFrom string
}

func (l *Index) addGroups(all []Node, exemptions []Exemption, fromDump bool, clock *calendar.Clock) {
	groups := map[groupKey]*Group{}
	index := indexPools(l.Pools)
	stripped := fromDump && lacksAnnotations(all)
	for i, node := range all {
		if stripped {
			node.created = time.Time{} // With no known age, it does not count as a node that never joined.
		}
		masked := fromDump && looksMasked(node.labels)
		at := assignment{placement: NeedsNoPool}
		if node.os != Windows {
			at = index.place(node.labels, masked)
		}
		exemptFrom := l.exemptionsOf(node, exemptions, masked)
		key := groupKey{
			Traits: Traits{
				Placement:    at.placement,
				Pool:         at.pool,
				Remedy:       l.remedy(node, at, index, masked),
				ControlPlane: node.isControlPlane(),
				OS:           node.os,
				Architecture: node.architecture,
				Health:       node.health(clock),
				Dead:         node.isDead(clock),
				OffTarget:    at.placement == Pooled && node.isOffTarget(l.Pool(at.pool)),
				Joining:      node.config == "",
				Kubelet:      node.kubelet,
			},
			rivals:     strings.Join(at.rivals, " "),
			exemptFrom: strings.Join(exemptFrom, " "),
		}
		group := groups[key]
		if group == nil {
			group = &Group{Traits: key.Traits, ConflictingPools: at.rivals, Kubernetes: release.ParseKubelet(node.kubelet), exemptFrom: exemptFrom}
			groups[key] = group
			l.Nodes = append(l.Nodes, group)
		}
		group.add(node.name)
		l.groupOf[node.name] = group
		if node.phase != notWorking {
			l.Working = append(l.Working, Work{
				Node:   node.name,
				Pool:   at.pool,
				Phase:  node.phase,
				Failed: node.activity == failing,
				Since:  node.cordonedSince,
			})
		}
		if node.isInService(group.Health) {
			l.inService = append(l.inService, &all[i])
		}
	}
	slices.SortStableFunc(l.Nodes, func(a, b *Group) int { return cmp.Compare(a.Pool, b.Pool) })
}

// lacksAnnotations reports whether no node at all shows the operator's annotations, which some tools strip from a dump.
func lacksAnnotations(all []Node) bool {
	return !slices.ContainsFunc(all, func(n Node) bool { return n.activity != joining && !n.cordoned })
}

// exemptionsOf returns the rules that a node is exempt from. It adds to MaskedFor those for which a masked label hides the answer.
func (l *Index) exemptionsOf(node Node, exemptions []Exemption, masked bool) []string {
	var rules []string
	for _, exemption := range exemptions {
		selected, known := exemption.Selector.selects(node.labels, masked)
		for _, rule := range exemption.Rules {
			if selected {
				rules = append(rules, rule)
			} else if !known && !slices.Contains(l.MaskedFor, rule) {
				l.MaskedFor = append(l.MaskedFor, rule)
			}
		}
	}
	return rules
}

// Pool returns the pool of that name, or the zero Pool.
func (l *Index) Pool(name string) Pool {
	i, found := slices.BinarySearchFunc(l.Pools, name, func(p Pool, name string) int { return cmp.Compare(p.Name, name) })
	if !found {
		return Pool{}
	}
	return l.Pools[i]
}

// node returns the node of that name, or the zero Node.
func (l *Index) node(name string) Node {
	i, found := slices.BinarySearchFunc(l.all, name, func(n Node, name string) int { return cmp.Compare(n.name, name) })
	if !found {
		return Node{}
	}
	return l.all[i]
}

// NodesFor returns the nodes that are not exempt from a rule.
func (l *Index) NodesFor(rule string) Set { return l.Nodes.NotExemptFrom(rule) }

// Named returns the set of just these nodes. The names must be sorted and distinct. Unknown ones are left out.
func (l *Index) Named(names []string) Set {
	if l.Assumed && len(names) > 0 {
		return Set{{Traits: Traits{Placement: Pooled}, count: len(names), names: names}}
	}
	var set Set
	parts := map[*Group]*Group{}
	for _, name := range names {
		whole := l.groupOf[name]
		if whole == nil {
			continue
		}
		if parts[whole] == nil {
			parts[whole] = whole.withoutNodes()
			set = append(set, parts[whole])
		}
		parts[whole].add(name)
	}
	return set
}

// WithUnpaused returns the layout as those pools will meet it when they alone are unpaused. It has no other nodes.
func (l *Index) WithUnpaused(pools []string) *Index {
	unpaused := sets.New(pools...)
	resumed := *l
	resumed.Working = nil
	resumed.Nodes = l.Nodes.Where(func(g *Group) bool { return g.Placement == Pooled && unpaused.Has(g.Pool) })
	resumed.Pools = slices.Clone(l.Pools)
	for i, pool := range resumed.Pools {
		resumed.Pools[i].Paused = !unpaused.Has(pool.Name)
	}
	return &resumed
}

// Anonymous returns a copy whose exported fields hold no node's name, nor text that might.
func (l *Index) Anonymous() *Index {
	anonymous := *l
	anonymous.Working = nil
	anonymous.Nodes = make(Set, len(l.Nodes))
	for i, group := range l.Nodes {
		anonymous.Nodes[i] = group.withoutNodes()
		anonymous.Nodes[i].count = group.count
	}
	anonymous.Pools = slices.Clone(l.Pools)
	for i := range anonymous.Pools {
		pool := &anonymous.Pools[i]
		pool.DegradedBy = ""
		if pool.SelectorError != "" {
			pool.SelectorError = "details withheld"
		}
	}
	return &anonymous
}
