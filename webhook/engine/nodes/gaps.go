package nodes

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// findMissingKinds finds the gaps that no reader can see. Every cluster has a node, and a pool named master.
func (l *Index) findMissingKinds() {
	if len(l.Nodes) == 0 {
		l.CoverageByKind.Add(NodeKind.Resource, kind.Missing, "no nodes were found")
	}
	pools := PoolKind.Resource
	switch {
	case l.CoverageByKind[pools].Extent == kind.NoAPI:
		l.CoverageByKind.Add(pools, kind.Missing, l.CoverageByKind[pools].Why)
	case len(l.Pools) == 0:
		l.CoverageByKind.Add(pools, kind.Missing, "no MachineConfigPools were found")
	case !hasMaster(l.Pools):
		l.CoverageByKind.Add(pools, kind.Missing, "the master pool was not found, so the list of MachineConfigPools is incomplete")
	case slices.ContainsFunc(l.Nodes, func(g *Group) bool { return g.Placement == Undetermined }):
		l.CoverageByKind.Add(pools, kind.Missing, "node labels that a pool selects on are masked")
	}
}

// findMissingNodes compares a dump's nodes with what its pools count.
// Nodes whose pool cannot be told may belong to any, so they make up for a shortfall.
func (l *Index) findMissingNodes() {
	unplaced := l.Nodes.Where(func(g *Group) bool { return g.Placement == Undetermined || g.Placement == BadSelector }).Count()
	for i := range l.Pools {
		pool := &l.Pools[i]
		lacking := max(pool.machineCount-pool.Size, 0)
		if lacking <= unplaced {
			unplaced -= lacking
			continue
		}
		why := fmt.Sprintf("pool %s counts %s, of which the files hold %d", pool.Name, text.Count(pool.machineCount, "node"), pool.Size+unplaced)
		l.CoverageByKind.Add(NodeKind.Resource, kind.Partial, why)
		pool.Size = pool.machineCount // A maxUnavailable in percent is a share of the whole pool.
	}
}

// findMissingPools looks for a node at rest that runs the config of a pool that the dump lacks.
func (l *Index) findMissingPools(all []Node) {
	for _, node := range all {
		if node.activity == idle && node.configPool != "" && l.Pool(node.configPool).Name == "" {
			why := fmt.Sprintf("node %s runs the config of pool %s, which the files lack", node.name, node.configPool)
			l.CoverageByKind.Add(PoolKind.Resource, kind.Partial, why)
			return
		}
	}
}

// IsIncomplete reports whether the cluster may have nodes or pools that are not known.
func (l *Index) IsIncomplete() bool {
	return slices.ContainsFunc(Kinds, func(resource *kind.Resource) bool { return l.CoverageByKind[resource].IsIncomplete() })
}
