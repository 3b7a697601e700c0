package rules

import (
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// notAwaitedIfExemptFrom are the rules whose exemption says that a node is not expected to update.
// The names are spelt out, since referring to the rules, which use this list, would be an initialization cycle.
var notAwaitedIfExemptFrom = []string{"kubelet-skew", "unpooled-nodes", "stalled-pool", "rhel-workers"}

// Awaited returns those of the nodes that an update is not complete without: all but the exempt, and those that are joining a pool.
func Awaited(set nodes.Set) nodes.Set {
	for _, rule := range notAwaitedIfExemptFrom {
		set = set.NotExemptFrom(rule)
	}
	return set.Where(func(g *nodes.Group) bool { return !g.Joining || g.Unpooled() })
}

// isLeftBehind reports whether the update under way has completed without some nodes that it should have updated.
func (in Input) isLeftBehind(g *nodes.Group) bool {
	return in.Phase == update.InProgress && in.LeavesBehind(g) && len(Awaited(nodes.Set{g})) > 0
}
