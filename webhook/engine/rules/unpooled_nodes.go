package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// UnpooledNodes finds nodes that the machine-config operator puts in no pool. Nothing updates them and
// nothing reports it: every pool says Updated while they stay behind. Windows nodes need no pool.
var UnpooledNodes = Rule{
	Name:    "unpooled-nodes",
	Exempts: Nodes,
	phases:  update.Requested | update.InProgress,
	needs:   nodes.Kinds,
	find:    findUnpooledNodes,
}

func findUnpooledNodes(in Input) []Finding {
	var findings []Finding
	stranded := in.nodes.Where(func(g *nodes.Group) bool {
		isContestedMaster := len(g.ConflictingPools) > 0 && in.Target.Minor().Before(release.FirstToPreferMasterPool)
		return g.Unpooled() || isContestedMaster
	})
	// Of an update under way, those that it has left behind hold it, and the others only lie ahead.
	leftBehind := stranded.Where(in.isLeftBehind)
	others := stranded.Where(func(g *nodes.Group) bool { return !in.isLeftBehind(g) })
	for _, set := range slices.Concat(splitByPlace(leftBehind, false), splitByPlace(others, false)) {
		var cause string
		group := set[0]
		switch group.Placement {
		case nodes.Pooled:
			cause = fmt.Sprintf("%s both pool master and pool %s, and before %s the operator puts such a node in neither",
				agree(set, "matches", "match"), group.ConflictingPools[0], release.FirstToPreferMasterPool)
		case nodes.MultiplePools:
			cause = fmt.Sprintf("%s the custom pools %s, and the operator puts a node that matches several in none",
				agree(set, "matches", "match"), text.List(group.ConflictingPools, len(group.ConflictingPools)))
		case nodes.BadSelector:
			broken := brokenPools(in.Cluster)
			cause = fmt.Sprintf("%s in no pool, because the nodeSelector of pool %s is invalid (%s)",
				agree(set, "is", "are"), broken[0].Name, broken[0].SelectorError)
		default:
			cause = agree(set, "is", "are") + " in no MachineConfigPool"
		}
		leaves := "would leave"
		if in.isLeftBehind(group) {
			leaves = "has left"
		}
		findings = append(findings, Finding{
			Certain: in.IsMinor() || in.isLeftBehind(group),
			Message: fmt.Sprintf("%s %s; the update to %s %s %s behind.", set.Describe(""), cause, in.Target, leaves, agree(set, "it", "them")),
			Fix:     joinPool(in, set),
			Nodes:   set,
			public:  text.Count(set.Count(), "node") + agree(set, " is", " are") + " in no MachineConfigPool.",
		})
	}
	return findings
}

// splitByPlace divides nodes into sets that are in the same pool, or in none for a reason with the same fix.
func splitByPlace(set nodes.Set, byOS bool) []nodes.Set {
	type place struct {
		placement nodes.Placement
		pool      string
		rivals    string
		remedy    nodes.Remedy
		os        nodes.OS
	}
	var sets []nodes.Set
	index := map[place]int{}
	for _, g := range set {
		key := place{placement: g.Placement, pool: g.Pool, rivals: strings.Join(g.ConflictingPools, " "), remedy: g.Remedy}
		if byOS {
			key.os = g.OS
		}
		i, found := index[key]
		if !found {
			i = len(sets)
			index[key] = i
			sets = append(sets, nil)
		}
		sets[i] = append(sets[i], g)
	}
	return sets
}

// joinPool says how to give a pool to stranded nodes that are all in the same place.
func joinPool(in Input, set nodes.Set) Fix {
	group := set[0]
	remedy := group.Remedy
	them := agree(set, "it", "them")
	var instruction string
	switch {
	case group.Placement == nodes.BadSelector:
		broken := brokenPools(in.Cluster)
		var fix Fix
		for _, pool := range broken[:min(len(broken), text.Listed)] {
			fix = append(fix, onPool("correct spec.nodeSelector of pool "+pool.Name+". Nodes that it then selects may reboot", "edit", pool.Name))
		}
		return fix
	case remedy.Lost:
		return Fix{{Text: fmt.Sprintf("%s the config of pool %s, which was not found. Create it again: any other pool would replace that config, and reboot %s. To see the pools:",
			agree(set, "it runs", "they run"), remedy.Pool, them), Command: "oc get machineconfigpools"}}
	case remedy.Labels == "" && len(group.ConflictingPools) == 0:
		return Fix{{
			Text:    fmt.Sprintf("create a pool that selects %s, or label %[1]s for one of these. Either may reboot %[1]s:", them),
			Command: "oc get machineconfigpools",
		}}
	case remedy.Labels == "":
		other := group.ConflictingPools[slices.IndexFunc(group.ConflictingPools, func(rival string) bool { return rival != remedy.Pool })]
		return Fix{onPool(fmt.Sprintf("change the node labels or the pools' selectors until only one pool, such as %s, matches. That may reboot %s. To edit another",
			remedy.Pool, them), "edit", other)}
	case remedy.RunsItsConfig:
		instruction = fmt.Sprintf("put %s back in pool %s, whose config %s. The pool will reboot %[1]s for any change missed", them, remedy.Pool, agree(set, "it runs", "they run"))
	case len(group.ConflictingPools) > 0:
		instruction = fmt.Sprintf("choose one of the pools and remove the other roles. To choose %s, which will update and reboot %s", remedy.Pool, them)
	default:
		instruction = fmt.Sprintf("create a pool that selects %s, or add %[1]s to pool %s, which will update and reboot %[1]s", them, remedy.Pool)
	}
	if in.Cluster.Pool(remedy.Pool).Paused {
		instruction += " once it is unpaused"
	}
	arguments := strings.Fields(remedy.Labels)
	if len(group.ConflictingPools) == 0 {
		arguments = slices.Insert(arguments, 0, "--overwrite")
	}
	return Fix{onNodes(instruction, set, "oc label node", arguments...)}
}

func brokenPools(snapshot *cluster.Snapshot) []nodes.Pool {
	return slices.DeleteFunc(slices.Clone(snapshot.Pools), func(p nodes.Pool) bool { return p.SelectorError == "" })
}
