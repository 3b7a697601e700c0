package drain

import (
	"maps"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// Cause is why an eviction would be refused.
type Cause int

// The causes.
const (
	Overlap              Cause = iota // pods are under several budgets
	NoDisruptionsAllowed              // a budget would allow no eviction even if all its pods were healthy
	Uncountable                       // the disruption controller cannot count a budget's pods
	AtLimit                           // unhealthy pods keep a budget at zero
	PodsUnread                        // a budget seems to have no slack, but its pods could not be read
	NoStandby                         // a database's primary has no instance to switch over to
	CannotMigrate                     // a virtual machine must live-migrate and cannot
	NoOtherNode                       // no other node would take a virtual machine, or enough of a budget's pods
	NotYetReleased                    // a product should free the pod or the virtual machine when its node is drained
)

// Certainty is a reason why a pod that is held may yet be freed.
type Certainty int

// The doubts, from the least hopeful to the most.
const (
	Certain            Certainty = iota // nothing will free it
	Unproven                            // it is not known that the cause will last
	OperatorMayRelease                  // an unknown operator owns the budget or the pod
	OverlapMayEnd                       // an operator may remove one of the budgets
	MayEnd                              // the pod, or the need for the budget, may come to an end
	ShouldBeReleased                    // its product frees it
)

// Obstacle is something that a drain would not get past.
type Obstacle struct {
	Cause Cause
	// PDBs has several for an Overlap, and none if Machine is set.
	PDBs []*PDB
	VM   *VM
	// Workload describes the pods: those that the budgets share in an Overlap, and otherwise all that the budget selects.
	Workload
	// Certainty and Product are those of the pod that is least likely to be freed. Product is nil if none is known.
	Certainty Certainty
	Product   *Product

	// Nodes are those whose drain would stop, in any pool, paused or not. They are not known for PodsUnread.
	Nodes nodes.Set
	// CertainNodes are those of them on which nothing will ever clear it.
	CertainNodes nodes.Set

	// doubtOn has the least hopeful doubt about the pods of each node. Nodes and Certain are worked out from it.
	doubtOn map[string]Certainty
}

// hold notes a pod that the obstacle keeps on a node.
func (o *Obstacle) hold(node string, doubt Certainty, product *Product) {
	isFirst := o.doubtOn == nil
	if isFirst {
		o.doubtOn = map[string]Certainty{}
	}
	if isFirst || doubt < o.Certainty {
		o.Certainty = doubt
		o.Product = product
	}
	if before, found := o.doubtOn[node]; !found || doubt < before {
		o.doubtOn[node] = doubt
	}
}

// CertaintyOn reports whether the obstacle holds a pod on a node, and what may yet free it.
func (o *Obstacle) CertaintyOn(node string) (doubt Certainty, holds bool) {
	doubt, holds = o.doubtOn[node]
	return doubt, holds
}

// locate fills in the obstacle's nodes, and reports whether it may stand on one that a pool drains.
func (o *Obstacle) locate(layout *nodes.Index) bool {
	names := slices.Sorted(maps.Keys(o.doubtOn))
	held := where(names, func(name string) bool { return o.doubtOn[name] != ShouldBeReleased })
	heldForGood := where(names, func(name string) bool { return o.doubtOn[name] == Certain })
	o.Nodes = layout.Named(held).Where((*nodes.Group).MayBeDrained)
	o.CertainNodes = layout.Named(heldForGood).Where(func(g *nodes.Group) bool { return g.Placement == nodes.Pooled })
	return len(o.Nodes) > 0 || o.Cause == PodsUnread
}
