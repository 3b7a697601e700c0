package rules

import (
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// notAwaitedIfExemptFrom lists the rules for which an exemption means that a node is not expected to update.
// The names are literals, because the rules use this list, and a reference to them would be an initialization cycle.
var notAwaitedIfExemptFrom = []string{"kubelet-skew", "unpooled-nodes", "stalled-pool", "rhel-workers"}

// Awaited returns the nodes that must be updated before an update is complete.
// It leaves out the nodes that are exempt, and the nodes that are still joining a pool.
func Awaited(set nodes.Set) nodes.Set {
	for _, rule := range notAwaitedIfExemptFrom {
		set = set.NotExemptFrom(rule)
	}
	return set.Where(func(g *nodes.Group) bool { return !g.Joining || g.Unpooled() })
}

func (in Input) hasUpdated(g *nodes.Group) bool { return in.HasUpdated(in.Cluster.Index, g) }

// isLeftBehind reports whether the cluster has completed its update without updating a group of awaited nodes.
func (in Input) isLeftBehind(g *nodes.Group) bool {
	return in.Phase == update.InProgress && in.LeavesBehind(in.Cluster.Index, g) && len(Awaited(nodes.Set{g})) > 0
}

// isControlPlaneUpdated reports whether the cluster has completed its own part of the update in progress.
// Only the pools that are still updating can stall after that.
func (in Input) isControlPlaneUpdated() bool {
	return in.Phase == update.InProgress && !in.IsUnfinished()
}
