package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// settlingPeriod is how long a budget may be at zero while its workload starts or rolls out.
const settlingPeriod = 10 * time.Minute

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
	// Nodes are those whose drain would stop, in any pool, paused or not. They are not known for PodsUnread.
	Nodes Nodes
	// Certain are those of them on which nothing will ever clear it. If there are none, Doubt may say what could.
	Certain Nodes
	Doubt   string
	// Workload describes the pods: those that the budgets share in an Overlap, and otherwise all that the budget selects.
	Workload
}

// Workload sums up some pods.
type Workload struct {
	// Pods is how many there should be. Unready and Ownerless count only pods that exist.
	Pods, Unready, Ownerless int
	// Controllers are the distinct owners of the pods that have one.
	Controllers []Owner
}

// Obstacles returns what would stop the drain of any node that a pool updates.
func (s *Snapshot) Obstacles() []Obstacle { return s.obstacles }

// drainSurvey finds the obstacles to drains, by the steps of the API server's eviction endpoint.
type drainSurvey struct {
	*Snapshot
	now     time.Time
	groupOf map[string]*Group
	// mayLackPods is set if a budget may select more pods than were read.
	mayLackPods bool
	// dueInDump has the namespaces whose pods a dump should hold. A dump can lack them without saying so.
	dueInDump map[string]bool
}

func (s *Snapshot) surveyDrains(objects Objects, now time.Time) {
	if s.hasSingleControlPlaneNode() { // Such a cluster drains no node, not even an added worker.
		for _, kind := range []*Resource{BudgetKind.Resource, PodKind.Resource, MachineKind.Resource} {
			s.listings[kind] = Listing{}
		}
		return
	}
	d := drainSurvey{s, now, map[string]*Group{}, objects.MayBePartial || s.Coverage(PodKind.Resource).Extent != Whole, map[string]bool{}}
	if objects.MayBePartial {
		for scope := range suspectPods(objects) {
			d.dueInDump[scope.Namespace] = true
		}
	}
	for _, group := range s.Nodes {
		if group.Placement == Pooled || group.Placement == Undetermined {
			for _, name := range group.names {
				d.groupOf[name] = group
			}
		}
	}
	pods := map[string][]*Pod{}
	for _, pod := range PodKind.In(s) {
		pods[pod.namespace] = append(pods[pod.namespace], pod)
	}
	budgets := byNamespace(BudgetKind.In(s))
	for _, namespace := range slices.Sorted(maps.Keys(budgets)) {
		d.surveyNamespace(budgets[namespace], pods[namespace])
	}
	d.surveyMachines(objects)
}

