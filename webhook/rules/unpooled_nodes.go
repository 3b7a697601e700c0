package rules

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// UnpooledNodes finds nodes that the machine-config operator puts in no pool. Nothing updates them and
// nothing reports it: every pool says Updated while they stay behind. Windows nodes need no pool.
var UnpooledNodes = Rule{Name: "unpooled-nodes", ReadsNodes: true, needs: nodesAndPools, find: findUnpooledNodes}

func findUnpooledNodes(in Input) []Finding {
	var findings []Finding
	for _, nodes := range in.nodes.Where((*cluster.Group).Stranded).Split(samePlace) {
		var cause string
		switch group := nodes[0]; group.Placement {
		case cluster.Contested:
			cause = fmt.Sprintf("%s the custom pools %s, and the operator puts a node that matches several in none",
				agree(nodes, "matches", "match"), text.List(group.Rivals, len(group.Rivals)))
		case cluster.BadSelector:
			broken := brokenPools(in.Cluster)
			cause = fmt.Sprintf("%s in no pool, because the nodeSelector of pool %s is invalid (%s)",
				agree(nodes, "is", "are"), broken[0].Name, broken[0].SelectorError)
		default:
			cause = agree(nodes, "is", "are") + " in no MachineConfigPool"
		}
		findings = append(findings, Finding{
			Blocks:  in.IsMinor(),
			Message: fmt.Sprintf("%s %s; the update to %s would leave %s behind.", nodes.Describe(""), cause, in.Target, agree(nodes, "it", "them")),
			Fix:     joinPool(in, nodes),
			Nodes:   nodes,
			public:  text.Count(nodes.Count(), "node") + agree(nodes, " is", " are") + " in no MachineConfigPool.",
		})
	}
	return findings
}

// samePlace reports whether two groups are in the same pool, or in none for a reason with the same fix.
func samePlace(a, b *cluster.Group) bool {
	return a.Placement == b.Placement && a.Pool == b.Pool && slices.Equal(a.Rivals, b.Rivals) &&
		(a.Placement != cluster.Unselected || a.ControlPlane == b.ControlPlane)
}

// joinPool says how to give a pool to stranded nodes that are all in the same place.
func joinPool(in Input, nodes cluster.Nodes) Fix {
	group, them := nodes[0], agree(nodes, "it", "them")
	role := cluster.WorkerPool
	if group.ControlPlane {
		role = cluster.MasterPool
	}
	switch {
	case group.Placement == cluster.Contested:
		return leaveRivals(in, nodes)
	case group.Placement == cluster.BadSelector:
		broken := brokenPools(in.Cluster)
		var fix Fix
		for _, pool := range broken[:min(len(broken), text.Listed)] {
			fix = append(fix, onPool("correct spec.nodeSelector of pool "+pool.Name, "edit", pool.Name))
		}
		return fix
	case !slices.Equal(in.Cluster.Pool(role).Selector.NeededKeys(), []string{cluster.RolePrefix + role}):
		return Fix{{"create a pool that selects " + them + ", or label " + them + " for one of these:", "oc get machineconfigpools"}}
	}
	instruction := fmt.Sprintf("create a pool that selects %s, or add %[1]s to pool %s, which will update and reboot %[1]s", them, role)
	if in.Cluster.Pool(role).Paused {
		instruction += " once it is unpaused"
	}
	return Fix{onNodes(instruction, nodes, "oc label node", "--overwrite", cluster.RolePrefix+role+"=")}
}

// leaveRivals keeps the first rival pool and removes the role that each other one selects on.
// It offers to remove no other kind of label, since the kubelet or a workload may depend on that.
func leaveRivals(in Input, nodes cluster.Nodes) Fix {
	rivals := nodes[0].Rivals
	needs := func(pool, key string) bool { return slices.Contains(in.Cluster.Pool(pool).Selector.NeededKeys(), key) }
	var removals []string
	for _, rival := range rivals[1:] {
		role := cluster.RolePrefix + rival
		if !needs(rival, role) || needs(rivals[0], role) {
			return Fix{onPool("change the node labels or the pools' selectors until only one custom pool matches. To edit one", "edit", rival)}
		}
		removals = append(removals, role+"-")
	}
	return Fix{onNodes("choose one of the pools and remove the other roles. To choose "+rivals[0], nodes, "oc label node", removals...)}
}

func brokenPools(snapshot *cluster.Snapshot) []cluster.Pool {
	return slices.DeleteFunc(slices.Clone(snapshot.Pools), func(p cluster.Pool) bool { return p.SelectorError == "" })
}
