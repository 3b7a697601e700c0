package drain

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/nodes"
)

// Cause is why an eviction would be refused.
type Cause int

// The causes.
const (
	Overlap       Cause = iota // pods are under several budgets
	NoSlack                    // a budget would allow no eviction even if all its pods were healthy
	Uncountable                // the disruption controller cannot count a budget's pods
	AtLimit                    // unhealthy pods keep a budget at zero
	PodsUnread                 // a budget seems to have no slack, but its pods could not be read
	NoStandby                  // a database's primary has no instance to switch over to
	CannotMigrate              // a virtual machine must live-migrate and cannot
)

// Doubts are the reasons why an obstacle may yet give way.
const (
	doubtEnds     = "the pods may end by themselves"
	doubtOperator = "an operator owns the workload and may step in"
	doubtReleased = "an operator may release its own budget"
)

// Obstacle is something that a drain would not get past.
type Obstacle struct {
	Cause Cause
	// Budgets has several for an Overlap, and none if Machine is set.
	Budgets []*Budget
	Machine *Machine
	// Workload describes the pods: those that the budgets share in an Overlap, and otherwise all that the budget selects.
	Workload
	// Doubt may say what could clear the obstacle on the nodes that are not Certain.
	Doubt string

	// Nodes are those whose drain would stop, in any pool, paused or not. They are not known for PodsUnread.
	Nodes nodes.Set
	// Certain are those of them on which nothing will ever clear it.
	Certain nodes.Set

	// heldOn and heldForGoodOn are the names that Nodes and Certain are worked out from.
	heldOn        []string
	heldForGoodOn []string
}

// holdForGood notes a pod that nothing will free.
func (o *Obstacle) holdForGood(node string) {
	o.heldOn = append(o.heldOn, node)
	o.heldForGoodOn = append(o.heldForGoodOn, node)
}

// holdForNow notes a pod that may yet be freed. The doubt says how, or is empty.
func (o *Obstacle) holdForNow(node, doubt string) {
	o.heldOn = append(o.heldOn, node)
	o.Doubt = doubt
}

func (o *Obstacle) sortNames() {
	o.heldOn = sortedOnce(o.heldOn)
	o.heldForGoodOn = sortedOnce(o.heldForGoodOn)
}

func sortedOnce(names []string) []string {
	slices.Sort(names)
	return slices.Clone(slices.Compact(names)) // The copy lets go of the room that the repeats took.
}

// onNodes returns those of the obstacles that stand on a node that a pool drains, with their nodes filled in.
func onNodes(obstacles []Obstacle, layout *nodes.Layout) []Obstacle {
	var located []Obstacle
	for _, o := range obstacles {
		o.Nodes = layout.Named(o.heldOn).Where(mayBeDrained)
		o.Certain = layout.Named(o.heldForGoodOn).Where(func(g *nodes.Group) bool { return g.Placement == nodes.Pooled })
		if len(o.Nodes) > 0 || o.Cause == PodsUnread {
			located = append(located, o)
		}
	}
	return located
}

func mayBeDrained(g *nodes.Group) bool {
	return g.Placement == nodes.Pooled || g.Placement == nodes.Undetermined
}

// Workload sums up some pods.
type Workload struct {
	// Pods is how many there should be.
	Pods int
	// Unready and Ownerless count only pods that exist.
	Unready   int
	Ownerless int
	// Controllers are the first distinct owners of the pods that have one.
	Controllers []Owner
	// Unscalable is set if some pod's controller has no number of replicas that a budget could count by.
	Unscalable bool
}

// maxControllers is enough to tell one controller from several.
const maxControllers = 2

func workloadOf(pods []*Pod, capacity int) Workload {
	w := Workload{Pods: capacity}
	for _, pod := range pods {
		if !pod.isLive() {
			continue
		}
		if !pod.ready {
			w.Unready++
		}
		controller := pod.controller()
		if controller == (Owner{}) {
			w.Ownerless++
			continue
		}
		if !controller.HasScale() {
			w.Unscalable = true
		}
		if len(w.Controllers) < maxControllers && !slices.Contains(w.Controllers, controller) {
			w.Controllers = append(w.Controllers, controller)
		}
	}
	return w
}
