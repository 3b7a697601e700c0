package drain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// settlingPeriod is how long a budget may be at zero while its workload starts or rolls out,
// and how long an operator may take to swap one of its budgets for another.
const settlingPeriod = 10 * time.Minute

// contents is all that the obstacles of one namespace follow from. While it stays the same, so do they.
type contents struct {
	budgets  *kind.Part
	pods     *kind.Part
	machines *kind.Part
	// evictionWebhooks has the names of the products' webhooks that the cluster has, with spaces between.
	evictionWebhooks string
	webhooksUnread   bool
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
	// awaited are the pods and virtual machines that a product should free. They are no obstacle unless it fails to.
	awaited []Obstacle
	// crowds and migrating are obstacles if there is no other node for them.
	crowds    []crowd
	migrating []*VM

	// pastLimit is set if the budgets could not be judged.
	pastLimit error
	// lacksPodsOf is the first budget that counts pods that a dump does not hold.
	lacksPodsOf *PDB
	// lacksWebhooksOf is the first budget that a webhook may release, while the webhooks are not known.
	lacksWebhooksOf *PDB
	clock           calendar.Clock
}

func newNamespace(in contents, now time.Time) *namespace {
	n := &namespace{contents: in, clock: calendar.Clock{Now: now}}
	n.pastLimit = n.addBudgets()
	for _, machine := range VMKind.InPart(in.machines) {
		if machine != nil {
			n.addMachine(machine)
		}
	}
	return n
}

// add keeps an obstacle, unless it is known to hold no pod.
func (n *namespace) add(o Obstacle) {
	if len(o.doubtOn) == 0 && o.Cause != PodsUnread {
		return
	}
	if o.Certainty == ShouldBeReleased {
		o.Cause = NotYetReleased
		n.awaited = append(n.awaited, o)
		return
	}
	n.obstacles = append(n.obstacles, o)
}

func (n *namespace) addMachine(machine *VM) {
	o := Obstacle{Cause: CannotMigrate, VM: machine}
	if machine.migratable {
		o.hold(machine.node, ShouldBeReleased, kubeVirt)
		n.migrating = append(n.migrating, machine)
	} else {
		o.hold(machine.node, Certain, nil)
	}
	n.add(o)
}

// addBudgets adds the obstacles that budgets make. If the namespace is past a limit it adds none, and the error names the limit.
func (n *namespace) addBudgets() error {
	if n.budgets.Len() > maxBudgets {
		return errTooManyBudgets
	}
	var budgets []*PDB
	for _, b := range PDBKind.InPart(n.budgets) {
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
		n.addOverlap(o, m)
	}
	standbys := standbysOf(m.replicas)
	for _, b := range budgets {
		pods := m.podsOf[b]
		n.noteMissingPods(b, pods)
		obstaclesBefore := len(n.obstacles)
		switch {
		case !b.mayHoldPods(): // It can still be a crowd.
		case b.Database != "":
			n.addPrimary(b, pods, standbys[b.Database])
		default:
			n.addBudgetAtZero(b, pods, m)
		}
		isObstacle := len(n.obstacles) > obstaclesBefore
		if isObstacle || b.product.releases() {
			continue
		}
		if c, isCrowd := crowdOf(b, pods); isCrowd {
			n.crowds = append(n.crowds, c)
		}
	}
	return nil
}

// noteMissingPods lets a dump be a few pods short of a budget that has slack, since its lists are not from one moment.
func (n *namespace) noteMissingPods(b *PDB, pods []*Pod) {
	if n.fromDump && len(pods) < b.Healthy && (b.atZero || len(pods) == 0) {
		n.lacksPodsOf = cmp.Or(n.lacksPodsOf, b)
	}
}

// productOf returns the product that decides what becomes of a pod under a budget, or nil.
func (n *namespace) productOf(b *PDB, pod *Pod, m matches) *Product {
	if b.product != nil {
		return b.product
	}
	webhooks := strings.Fields(n.evictionWebhooks)
	if n.webhooksUnread {
		webhooks = productWebhooks()
	}
	product := productOfPod(m.replicasOf[pod.template].labels, webhooks)
	if n.webhooksUnread && product != nil && product.evictionWebhook != "" {
		n.lacksWebhooksOf = cmp.Or(n.lacksWebhooksOf, b)
	}
	return product
}

