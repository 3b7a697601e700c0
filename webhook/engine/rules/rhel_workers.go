package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// rhelWorkers finds package-based RHEL nodes. Their pool gives them configuration but no new kubelet,
// and still says Updated. From 4.19 they are not supported at all.
var rhelWorkers = Rule{
	Name:    "rhel-workers",
	Exempts: Nodes,
	phases:  update.Requested | update.InProgress | update.LaterHop,
	needs:   kinds{nodes.NodeKind.Resource},
	find:    findRHELWorkers,
}

func findRHELWorkers(in Input) []Finding {
	set := in.nodes.Where(func(g *nodes.Group) bool { return g.OS == nodes.RHEL })
	if in.Phase == update.InProgress {
		return findRHELLeftBehind(in, set)
	}
	if len(set) == 0 {
		return nil
	}
	subject := set.Describe("") + agree(set, " runs", " run") + " package-based RHEL"
	if in.Target.Minor().Before(release.FirstWithoutRHELWorkers) {
		return []Finding{{
			Message: fmt.Sprintf("%s, whose kubelet no pool will update to %s.", subject, in.Target),
			Fix: Fix{{Text: fmt.Sprintf("run the RHEL compute upgrade playbook after the update, and move to CoreOS nodes before %s.",
				release.FirstWithoutRHELWorkers)}},
			Nodes: set,
		}}
	}
	return []Finding{{
		Certain: in.IsMinor(),
		Message: fmt.Sprintf("%s, which %s does not support: it was removed in %s.", subject, in.Target, release.FirstWithoutRHELWorkers),
		Fix:     Fix{{Text: "add CoreOS nodes, then drain and delete the RHEL ones."}},
		Nodes:   set,
	}}
}

func findRHELLeftBehind(in Input, rhel nodes.Set) []Finding {
	set := rhel.Where(func(g *nodes.Group) bool { return g.Placement == nodes.Pooled && in.HasOldKubelet(g) })
	if len(set) == 0 {
		return nil
	}
	leftBehind := set.Where(in.isLeftBehind)
	if len(leftBehind) > 0 {
		set = leftBehind
	}
	return []Finding{{
		Certain: len(leftBehind) > 0,
		Message: fmt.Sprintf("%s %s on package-based RHEL, which no pool updates to %s.", set.Describe(""), runKubelets(set), in.Target),
		Fix:     Fix{{Text: "run the RHEL compute upgrade playbook there, or replace the nodes with CoreOS ones."}},
		Nodes:   set,
	}}
}
