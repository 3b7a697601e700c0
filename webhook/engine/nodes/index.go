// Package nodes determines which MachineConfigPool each node belongs to, and whether the node would prevent that pool
// from updating.
//
// The Machine Config Operator (MCO) updates the nodes of each pool. It combines a pool's MachineConfigs into one
// rendered config, and then drains and reboots each node to apply it. A node that is in no pool is never updated.
package nodes

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// Kinds lists the resources that every Index needs. An Index also reads ConfigKinds.
var Kinds = []*kind.Resource{NodeKind.Resource, PoolKind.Resource}

// Exemption makes the listed rules ignore the selected nodes.
type Exemption struct {
	Selector Selector
	Rules    []string
}

// Index holds a cluster's nodes, arranged in groups, and its pools. It is immutable after it has been built.
type Index struct {
	Nodes Set
	// Pools are sorted by name.
	Pools []Pool
	// Working lists the nodes that the MCO is updating, sorted by name.
	Working []Work
	// MaskedFor lists the rules that have an exemption that cannot be evaluated, because it depends on a masked label
	// value.
	MaskedFor      []string
	CoverageByKind kind.CoverageByKind
	// Expires is when the state of a node or a pool will change even if no object changes. It is zero if there is no such time.
	Expires time.Time
	// Assumed is true if the Index was returned by Assume, and therefore contains no nodes.
	Assumed bool

	// all holds every node, sorted by name. inService is the subset that accepts pods.
	all       []Node
	inService []*Node
	byLabel   *labelIndex
	// resources holds the names of the resources that any node reports as allocatable.
	resources sets.Set[corev1.ResourceName]
	groupOf   map[string]*Group
}

// NewIndex groups the nodes according to their state at the given time. Set fromDump if the listings were read from
// files, which can omit objects without any indication and can have masked label values.
func NewIndex(listings kind.Listings, exemptions []Exemption, fromDump bool, now time.Time) *Index {
	all := NodeKind.In(listings)
	idx := &Index{
		Pools:          slices.Clone(PoolKind.In(listings)),
		CoverageByKind: listings.CoverageByKind(Kinds...),
		all:            all,
		byLabel:        &labelIndex{},
		resources:      resourceNames(all),
		groupOf:        make(map[string]*Group, len(all)),
	}
	clock := &calendar.Clock{Now: now}
	members := idx.addGroups(all, exemptions, fromDump, clock)
	idx.compareWithControlPlane()
	configs, builds := unprocessedConfigs(listings), BuildKind.In(listings)
	for i := range idx.Pools {
		pool := &idx.Pools[i]
		pool.observe(members[pool.Name], clock)
		pool.Configs = pool.configsOf(configs)
		pool.FailedBuild = pool.failedBuild(builds, clock)
	}
	idx.Expires = clock.Expires

	idx.findMissingKinds()
	if fromDump {
		idx.findMissingNodes()
		idx.findMissingPools(all)
	}
	return idx
}

// Assume returns an Index for a user who cannot read nodes and pools. It assumes that every node passed to Named is in
// a pool that drains it. That pool has an empty name.
func Assume() *Index {
	coverage := kind.CoverageByKind{}
	for _, resource := range Kinds {
		coverage[resource] = kind.Coverage{}
	}
	return &Index{CoverageByKind: coverage, Assumed: true}
}

// groupKey identifies a Group. Its lists are joined into strings so that it can be used as a map key.
type groupKey struct {
	Traits
	conflictingPools string
	exemptFrom       string
}

// addGroups puts each node in a group. It returns the nodes of each pool.
func (idx *Index) addGroups(all []Node, exemptions []Exemption, fromDump bool, clock *calendar.Clock) map[string][]*Node {
	members := map[string][]*Node{}
	groups := map[groupKey]*Group{}
	pools := indexPools(idx.Pools)
	stripped := fromDump && lacksAnnotations(all)
	for i, node := range all {
		if stripped {
			node.created = time.Time{} // Without a creation time, the node is never reported as NeverJoined.
		}
		masked := fromDump && looksMasked(node.labels)
		assigned := assignment{placement: NeedsNoPool}
		if node.os != Windows {
			assigned = pools.place(node.labels, masked)
		}
		exemptFrom := idx.exemptionsOf(node, exemptions, masked)
		var pool Pool
		if assigned.placement == Pooled {
			pool = idx.Pool(assigned.pool)
			members[pool.Name] = append(members[pool.Name], &all[i])
		}
		health := node.health(pool, clock)
		key := groupKey{
			Traits: Traits{
				Placement:     assigned.placement,
				Pool:          assigned.pool,
				Remedy:        idx.remedy(node, assigned, pools, masked),
				ControlPlane:  node.isControlPlane(),
				OS:            node.os,
				Architecture:  node.architecture,
				Health:        health,
				Dead:          node.isDead(health, clock),
				OffTarget:     assigned.placement == Pooled && node.isOffTarget(pool),
				LeavingTarget: pool.target != "" && node.config == pool.target && node.desiredConfig != pool.target,
				Joining:       node.config == "",
				Kubelet:       node.kubelet,
				OSImage:       node.osImage,
				Maintainer:    node.maintainer,
			},
			conflictingPools: strings.Join(assigned.conflictingPools, " "),
			exemptFrom:       strings.Join(exemptFrom, " "),
		}
		group := groups[key]
		if group == nil {
			group = &Group{Traits: key.Traits, ConflictingPools: assigned.conflictingPools, Kubernetes: release.ParseKubelet(node.kubelet), exemptFrom: exemptFrom}
			groups[key] = group
			idx.Nodes = append(idx.Nodes, group)
		}
		group.add(node.name)
		idx.groupOf[node.name] = group
		if node.phase != notWorking {
			idx.Working = append(idx.Working, Work{
				Node:   node.name,
				Pool:   assigned.pool,
				Phase:  node.phase,
				Failed: node.activity == failing,
				Since:  node.cordonedSince,
			})
		}
		if node.isInService(group.Health) {
			idx.inService = append(idx.inService, &all[i])
		}
	}
	slices.SortStableFunc(idx.Nodes, func(a, b *Group) int { return cmp.Compare(a.Pool, b.Pool) })
	return members
}

