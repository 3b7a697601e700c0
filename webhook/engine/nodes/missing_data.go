package nodes

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// findMissingKinds detects missing data that the reader cannot detect. It relies on the fact that every cluster has at
// least one node and a MachineConfigPool named master.
func (idx *Index) findMissingKinds() {
	if len(idx.Nodes) == 0 {
		idx.CoverageByKind.Add(NodeKind.Resource, kind.Missing, "no nodes were found")
	}
	pools := PoolKind.Resource
	switch {
	case idx.CoverageByKind[pools].Extent == kind.NoAPI:
		idx.CoverageByKind.Add(pools, kind.Missing, idx.CoverageByKind[pools].Why)
	case len(idx.Pools) == 0:
		idx.CoverageByKind.Add(pools, kind.Missing, "no MachineConfigPools were found")
	case !hasMaster(idx.Pools):
		idx.CoverageByKind.Add(pools, kind.Missing, "MachineConfigPool master was not found, so the list of MachineConfigPools is incomplete")
	case slices.ContainsFunc(idx.Nodes, func(g *Group) bool { return g.Placement == Undetermined }):
		idx.CoverageByKind.Add(pools, kind.Missing, "a MachineConfigPool selects nodes by a label whose value is masked in the files")
	}
}

// findMissingNodes compares the nodes in a dump with the machineCount of each pool. A node whose pool is unknown could
// belong to any pool, so it is counted in place of a missing node.
func (idx *Index) findMissingNodes() {
	unplaced := idx.Nodes.Where(func(g *Group) bool { return g.Placement == Undetermined || g.Placement == BadSelector }).Count()
	for i := range idx.Pools {
		pool := &idx.Pools[i]
		missing := max(pool.machineCount-pool.Size, 0)
		if missing <= unplaced {
			unplaced -= missing
			continue
		}
		why := fmt.Sprintf("MachineConfigPool %s has %s, but the files contain %d of them", pool.Name, text.Count(pool.machineCount, "node"), pool.Size+unplaced)
		idx.CoverageByKind.Add(NodeKind.Resource, kind.Partial, why)
		pool.Size = pool.machineCount // A percentage in maxUnavailable applies to the pool's real size.
	}
}

// findMissingPools looks for an idle node that runs the rendered config of a pool that is missing from the dump.
func (idx *Index) findMissingPools(all []Node) {
	for _, node := range all {
		if node.activity == idle && node.configPool != "" && idx.Pool(node.configPool).Name == "" {
			why := fmt.Sprintf("node %s runs the configuration of MachineConfigPool %s, which is missing from the files", node.name, node.configPool)
			idx.CoverageByKind.Add(PoolKind.Resource, kind.Partial, why)
			return
		}
	}
}

// IsIncomplete reports whether the cluster may have nodes or pools that are not known.
func (idx *Index) IsIncomplete() bool {
	return slices.ContainsFunc(Kinds, func(resource *kind.Resource) bool { return idx.CoverageByKind[resource].IsIncomplete() })
}
