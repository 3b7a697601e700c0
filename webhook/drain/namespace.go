package drain

import (
	"cmp"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
)

// settlingPeriod is how long a budget may be at zero while its workload starts or rolls out.
const settlingPeriod = 10 * time.Minute

// contents is all that the obstacles of one namespace follow from. While it stays the same, so do they.
type contents struct {
	budgets  *kind.Part
	pods     *kind.Part
	machines *kind.Part
	// podsUnread is set if the reader knows that it has not seen every pod.
	podsUnread bool
	// fromDump is set if pods can be missing without the reader's knowing.
	fromDump bool
}

// namespace is the obstacles of one namespace, found by the steps of the API server's eviction endpoint.
// It knows nodes only by name, so a change to a node leaves it true.
type namespace struct {
	contents
	obstacles []Obstacle
	// pastLimit is set if the budgets could not be judged.
	pastLimit error
	// lacksPodsOf is the first budget that counts pods that a dump does not hold.
	lacksPodsOf *Budget
	clock       calendar.Clock
}

func newNamespace(in contents, now time.Time) *namespace {
	n := &namespace{contents: in, clock: calendar.Clock{Now: now}}
	n.pastLimit = n.addBudgets()
	for _, machine := range MachineKind.InPart(in.machines) {
		if machine != nil {
			o := Obstacle{Cause: CannotMigrate, Machine: machine}
			o.holdForGood(machine.node)
			n.add(o)
		}
	}
	return n
}

func (n *namespace) add(o Obstacle) {
	o.sortNames()
	n.obstacles = append(n.obstacles, o)
}

// addBudgets adds nothing if the namespace is past a limit, and returns which.
func (n *namespace) addBudgets() error {
	if n.budgets.Len() > maxBudgets {
		return errTooManyBudgets
	}
	var budgets []*Budget
	for _, b := range BudgetKind.InPart(n.budgets) {
		if b.selectorTooLarge {
			return errLargeSelector(b)
		}
		if b.selector != nil {
			budgets = append(budgets, b)
		}
	}
	if len(budgets) == 0 {
		return nil
	}
	m, err := match(budgets, PodKind.InPart(n.pods))
	if err != nil {
		return err
	}

	for _, o := range m.overlaps() {
		n.addOverlap(o)
	}
	standbys := standbysOf(m.replicas)
	for _, b := range budgets {
		pods := m.podsOf[b]
		n.noteMissingPods(b, pods)
		switch {
		case !b.mayHoldPods():
		case b.Database != "":
			n.addPrimary(b, pods, standbys[b.Database])
		case !b.selfReleasing:
			n.addBudgetAtZero(b, pods)
		}
	}
	return nil
}

// noteMissingPods lets a dump be a few pods short of a budget that has slack, since its lists are not from one moment.
func (n *namespace) noteMissingPods(b *Budget, pods []*Pod) {
	if n.fromDump && len(pods) < b.Healthy && (b.atZero || len(pods) == 0) {
		n.lacksPodsOf = cmp.Or(n.lacksPodsOf, b)
	}
}

// addOverlap adds pods under several budgets, which the eviction endpoint refuses whatever the budgets allow.
func (n *namespace) addOverlap(shared *overlap) {
	o := Obstacle{Cause: Overlap, Budgets: shared.budgets, Workload: workloadOf(shared.pods, len(shared.pods))}
	lasting := count(shared.budgets, func(b *Budget) bool { return !b.selfReleasing })
	for _, pod := range shared.pods {
		switch {
		case lasting < 2:
			o.holdForNow(pod.node.Value(), doubtReleased)
		case pod.endsByItself():
			o.holdForNow(pod.node.Value(), doubtEnds)
		default:
			o.holdForGood(pod.node.Value())
		}
	}
	n.add(o)
}

// addBudgetAtZero adds a budget that allows no eviction, if it holds a pod and that is no passing state.
func (n *namespace) addBudgetAtZero(b *Budget, pods []*Pod) {
	capacity := b.capacity(pods)
	o := Obstacle{Cause: b.causeAt(capacity), Budgets: []*Budget{b}, Workload: workloadOf(pods, capacity)}
	held := where(pods, func(pod *Pod) bool { return pod.meetsBudgets() && b.holds(pod) })
	if len(held) == 0 {
		mayLackPods := (n.podsUnread || n.fromDump) && len(pods) < b.Healthy
		if mayLackPods && b.SyncFailure == "" && b.desired >= capacity {
			o.Cause = PodsUnread
			n.add(o)
		}
		return
	}

	// A workload that is starting or restarting has no slack either, and a sync can fail for a moment.
	// So the budget is given time to settle, unless all its pods are well and it is at zero all the same.
	restarting := slices.ContainsFunc(pods, func(pod *Pod) bool { return pod.terminating })
	allWell := o.Unready == 0 && b.Healthy >= capacity && !restarting
	skipsSettling := allWell && o.Cause != AtLimit && b.SyncFailure == ""
	if !skipsSettling && !n.clock.HasPassed(b.zeroSince.Add(settlingPeriod)) {
		return
	}
	ageUnknown := !skipsSettling && b.zeroSince.IsZero()
	for _, pod := range held {
		switch {
		case o.Cause == AtLimit, ageUnknown:
			o.holdForNow(pod.node.Value(), "")
		case pod.endsByItself():
			o.holdForNow(pod.node.Value(), doubtEnds)
		case b.Operator.IsCustom(), pod.controller().IsCustom():
			o.holdForNow(pod.node.Value(), doubtOperator)
		default:
			o.holdForGood(pod.node.Value())
		}
	}
	n.add(o)
}

// addPrimary looks for the instance that CloudNativePG would switch over to when the primary's node is cordoned.
func (n *namespace) addPrimary(b *Budget, primaries, standbys []*Pod) {
	held := where(primaries, (*Pod).meetsBudgets)
	if len(held) == 0 {
		return
	}
	if slices.ContainsFunc(standbys, func(pod *Pod) bool { return pod.ready && pod.node != held[0].node }) {
		return
	}
	o := Obstacle{Cause: NoStandby, Budgets: []*Budget{b}, Workload: Workload{Pods: 1 + len(standbys)}}
	for _, pod := range held {
		if len(standbys) == 0 && !n.podsUnread {
			o.holdForGood(pod.node.Value())
		} else {
			o.holdForNow(pod.node.Value(), "")
		}
	}
	n.add(o)
}

// standbysOf returns the standby instances of each CloudNativePG cluster.
func standbysOf(all []*replicas) map[string][]*Pod {
	standbys := map[string][]*Pod{}
	for _, r := range all {
		database := r.labels[postgresCluster]
		role := cmp.Or(r.labels[postgresRole], r.labels["role"])
		if database != "" && role != "" && role != "primary" {
			standbys[database] = append(standbys[database], where(r.pods, (*Pod).isLive)...)
		}
	}
	return standbys
}