// lacksAnnotations reports whether the MCO's annotations appear to be missing from every node. Some tools remove
// annotations from a dump.
func lacksAnnotations(all []Node) bool {
	return !slices.ContainsFunc(all, func(n Node) bool { return n.activity != joining && !n.cordoned })
}

// exemptionsOf returns the rules that a node is exempt from. If an exemption depends on a masked label value, its rules
// are added to MaskedFor instead.
func (idx *Index) exemptionsOf(node Node, exemptions []Exemption, masked bool) []string {
	var rules []string
	for _, exemption := range exemptions {
		selected, known := exemption.Selector.selects(node.labels, masked)
		for _, rule := range exemption.Rules {
			if selected {
				rules = append(rules, rule)
			} else if !known && !slices.Contains(idx.MaskedFor, rule) {
				idx.MaskedFor = append(idx.MaskedFor, rule)
			}
		}
	}
	return rules
}

// Pool returns the pool with the given name, or the zero Pool if there is none.
func (idx *Index) Pool(name string) Pool {
	i, found := slices.BinarySearchFunc(idx.Pools, name, func(p Pool, name string) int { return cmp.Compare(p.Name, name) })
	if !found {
		return Pool{}
	}
	return idx.Pools[i]
}

// node returns the node with the given name, or the zero Node if there is none.
func (idx *Index) node(name string) Node {
	i, found := slices.BinarySearchFunc(idx.all, name, func(n Node, name string) int { return cmp.Compare(n.name, name) })
	if !found {
		return Node{}
	}
	return idx.all[i]
}

// NodesFor returns the nodes that are not exempt from a rule.
func (idx *Index) NodesFor(rule string) Set { return idx.Nodes.NotExemptFrom(rule) }

// Named returns a Set of the named nodes. The names must be sorted and must not contain duplicates. Unknown names are
// ignored.
func (idx *Index) Named(names []string) Set {
	if idx.Assumed && len(names) > 0 {
		return Set{{Traits: Traits{Placement: Pooled}, count: len(names), names: names}}
	}
	var set Set
	parts := map[*Group]*Group{}
	for _, name := range names {
		whole := idx.groupOf[name]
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

// WithUnpaused returns a copy of the Index in which the given pools are unpaused and all other pools are paused. Its
// Nodes field contains only the nodes of the given pools.
func (idx *Index) WithUnpaused(pools []string) *Index {
	unpaused := sets.New(pools...)
	resumed := *idx
	resumed.Working = nil
	resumed.Nodes = idx.Nodes.Where(func(g *Group) bool { return g.Placement == Pooled && unpaused.Has(g.Pool) })
	resumed.Pools = slices.Clone(idx.Pools)
	for i, pool := range resumed.Pools {
		resumed.Pools[i].Paused = !unpaused.Has(pool.Name)
	}
	return &resumed
}

// Anonymous returns a copy of the Index whose exported fields contain no node names, and no text that might include
// one.
func (idx *Index) Anonymous() *Index {
	anonymous := *idx
	anonymous.Working = nil
	anonymous.Nodes = make(Set, len(idx.Nodes))
	for i, group := range idx.Nodes {
		anonymous.Nodes[i] = group.withoutNodes()
		anonymous.Nodes[i].count = group.count
	}
	anonymous.Pools = slices.Clone(idx.Pools)
	for i := range anonymous.Pools {
		pool := &anonymous.Pools[i]
		pool.DegradedBy = ""
		pool.Configs = slices.Clone(pool.Configs)
		for j := range pool.Configs {
			pool.Configs[j].Message = ""
		}
		if pool.FailedBuild != nil {
			pool.FailedBuild = new(*pool.FailedBuild)
			pool.FailedBuild.Message = ""
		}
		if pool.SelectorError != "" {
			pool.SelectorError = "details withheld"
		}
	}
	return &anonymous
}
