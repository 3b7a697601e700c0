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

// UnpooledNodes is the rule unpooled-nodes. It finds nodes that the Machine Config Operator puts in no MachineConfigPool.
// These nodes are never updated, and every pool still reports Updated. Windows nodes do not need a pool.
//
// Up to 4.13, a control-plane node that one custom pool selects is also in no pool. The nodes block the update in
// progress once the history is Completed, if their kubelet is older than that of the control plane.
//
// Fields read:
//   - Node: metadata.labels, status.nodeInfo, and the annotation currentConfig
//   - MachineConfigPool: spec.nodeSelector and spec.paused
var UnpooledNodes = Rule{
	Name:    "unpooled-nodes",
	Exempts: Nodes,
	phases:  update.Requested | update.InProgress,
	needs:   nodes.Kinds,
	find:    findUnpooledNodes,
}

// These are the reasons of unpooled-nodes.
const (
	NoMatchingPool        Reason = "NoMatchingPool"
	MultipleMatchingPools Reason = "MultipleMatchingPools"
	InvalidNodeSelector   Reason = "InvalidNodeSelector"
)

func findUnpooledNodes(in Input) []Finding {
	unpooled := in.nodes.Where(func(g *nodes.Group) bool {
		isMasterInCustomPool := len(g.ConflictingPools) > 0 && in.Target.Minor().Before(release.FirstToPreferMasterPool)
		return g.Unpooled() || isMasterInCustomPool
	})
	// Only the nodes that a completed update has left behind block that update, so they get findings of their own.
	leftBehind := unpooled.Where(in.isLeftBehind)
	others := unpooled.Where(func(g *nodes.Group) bool { return !in.isLeftBehind(g) })
	var findings []Finding
	for _, set := range slices.Concat(splitByPlacement(leftBehind, false), splitByPlacement(others, false)) {
		findings = append(findings, Finding{
			Reason:         unpooledReason(set[0]),
			Certain:        true,
			BlocksProgress: in.isLeftBehind(set[0]),
			Nodes:          set,
			Message:        describeUnpooled(in, set),
			Fix:            fixUnpooledNodes(in, set),
			public:         "The cluster has " + text.Count(set.Count(), "node") + " in no MachineConfigPool.",
		})
	}
	return findings
}

func unpooledReason(group *nodes.Group) Reason {
	switch group.Placement {
	case nodes.Pooled, nodes.MultiplePools:
		return MultipleMatchingPools
	case nodes.BadSelector:
		return InvalidNodeSelector
	default:
		return NoMatchingPool
	}
}

func describeUnpooled(in Input, set nodes.Set) string {
	group := set[0]
	subject := fmt.Sprintf("The update to %s will not", in.Target)
	switch {
	case in.isLeftBehind(group):
		subject = fmt.Sprintf("The update to %s did not", in.Target)
	case in.isControlPlaneUpdated(): // The nodes may have left their pool after they got the release.
		subject = "The cluster does not"
	}
	subject += " update " + set.Describe("")
	message := subject + ", because " + agree(set, "it is", "they are") + " in no MachineConfigPool."
	matches := subject + ", because " + agree(set, "it matches", "they match")
	switch group.Placement {
	case nodes.Pooled:
		return fmt.Sprintf("%s both MachineConfigPool master and the custom pool %s. Before %s, the Machine Config Operator ignores a control-plane node that matches a custom pool.",
			matches, group.ConflictingPools[0], release.FirstToPreferMasterPool)
	case nodes.MultiplePools:
		return fmt.Sprintf("%s the custom MachineConfigPools %s. The Machine Config Operator ignores a node that matches more than one custom pool.",
			matches, text.List(group.ConflictingPools, len(group.ConflictingPools)))
	case nodes.BadSelector:
		pool := poolsWithInvalidSelector(in.Cluster)[0]
		return fmt.Sprintf("%s The Machine Config Operator cannot assign nodes to any pool, because the nodeSelector of pool %s is invalid: %s", message, pool.Name, sentence(pool.SelectorError))
	default:
		return message
	}
}

