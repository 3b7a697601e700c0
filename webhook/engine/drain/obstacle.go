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
	Overlap        Cause = iota // pods are under several budgets
	NoSlack                     // a budget would allow no eviction even if all its pods were healthy
	Uncountable                 // the disruption controller cannot count a budget's pods
	AtLimit                     // unhealthy pods keep a budget at zero
	PodsUnread                  // a budget seems to have no slack, but its pods could not be read
	NoStandby                   // a database's primary has no instance to switch over to
	CannotMigrate               // a virtual machine must live-migrate and cannot
	NowhereToGo                 // no other node would take a virtual machine, or enough of a budget's pods
	NotYetReleased              // a product should free the pod or the virtual machine when its node is drained
)

// Doubt is a reason why a pod that is held may yet be freed.
type Doubt int

// The doubts, from the least hopeful to the most.
const (
	NoDoubt           Doubt = iota // nothing will free it
	Unproven                       // it is not known that the cause will last
	OperatorMayStepIn              // an unknown operator owns the budget or the pod
	OverlapMayEnd                  // an operator may remove one of the budgets
	MayEnd                         // the pod, or the need for the budget, may come to an end
	ShouldBeReleased               // its product frees it
)

// Obstacle is something that a drain would not get past.
type Obstacle struct {
	Cause Cause
	// Budgets has several for an Overlap, and none if Machine is set.
	Budgets []*Budget
	Machine *Machine
	// Workload describes the pods: those that the budgets share in an Overlap, and otherwise all that the budget selects.
	Workload
	// Doubt and Product are those of the pod that is least likely to be freed. Product is nil if none is known.
	Doubt   Doubt
	Product *Product

	// Nodes are those whose drain would stop, in any pool, paused or not. They are not known for PodsUnread.
	Nodes nodes.Set
	// Certain are those of them on which nothing will ever clear it.
	Certain nodes.Set

	// doubtOn has the least hopeful doubt about the pods of each node. Nodes and Certain are worked out from it.
	doubtOn map[string]Doubt
}

// hold notes a pod that the obstacle keeps on a node.
func (o *Obstacle) hold(node string, doubt Doubt, product *Product) {
	isFirst := o.doubtOn == nil
	if isFirst {
		o.doubtOn = map[string]Doubt{}
	}
	if isFirst || doubt < o.Doubt {
		o.Doubt = doubt
		o.Product = product
	}
	if before, found := o.doubtOn[node]; !found || doubt < before {
		o.doubtOn[node] = doubt
	}
}

// DoubtOn reports whether the obstacle holds a pod on a node, and what may yet free it.
func (o *Obstacle) DoubtOn(node string) (doubt Doubt, holds bool) {
	doubt, holds = o.doubtOn[node]
	return doubt, holds
}

// locate fills in the obstacle's nodes, and reports whether it may stand on one that a pool drains.
func (o *Obstacle) locate(layout *nodes.Layout) bool {
	names := slices.Sorted(maps.Keys(o.doubtOn))
	held := where(names, func(name string) bool { return o.doubtOn[name] != ShouldBeReleased })
	heldForGood := where(names, func(name string) bool { return o.doubtOn[name] == NoDoubt })
	o.Nodes = layout.Named(held).Where((*nodes.Group).MayBeDrained)
	o.Certain = layout.Named(heldForGood).Where(func(g *nodes.Group) bool { return g.Placement == nodes.Pooled })
	return len(o.Nodes) > 0 || o.Cause == PodsUnread
}
