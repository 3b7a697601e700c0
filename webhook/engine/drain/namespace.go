package drain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// settlingPeriod is how long a PDB may allow no disruptions while its workload starts or rolls out. It is also how long
// an operator may take to replace one of its PDBs with another.
const settlingPeriod = 10 * time.Minute

// contents is the input from which the obstacles of one namespace are calculated. It is comparable, so that the result
// can be reused while the input is unchanged.
type contents struct {
	pdbs    *kind.Part
	pods    *kind.Part
	vms     *kind.Part
	volumes *kind.Part
	// podsRefused is true if an unavailable webhook may refuse new pods in the namespace.
	podsRefused bool
	circumstances
}

// circumstances is the part of the input that is the same for all namespaces.
type circumstances struct {
	// evictionWebhooks lists the known products' eviction webhooks that exist in the cluster, separated by spaces.
	evictionWebhooks string
	webhooksUnread   bool
	// podsUnread is true if the list of pods is known to be incomplete.
	podsUnread bool
	// fromDump is true if the objects were read from files, which can omit pods without any indication.
	fromDump bool
}

// namespace holds the obstacles in one namespace. They are found by following the same steps as the Eviction API. It
// refers to nodes only by name, so it remains valid when a node changes.
type namespace struct {
	contents
	obstacles []Obstacle
	// awaitingRelease holds the pods and VMs that a product is expected to release during a drain. They block the drain
	// only if the product fails to release them.
	awaitingRelease []Obstacle
	// colocated and migrating hold the pods and VMs that become obstacles if no other node can run them.
	colocated []colocatedPods
	migrating []*VM
	// needsVolumes is true if a colocated pod has a PersistentVolumeClaim. affinityOf has an entry for each colocated pod
	// whose volumes only some nodes can use.
	needsVolumes bool
	affinityOf   map[*Pod]volumeAffinity
	// replacementNeeds is set only if podsRefused is true.
	replacementNeeds []ReplacementNeed

	// limitErr is set if the PDBs were not checked because the namespace exceeds a limit.
	limitErr error
	// missingPodsFor is the first PDB whose status counts pods that are missing from the dump.
	missingPodsFor *PDB
	// missingWebhooksFor is the first PDB whose pods a webhook might release. It is set only if the webhooks were not
	// read.
	missingWebhooksFor *PDB
	clock              calendar.Clock
}

func newNamespace(in contents, now time.Time) *namespace {
	n := &namespace{contents: in, clock: calendar.Clock{Now: now}}
	n.limitErr = n.addPDBs()
	n.findVolumes()
	for _, vm := range VMKind.InPart(in.vms) {
		if vm != nil {
			n.addVM(vm)
		}
	}
	return n
}

// isNotable reports whether the namespace has anything to report, or may have after a node changes or time passes.
func (n *namespace) isNotable() bool {
	return len(n.obstacles)+len(n.awaitingRelease)+len(n.colocated)+len(n.migrating)+len(n.replacementNeeds) > 0 ||
		n.limitErr != nil || n.missingPodsFor != nil || n.missingWebhooksFor != nil || !n.clock.Expires.IsZero()
}

// add records an obstacle, unless the obstacle is known to block no pods.
func (n *namespace) add(o Obstacle) {
	if len(o.certaintyByNode) == 0 && o.Cause != PodsUnread {
		return
	}
	if o.Certainty == ShouldBeReleased {
		o.Cause = NotYetReleased
		n.awaitingRelease = append(n.awaitingRelease, o)
		return
	}
	n.obstacles = append(n.obstacles, o)
}

func (n *namespace) addVM(vm *VM) {
	o := Obstacle{Cause: CannotMigrate, VM: vm}
	if vm.migratable {
		o.addBlockedPod(vm.node, ShouldBeReleased, kubeVirt)
		n.migrating = append(n.migrating, vm)
	} else {
		o.addBlockedPod(vm.node, Certain, nil)
	}
	n.add(o)
}

// addPDBs adds the obstacles that are caused by PDBs. If the namespace exceeds a limit, it adds nothing and returns an
// error that names the limit.
func (n *namespace) addPDBs() error {
	if n.pdbs.Len() > maxPDBs {
		return errTooManyPDBs
	}
	var pdbs []*PDB
	for _, pdb := range PDBKind.InPart(n.pdbs) {
		if pdb.selectorTooLarge {
			return errLargeSelector(pdb)
		}
		if pdb.selector != nil {
			pdbs = append(pdbs, pdb)
		}
	}
	if len(pdbs) == 0 {
		return nil
	}
	m, err := match(pdbs, PodKind.InPart(n.pods))
	if err != nil {
		return err
	}

	for _, o := range m.overlaps() {
		n.addOverlap(o, m)
	}
	standbys := standbysOf(m.replicas)
	for _, pdb := range pdbs {
		pods := m.podsOf[pdb]
		n.noteMissingPods(pdb, pods)
		if n.podsRefused {
			if need, found := findReplacementNeed(pdb, pods); found {
				n.replacementNeeds = append(n.replacementNeeds, need)
			}
		}
		obstaclesBefore := len(n.obstacles)
		switch {
		case !pdb.mayBlockEvictions(): // The PDB is still checked for colocated pods below.
		case pdb.Database != "":
			n.addPrimary(pdb, pods, standbys[pdb.Database])
		default:
			n.addExhaustedPDB(pdb, pods, m)
		}
		isObstacle := len(n.obstacles) > obstaclesBefore
		if isObstacle || pdb.product.releases() {
			continue
		}
		if c, found := findColocatedPods(pdb, pods); found {
			n.colocated = append(n.colocated, c)
		}
	}
	return nil
}

