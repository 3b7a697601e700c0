package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// renderedConfig matches the name of a rendered MachineConfig, and captures its pool.
var renderedConfig = regexp.MustCompile(`^rendered-(.+)-[0-9a-f]+$`)

// Coverage tells how much of a kind the snapshot knows.
func (s *Snapshot) Coverage(kind *Resource) Coverage {
	listing, read := s.listings[kind]
	switch {
	case kind.Optional && (!read || listing.Extent == NoAPI):
		return Coverage{}
	case read:
		return listing.Coverage
	case s.Stale != "":
		return Coverage{Stale, s.Stale}
	default:
		return Coverage{Missing, kind.GVR.Resource + " were not read"}
	}
}

// WorstCoverage returns the coverage of whichever of the kinds is least known.
func (s *Snapshot) WorstCoverage(kinds []*Resource) Coverage {
	var worst Coverage
	for _, kind := range kinds {
		if coverage := s.Coverage(kind); coverage.Extent > worst.Extent {
			worst = coverage
		}
	}
	return worst
}

// hasRead reports whether all objects of one of a kind's scopes are known.
func (s *Snapshot) hasRead(kind *Resource, scope Selection) bool {
	if scopes := s.listings[kind].Scopes; scopes != nil {
		return scopes[scope]
	}
	return s.Coverage(kind).Extent == Whole
}

// markIncomplete notes that not all of a kind is known, unless its reader has already said as much.
func (s *Snapshot) markIncomplete(kind *Resource, extent Extent, why string) {
	if listing := s.listings[kind]; listing.Extent < extent {
		listing.Coverage = Coverage{extent, why}
		s.listings[kind] = listing
	}
}

// checkNodesAndPools finds the gaps that no reader can see. Every cluster has a node and a pool named master.
func (s *Snapshot) checkNodesAndPools(objects Objects) {
	nodes, pools := NodeKind.Resource, PoolKind.Resource
	for _, kind := range []*Resource{nodes, pools} {
		s.listings[kind] = objects.listings[kind] // These two count as read even if they came through Add.
	}
	if len(s.Nodes) == 0 {
		s.markIncomplete(nodes, Missing, cmp.Or(objects.WhyNoNodes, "no nodes were found"))
	}
	switch {
	case len(s.Pools) == 0:
		s.markIncomplete(pools, Missing, cmp.Or(objects.WhyNoPools, "no MachineConfigPools were found"))
	case !hasMaster(s.Pools):
		s.markIncomplete(pools, Missing, "the master pool was not found, so the list of MachineConfigPools is incomplete")
	case slices.ContainsFunc(s.Nodes, func(g *Group) bool { return g.Placement == Undetermined }):
		s.markIncomplete(pools, Missing, "node labels that a pool selects on are masked")
	}
	if objects.MayBePartial {
		s.findMissingNodes()
		s.findMissingPools(objects.Nodes)
	}

	if coverage := s.Coverage(nodes); coverage.Extent > Partial {
		s.WhyNoNodes = coverage.Why
	}
	if coverage := s.Coverage(pools); coverage.Extent > Partial {
		s.WhyNoPools = coverage.Why
	}
}

// findMissingNodes compares a dump's nodes with what its pools count. Where the pool of some nodes
// cannot be told, they may belong to any.
func (s *Snapshot) findMissingNodes() {
	unplaced := s.Nodes.Where(func(g *Group) bool { return g.Placement == Undetermined || g.Placement == BadSelector }).Count()
	for i := range s.Pools {
		pool := &s.Pools[i]
		if lacking := pool.machineCount - pool.Size; lacking > unplaced {
			s.markIncomplete(NodeKind.Resource, Partial, fmt.Sprintf("pool %s counts %s, of which the files hold %d",
				pool.Name, text.Count(pool.machineCount, "node"), pool.Size+unplaced))
			pool.Size = pool.machineCount // A maxUnavailable in percent is a share of the whole pool.
		} else if lacking > 0 {
			unplaced -= lacking
		}
	}
}

// findMissingPools looks for a node at rest that runs the config of a pool that the dump lacks.
func (s *Snapshot) findMissingPools(nodes []Node) {
	var first *Node
	for i, node := range nodes {
		if node.activity == idle && node.configPool != "" && s.Pool(node.configPool).Name == "" && (first == nil || node.name < first.name) {
			first = &nodes[i]
		}
	}
	if first != nil {
		s.markIncomplete(PoolKind.Resource, Partial, fmt.Sprintf("node %s runs the config of pool %s, which the files lack", first.name, first.configPool))
	}
}