func (d drainSurvey) surveyNamespace(budgets []*Budget, pods []*Pod) {
	selected := map[*Budget][]*Pod{}
	type overlap struct {
		budgets []*Budget
		pods    []*Pod
	}
	overlaps := map[string]overlap{}
	selectors := make([]Selector, len(budgets))
	for i, b := range budgets {
		selectors[i] = Selector{b.requirements()}
	}
	index := indexSelectors(selectors)
	for _, pod := range pods {
		var over []*Budget
		var names []string
		for _, i := range index.candidates(pod.labels) {
			if b := budgets[i]; b.selector.Matches(pod.labels) {
				over, names, selected[b] = append(over, b), append(names, b.Name), append(selected[b], pod)
			}
		}
		if key := strings.Join(names, " "); len(over) > 1 && d.exposes(pod) {
			overlaps[key] = overlap{over, append(overlaps[key].pods, pod)}
		}
	}
	for _, b := range budgets {
		if d.dueInDump[b.Namespace] && len(selected[b]) < b.Healthy {
			d.markIncomplete(PodKind.Resource, Partial, fmt.Sprintf("disruption budget %s counts pods that the files lack", b))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(overlaps)) {
		o := overlaps[key]
		lasting := count(o.budgets, func(b *Budget) bool { return !b.selfReleasing })
		d.add(Obstacle{Cause: Overlap, Budgets: o.budgets, Workload: workloadOf(o.pods, len(o.pods))}, o.pods, func(pod *Pod) (bool, string) {
			if lasting < 2 {
				return false, doubtReleased
			}
			return !pod.endsByItself, doubtEnds
		})
	}
	for _, b := range budgets {
		switch {
		case !b.mayHoldPods():
		case b.Database != "":
			d.surveyPrimary(b, selected[b], pods)
		case !b.selfReleasing:
			d.surveyBudget(b, selected[b])
		}
	}
}

// surveyBudget classifies a budget that is at zero.
func (d drainSurvey) surveyBudget(b *Budget, pods []*Pod) {
	capacity := b.capacity(pods)
	o := Obstacle{Cause: AtLimit, Budgets: []*Budget{b}, Workload: workloadOf(pods, capacity)}
	held := slices.DeleteFunc(slices.Clone(pods), func(pod *Pod) bool { return !d.exposes(pod) || !b.holds(pod) })
	if b.SyncFailure != "" || b.expected == 0 {
		o.Cause = Uncountable
	} else if b.desired >= capacity {
		o.Cause = NoSlack
	}
	if d.mayLackPods && len(pods) < b.Healthy && len(held) == 0 && b.SyncFailure == "" && b.desired >= capacity {
		o.Cause = PodsUnread
		d.obstacles = append(d.obstacles, o)
	}

	// A workload that is starting or restarting has no slack either, and a sync can fail for a moment.
	restarting := slices.ContainsFunc(pods, func(pod *Pod) bool { return pod.terminating })
	evident := o.Cause != AtLimit && b.SyncFailure == "" && o.Unready == 0 && b.Healthy >= capacity && !restarting
	if len(held) == 0 || !evident && !d.hasPassed(b.zeroSince.Add(settlingPeriod), d.now) {
		return
	}
	d.add(o, held, func(pod *Pod) (bool, string) {
		switch {
		case o.Cause == AtLimit, !evident && b.zeroSince.IsZero():
			return false, ""
		case pod.endsByItself:
			return false, doubtEnds
		default:
			return !b.Operator.IsCustom() && !pod.controller.IsCustom(), doubtOperator
		}
	})
}

// surveyPrimary looks for the instance that CloudNativePG would switch over to when the primary's node is cordoned.
func (d drainSurvey) surveyPrimary(b *Budget, primaries, neighbours []*Pod) {
	held := slices.DeleteFunc(slices.Clone(primaries), func(pod *Pod) bool { return !d.exposes(pod) })
	replicas := slices.DeleteFunc(slices.Clone(neighbours), func(pod *Pod) bool { return !pod.isReplica(b.Database) })
	if len(held) == 0 || slices.ContainsFunc(replicas, func(pod *Pod) bool { return pod.ready && pod.node != held[0].node }) {
		return
	}
	alone := len(replicas) == 0 && d.Coverage(PodKind.Resource).Extent == Whole
	d.add(Obstacle{Cause: NoStandby, Budgets: []*Budget{b}, Workload: Workload{Pods: 1 + len(replicas)}}, held, func(*Pod) (bool, string) { return alone, "" })
}

func (d drainSurvey) surveyMachines(objects Objects) {
	for _, machine := range MachineKind.In(d.Snapshot) {
		if machine != nil && d.groupOf[machine.node] != nil {
			d.add(Obstacle{Cause: CannotMigrate, Machine: machine}, []*Pod{{node: machine.node}}, func(*Pod) (bool, string) { return true, "" })
		}
	}
	_, read := d.listings[MachineKind.Resource]
	if !read && slices.ContainsFunc(objects.Nodes, func(n Node) bool { return n.labels[virtualizationLabel] != "" }) {
		d.markIncomplete(MachineKind.Resource, Missing, "the nodes can run virtual machines, but the files hold no VirtualMachineInstances")
	}
}

// exposes reports whether a pool would drain the pod's node, and the pod's eviction would then meet its budgets.
func (d drainSurvey) exposes(pod *Pod) bool { return pod.meetsBudgets() && d.groupOf[pod.node] != nil }

// add records an obstacle on the nodes of the held pods. Judge tells whether a pod is held for good, or else what may free it.
func (d drainSurvey) add(o Obstacle, held []*Pod, judge func(*Pod) (forGood bool, doubt string)) {
	var all, certain []string
	for _, pod := range held {
		all = append(all, pod.node)
		if forGood, doubt := judge(pod); !forGood {
			o.Doubt = doubt
		} else if d.groupOf[pod.node].Placement == Pooled {
			certain = append(certain, pod.node)
		}
	}
	o.Nodes, o.Certain = d.nodesNamed(all), d.nodesNamed(certain)
	d.obstacles = append(d.obstacles, o)
}

// nodesNamed returns copies of the nodes' groups that hold only those nodes.
func (d drainSurvey) nodesNamed(names []string) Nodes {
	slices.Sort(names)
	var nodes Nodes
	parts := map[*Group]*Group{}
	for _, name := range slices.Compact(names) {
		whole := d.groupOf[name]
		if parts[whole] == nil {
			part := *whole
			part.count, part.names = 0, nil
			parts[whole], nodes = &part, append(nodes, &part)
		}
		parts[whole].count, parts[whole].names = parts[whole].count+1, append(parts[whole].names, name)
	}
	return nodes
}

func workloadOf(pods []*Pod, capacity int) Workload {
	w, seen := Workload{Pods: capacity}, map[Owner]bool{}
	for _, pod := range pods {
		if !pod.isLive() {
			continue
		}
		if !pod.ready {
			w.Unready++
		}
		if pod.controller == (Owner{}) {
			w.Ownerless++
		} else if !seen[pod.controller] {
			w.Controllers, seen[pod.controller] = append(w.Controllers, pod.controller), true
		}
	}
	return w
}