// splitByPlacement divides nodes into sets that need the same fix. The nodes of a set are in the same pool, or in no pool for the same cause.
func splitByPlacement(set nodes.Set, byOS bool) []nodes.Set {
	type location struct {
		placement nodes.Placement
		pool      string
		conflicts string
		remedy    nodes.Remedy
		os        nodes.OS
	}
	var sets []nodes.Set
	index := map[location]int{}
	for _, g := range set {
		key := location{placement: g.Placement, pool: g.Pool, conflicts: strings.Join(g.ConflictingPools, " "), remedy: g.Remedy}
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

// fixUnpooledNodes says how to put one set from splitByPlacement into a pool.
func fixUnpooledNodes(in Input, set nodes.Set) Fix {
	group := set[0]
	remedy := group.Remedy
	theNodes := agree(set, "the node", "the nodes")
	var instruction string
	switch {
	case group.Placement == nodes.BadSelector:
		invalid := poolsWithInvalidSelector(in.Cluster)
		var fix Fix
		for _, pool := range invalid[:min(len(invalid), text.Listed)] {
			fix = append(fix, onPool("Correct spec.nodeSelector of pool "+pool.Name+". The nodes that the pool then selects may reboot", "edit", pool.Name))
		}
		return fix
	case remedy.Lost:
		return Fix{{
			Text: fmt.Sprintf("%s the config of pool %s, which was not found. Create that pool again. Any other pool would replace the config and reboot %s. List the pools:",
				agree(set, "The node runs", "The nodes run"), remedy.Pool, theNodes),
			Command: "oc get machineconfigpools",
		}}
	case remedy.Labels == "" && len(group.ConflictingPools) == 0:
		return Fix{{
			Text:    fmt.Sprintf("Create a pool that selects %s, or label %[1]s for an existing pool. Either change may reboot %[1]s. List the pools:", theNodes),
			Command: "oc get machineconfigpools",
		}}
	case remedy.Labels == "":
		other := group.ConflictingPools[slices.IndexFunc(group.ConflictingPools, func(name string) bool { return name != remedy.Pool })]
		return Fix{onPool(fmt.Sprintf("Change the node labels or the pools' selectors so that only one pool matches. The change may reboot %s. To keep %[1]s in pool %s, change the nodeSelector of pool %s",
			theNodes, remedy.Pool, other), "edit", other)}
	case remedy.RunsItsConfig && len(group.ConflictingPools) > 0:
		instruction = fmt.Sprintf("Remove the other role labels, so that only pool %s selects %s. %s already %s the config of that pool. The pool will reboot %[2]s to apply any missed change",
			remedy.Pool, theNodes, agree(set, "The node", "The nodes"), agree(set, "runs", "run"))
	case remedy.RunsItsConfig:
		instruction = fmt.Sprintf("Put %s back in pool %s, whose config %s. The pool will reboot %[1]s to apply any missed change", theNodes, remedy.Pool, agree(set, "it runs", "they run"))
	case len(group.ConflictingPools) > 0:
		instruction = fmt.Sprintf("Choose one pool and remove the other role labels. This command chooses pool %s, which will update and reboot %s", remedy.Pool, theNodes)
	case group.ControlPlane: // OpenShift does not support a custom pool for control-plane nodes.
		instruction = fmt.Sprintf("Add %s to pool %s, which will update and reboot %s", theNodes, remedy.Pool, agree(set, "it", "them"))
	default:
		instruction = fmt.Sprintf("Create a pool that selects %s. Or add %[1]s to pool %s, which will update and reboot %s", theNodes, remedy.Pool, agree(set, "it", "them"))
	}
	if in.Cluster.Pool(remedy.Pool).Paused {
		instruction += " when the pool is unpaused"
	}
	arguments := strings.Fields(remedy.Labels)
	if len(group.ConflictingPools) == 0 {
		arguments = slices.Insert(arguments, 0, "--overwrite")
	}
	return Fix{onNodes(instruction, set, "oc label node", arguments...)}
}

func poolsWithInvalidSelector(snapshot *cluster.Snapshot) []nodes.Pool {
	return slices.DeleteFunc(slices.Clone(snapshot.Pools), func(p nodes.Pool) bool { return p.SelectorError == "" })
}
