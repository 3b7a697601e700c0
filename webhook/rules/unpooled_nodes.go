package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// UnpooledNodes finds nodes that the machine-config operator puts in no pool. Nothing updates them and
// nothing reports it: every pool says Updated while they stay behind. Windows nodes need no pool.
var UnpooledNodes = Rule{Name: "unpooled-nodes", ReadsNodes: true, stopsUpdates: true, readsOnlyVersions: true, needs: nodesAndPools, find: findUnpooledNodes}

// Before this release, the operator puts a master that a custom pool selects too in neither pool.
var firstToPreferMaster = release.Minor{X: 4, Y: 14}

func findUnpooledNodes(in Input) []Finding {
	var findings []Finding
	stranded := in.nodes.Where(func(g *cluster.Group) bool {
		return g.Stranded() || len(g.Rivals) > 0 && in.Target.Minor().Before(firstToPreferMaster)
	})
	for _, nodes := range splitByPlace(stranded, false) {
		var cause string
		switch group := nodes[0]; group.Placement {
		case cluster.Pooled:
			cause = fmt.Sprintf("%s both pool master and pool %s, and before %s the operator puts such a node in neither",
				agree(nodes, "matches", "match"), group.Rivals[0], firstToPreferMaster)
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

// splitByPlace divides nodes into sets that are in the same pool, or in none for a reason with the same fix.
func splitByPlace(nodes cluster.Nodes, byOS bool) []cluster.Nodes {
	type place struct {
		placement    cluster.Placement
		pool, rivals string
		remedy       cluster.Remedy
		os           cluster.OS
	}
	var sets []cluster.Nodes
	index := map[place]int{}
	for _, g := range nodes {
		key := place{g.Placement, g.Pool, strings.Join(g.Rivals, " "), g.Remedy, cluster.CoreOS}
		if byOS {
			key.os = g.OS
		}
		i, found := index[key]
		if !found {
			i, index[key], sets = len(sets), len(sets), append(sets, nil)
		}
		sets[i] = append(sets[i], g)
	}
	return sets
}

// joinPool says how to give a pool to stranded nodes that are all in the same place.
func joinPool(in Input, nodes cluster.Nodes) Fix {
	group, remedy, them := nodes[0], nodes[0].Remedy, agree(nodes, "it", "them")
	var instruction string
	switch {
	case group.Placement == cluster.BadSelector:
		broken := brokenPools(in.Cluster)
		var fix Fix
		for _, pool := range broken[:min(len(broken), text.Listed)] {
			fix = append(fix, onPool("correct spec.nodeSelector of pool "+pool.Name+". Nodes that it then selects may reboot", "edit", pool.Name))
		}
		return fix
	case remedy.Lost:
		return Fix{{fmt.Sprintf("%s the config of pool %s, which was not found. Create it again: any other pool would replace that config, and reboot %s. To see the pools:",
			agree(nodes, "it runs", "they run"), remedy.Pool, them), "oc get machineconfigpools"}}
	case remedy.Labels == "" && len(group.Rivals) == 0:
		return Fix{{fmt.Sprintf("create a pool that selects %s, or label %[1]s for one of these. Either may reboot %[1]s:", them), "oc get machineconfigpools"}}
	case remedy.Labels == "":
		other := group.Rivals[slices.IndexFunc(group.Rivals, func(rival string) bool { return rival != remedy.Pool })]
		return Fix{onPool(fmt.Sprintf("change the node labels or the pools' selectors until only one pool, such as %s, matches. That may reboot %s. To edit another",
			remedy.Pool, them), "edit", other)}
	case remedy.RunsItsConfig:
		instruction = fmt.Sprintf("put %s back in pool %s, whose config %s. The pool will reboot %[1]s for any change missed", them, remedy.Pool, agree(nodes, "it runs", "they run"))
	case len(group.Rivals) > 0:
		instruction = fmt.Sprintf("choose one of the pools and remove the other roles. To choose %s, which will update and reboot %s", remedy.Pool, them)
	default:
		instruction = fmt.Sprintf("create a pool that selects %s, or add %[1]s to pool %s, which will update and reboot %[1]s", them, remedy.Pool)
	}
	if in.Cluster.Pool(remedy.Pool).Paused {
		instruction += " once it is unpaused"
	}
	arguments := strings.Fields(remedy.Labels)
	if len(group.Rivals) == 0 {
		arguments = slices.Insert(arguments, 0, "--overwrite")
	}
	return Fix{onNodes(instruction, nodes, "oc label node", arguments...)}
}

func brokenPools(snapshot *cluster.Snapshot) []cluster.Pool {
	return slices.DeleteFunc(slices.Clone(snapshot.Pools), func(p cluster.Pool) bool { return p.SelectorError == "" })
}
