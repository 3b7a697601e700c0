package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule rhel-workers finds compute nodes that run package-based RHEL. A MachineConfigPool updates the configuration
// of these nodes but not their kubelet, and still reports Updated. OpenShift 4.19 and later do not support these nodes.
//
// Fields read:
//   - Node: status.nodeInfo.osImage and status.nodeInfo.kubeletVersion
var rhelWorkers = Rule{
	Name:    "rhel-workers",
	Exempts: Nodes,
	phases:  update.Requested | update.InProgress | update.LaterHop,
	needs:   kinds{nodes.NodeKind.Resource},
	find:    findRHELWorkers,
}

// These are the reasons of rhel-workers.
const (
	RHELNotSupported      Reason = "RHELNotSupported"
	RHELNeedsManualUpdate Reason = "RHELNeedsManualUpdate"
)

func findRHELWorkers(in Input) []Finding {
	set := in.nodes.Where(func(g *nodes.Group) bool { return g.OS == nodes.RHEL })
	switch {
	case len(set) == 0:
		return nil
	case in.Phase == update.InProgress:
		return findRHELNotUpdated(in, set)
	case in.Target.Minor().Before(release.FirstWithoutRHELWorkers):
		return []Finding{{
			Reason:  RHELNeedsManualUpdate,
			Nodes:   set,
			Message: fmt.Sprintf("The update to %s will not update the kubelet on %s, because %s package-based RHEL.", in.Target, set.Describe(""), agree(set, "the node runs", "the nodes run")),
			Fix: Fix{{Text: fmt.Sprintf("After the update, run the RHEL compute upgrade playbook, which reboots each RHEL node. Move to RHCOS nodes before %s.",
				release.FirstWithoutRHELWorkers)}},
		}}
	default:
		return []Finding{{
			Reason:  RHELNotSupported,
			Certain: true,
			Nodes:   set,
			Message: fmt.Sprintf("OpenShift %s does not support package-based RHEL, which runs on %s. Support was removed in %s.",
				in.Target, set.Describe(""), release.FirstWithoutRHELWorkers),
			Fix: Fix{{Text: "Add RHCOS nodes. Then drain and delete the RHEL nodes."}},
		}}
	}
}

// findRHELNotUpdated finds the RHEL nodes with an old kubelet. They block the update when the rest of the update has completed.
func findRHELNotUpdated(in Input, rhel nodes.Set) []Finding {
	set := rhel.Where(func(g *nodes.Group) bool { return g.Placement == nodes.Pooled && in.HasOldKubelet(g) })
	if len(set) == 0 {
		return nil
	}
	leftBehind := set.Where(in.isLeftBehind)
	if len(leftBehind) > 0 {
		set = leftBehind
	}
	return []Finding{{
		Reason:         RHELNeedsManualUpdate,
		Certain:        len(leftBehind) > 0,
		BlocksProgress: len(leftBehind) > 0,
		Nodes:          set,
		Message: fmt.Sprintf("The kubelet is still %s on %s. The update to %s does not update the kubelet on package-based RHEL.",
			kubeletVersions(set), set.Describe(""), in.Target),
		Fix: Fix{{Text: "If the control plane has finished updating, run the RHEL compute upgrade playbook, which reboots each RHEL node. Or replace each RHEL node with an RHCOS node."}},
	}}
}