// addOverlap adds pods under several budgets, which the eviction endpoint refuses whatever the budgets allow.
func (n *namespace) addOverlap(shared *overlap, m matches) {
	o := Obstacle{Cause: Overlap, PDBs: shared.budgets, Workload: workloadOf(shared.pods, len(shared.pods))}
	lasting := where(shared.budgets, func(b *PDB) bool { return !b.product.releases() })
	mayEnd := len(lasting) < 2 || n.isOperatorsSwap(lasting)
	for _, pod := range shared.pods {
		product := n.productOf(shared.budgets[0], pod, m)
		isProductsPod := product != nil && product.podLabels != nil
		doubt := Certain
		switch {
		case pod.endsByItself(), isProductsPod && product.fate == endsByItself:
			doubt = MayEnd
		case mayEnd:
			doubt = OverlapMayEnd
		case isProductsPod && product.releases():
			doubt = OperatorMayRelease
		}
		o.hold(pod.node.Value(), doubt, product)
	}
	n.add(o)
}

// isOperatorsSwap reports whether one operator owns all the budgets, and may just be replacing one by another.
func (n *namespace) isOperatorsSwap(budgets []*PDB) bool {
	operator := budgets[0].Operator
	if !operator.IsCustom() || slices.ContainsFunc(budgets, func(b *PDB) bool { return b.Operator != operator }) {
		return false
	}
	return count(budgets, func(b *PDB) bool { return n.clock.HasLasted(b.created, settlingPeriod) }) < 2
}

// addBudgetAtZero adds a budget that allows no eviction, if it holds a pod and that is no passing state.
func (n *namespace) addBudgetAtZero(b *PDB, pods []*Pod, m matches) {
	capacity := b.capacity(pods)
	o := Obstacle{Cause: b.causeAt(capacity), PDBs: []*PDB{b}, Workload: workloadOf(pods, capacity)}
	held := where(pods, func(pod *Pod) bool { return pod.meetsBudgets() && b.holds(pod) })
	if len(held) == 0 {
		mayLackPods := (n.podsUnread || n.fromDump) && len(pods) < b.Healthy
		if mayLackPods && b.SyncFailure == "" && b.desired >= capacity && !b.product.releases() {
			o.Cause = PodsUnread
			n.add(o)
		}
		return
	}

	// A workload that is starting or restarting has no slack either, and a sync can fail for a moment.
	// So the budget is given time to settle, unless all its pods are well and it is at zero all the same.
	restarting := slices.ContainsFunc(pods, func(pod *Pod) bool { return pod.terminating })
	allWell := o.Unready == 0 && b.Healthy >= capacity && !restarting
	followsHealth := b.product != nil && b.product.followsHealth
	skipsSettling := allWell && o.Cause != AtLimit && b.SyncFailure == "" && !followsHealth
	if !skipsSettling && !n.clock.HasPassed(b.zeroSince.Add(settlingPeriod)) {
		return
	}
	ageUnknown := !skipsSettling && b.zeroSince.IsZero()
	for _, pod := range held {
		product := n.productOf(b, pod, m)
		doubt := doubtAbout(pod, b, product)
		if doubt < MayEnd && (o.Cause == AtLimit || ageUnknown) {
			doubt = Unproven
		}
		o.hold(pod.node.Value(), doubt, product)
	}
	n.add(o)
}

// doubtAbout tells what may free a pod from a budget that stays at zero.
func doubtAbout(pod *Pod, b *PDB, product *Product) Certainty {
	switch {
	case product.releases():
		return ShouldBeReleased
	case pod.endsByItself(), product != nil && product.fate == endsByItself:
		return MayEnd
	case product == nil && (b.Operator.IsCustom() || pod.controller().IsCustom()):
		return OperatorMayRelease
	default:
		return Certain
	}
}