// noteMissingPods records that a dump has fewer pods than a PDB's status counts. The lists in a dump are taken at
// slightly different times, so some missing pods are accepted if the PDB allows disruptions.
func (n *namespace) noteMissingPods(pdb *PDB, pods []*Pod) {
	if n.fromDump && len(pods) < pdb.Healthy && (pdb.allowsNoDisruptions || len(pods) == 0) {
		n.missingPodsFor = cmp.Or(n.missingPodsFor, pdb)
	}
}

// productOf returns the product that controls the eviction of a pod that a PDB selects, or nil if none is known.
func (n *namespace) productOf(pdb *PDB, pod *Pod, m matches) *Product {
	if pdb.product != nil {
		return pdb.product
	}
	webhooks := strings.Fields(n.evictionWebhooks)
	if n.webhooksUnread {
		webhooks = productWebhooks()
	}
	product := productOfPod(m.replicasOf[pod.template].labels(), webhooks)
	if n.webhooksUnread && product != nil && product.evictionWebhook != "" {
		n.missingWebhooksFor = cmp.Or(n.missingWebhooksFor, pdb)
	}
	return product
}

// addOverlap adds an obstacle for pods that more than one PDB selects. The Eviction API always refuses to evict these
// pods, even if every PDB allows disruptions.
func (n *namespace) addOverlap(shared *overlap, m matches) {
	o := Obstacle{Cause: Overlap, PDBs: shared.pdbs, Workload: workloadOf(shared.pods, len(shared.pods))}
	lasting := where(shared.pdbs, func(pdb *PDB) bool { return !pdb.product.releases() })
	mayEnd := len(lasting) < 2 || n.mayBeReplacingPDB(lasting)
	for _, pod := range shared.pods {
		product := n.productOf(shared.pdbs[0], pod, m)
		isProductsPod := product != nil && product.podLabels != nil
		certainty := Certain
		switch {
		case pod.endsByItself(), isProductsPod && product.behavior == endsByItself:
			certainty = MayEnd
		case mayEnd:
			certainty = OverlapMayEnd
		case isProductsPod && product.releases():
			certainty = OperatorMayRelease
		}
		o.addBlockedPod(pod.node.Value(), certainty, product)
	}
	n.add(o)
}

// mayBeReplacingPDB reports whether one operator owns all the PDBs and may be in the middle of replacing one with
// another.
func (n *namespace) mayBeReplacingPDB(pdbs []*PDB) bool {
	operator := pdbs[0].Operator
	if !operator.IsCustom() || slices.ContainsFunc(pdbs, func(pdb *PDB) bool { return pdb.Operator != operator }) {
		return false
	}
	return count(pdbs, func(pdb *PDB) bool { return n.clock.HasLasted(pdb.created, settlingPeriod) }) < 2
}

// addExhaustedPDB adds an obstacle for a PDB that allows no disruptions, if the PDB blocks the eviction of a pod and
// this state is not temporary.
func (n *namespace) addExhaustedPDB(pdb *PDB, pods []*Pod, m matches) {
	capacity := pdb.capacity(pods)
	o := Obstacle{Cause: pdb.causeAt(capacity), PDBs: []*PDB{pdb}, Workload: workloadOf(pods, capacity)}
	blocked := where(pods, func(pod *Pod) bool { return pod.isSubjectToPDBs() && pdb.blocks(pod) })
	if len(blocked) == 0 {
		mayLackPods := (n.podsUnread || n.fromDump) && len(pods) < pdb.Healthy
		if mayLackPods && pdb.SyncFailure == "" && pdb.desired >= capacity && !pdb.product.releases() {
			o.Cause = PodsUnread
			n.add(o)
		}
		return
	}

	// A PDB also allows no disruptions while its workload is starting or restarting, and a sync can fail briefly. The
	// PDB is therefore ignored during settlingPeriod. There is no need to wait if all its pods are healthy and it still
	// allows no disruptions.
	restarting := slices.ContainsFunc(pods, func(pod *Pod) bool { return pod.terminating })
	allHealthy := o.Unready == 0 && pdb.Healthy >= capacity && !restarting
	followsHealth := pdb.product != nil && pdb.product.followsHealth
	skipsSettling := allHealthy && o.Cause != AtLimit && pdb.SyncFailure == "" && !followsHealth
	if !skipsSettling && !n.clock.HasPassed(pdb.noDisruptionsSince.Add(settlingPeriod)) {
		return
	}
	ageUnknown := !skipsSettling && pdb.noDisruptionsSince.IsZero()
	for _, pod := range blocked {
		product := n.productOf(pdb, pod, m)
		certainty := certaintyFor(pod, pdb, product)
		if certainty < MayEnd && (o.Cause == AtLimit || ageUnknown) {
			certainty = Unproven
		}
		o.addBlockedPod(pod.node.Value(), certainty, product)
	}
	n.add(o)
}

// certaintyFor returns how certain it is that a pod stays blocked while its PDB allows no disruptions.
func certaintyFor(pod *Pod, pdb *PDB, product *Product) Certainty {
	switch {
	case product.releases():
		return ShouldBeReleased
	case pod.endsByItself(), product != nil && product.behavior == endsByItself:
		return MayEnd
	case product == nil && (pdb.Operator.IsCustom() || pod.controller().IsCustom()):
		return OperatorMayRelease
	default:
		return Certain
	}
}
