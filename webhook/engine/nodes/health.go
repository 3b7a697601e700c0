package nodes

import (
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

const (
	// gracePeriod is how long a node may be not ready, cordoned or Degraded before that state is considered lasting.
	gracePeriod = 10 * time.Minute
	// transitionPeriod is how long a node may take to reboot, to join the cluster or to be removed.
	transitionPeriod = time.Hour
	// updatePeriod is how long the MCO may keep a node cordoned. The MCO itself reports a failed drain after half of
	// this time.
	updatePeriod = 2 * time.Hour
	// maintenancePeriod is how long one of the maintainers may keep a node cordoned or a pool paused.
	maintenancePeriod = time.Hour
)

// Health describes whether a node prevents its pool from updating.
type Health int

// These are the states of a node. In every state except Available, the node is stuck or may become stuck soon.
const (
	Available          Health = iota // The node is available, or is unavailable for a reason that resolves itself.
	RecentlyNotReady                 // The node has been not ready for only a few minutes.
	RecentlyCordoned                 // The node was cordoned a few minutes ago, for example by a MachineSet that will remove it.
	RecentlyFailed                   // The MCO has reported a failure for only a few minutes, and is retrying.
	InMaintenance                    // An operator has cordoned the node, and will uncordon it.
	OverdueMaintenance               // An operator has kept the node cordoned for longer than maintenancePeriod.
	Cordoned                         // Something other than the MCO cordoned the node.
	Down                             // The node is not ready.
	FailedUpdate                     // The MCO reports that it failed to update the node.
	OverdueUpdate                    // The MCO has kept the node cordoned for longer than updatePeriod.
	NeverJoined                      // The node is over an hour old, and the MCO has not started to manage it.
	HungDeletion                     // The node is ready, but its deletion began over an hour ago.
	HungRemoval                      // The node is cordoned, and its deletion or scale-down began over an hour ago.
)

// IsLasting reports whether a node in this state counts against its pool's maxUnavailable until someone fixes it.
func (h Health) IsLasting() bool {
	return h != Available && h != RecentlyNotReady && h != RecentlyCordoned && h != HungDeletion && !h.IsBeingHandled()
}

// IsBeingHandled reports whether an operator is working on a node in this state, and is expected to make it available.
func (h Health) IsBeingHandled() bool { return h == RecentlyFailed || h == InMaintenance }

// health returns the node's state. The order of the cases matters, because the first match is used.
func (n Node) health(pool Pool, clock *calendar.Clock) Health {
	switch {
	case n.isBeingRemoved(clock):
		return Available
	case n.isBusy():
		return n.healthWhileBusy(clock)
	case n.activity == drifted, n.activity == failing && (n.cordoned || n.notReady):
		return n.healthAfterFailure(pool, clock)
	case n.cordoned && n.maintainer != "" && !n.leaving:
		return n.healthInMaintenance(clock)
	case n.isNotReadyFor(gracePeriod, clock):
		return Down
	case n.isRecentlyCordoned(clock) && !n.leaving:
		return RecentlyCordoned
	case n.notReady && n.cordoned: // Uncordoning the node would not be enough to fix it.
		return Down
	case n.notReady:
		return RecentlyNotReady
	case n.cordoned && n.leaving:
		return HungRemoval
	case n.cordoned:
		return Cordoned
	case n.deleted:
		return HungDeletion
	default:
		return Available
	}
}

// healthWhileBusy returns the state of a node that is joining or updating. It is normal for that node to be cordoned or
// not ready for a limited time.
func (n Node) healthWhileBusy(clock *calendar.Clock) Health {
	switch {
	case n.isNotReadyFor(transitionPeriod, clock):
		return Down
	case n.activity == updating && n.cordoned && clock.HasLasted(n.cordonedSince, updatePeriod):
		return OverdueUpdate
	case n.activity == joining && clock.HasLasted(n.created, transitionPeriod):
		return NeverJoined
	default:
		return Available
	}
}

// healthAfterFailure returns the state of a Degraded node. A node does not report when it failed. The failure is not
// older than the Degraded condition of its pool, or than the cordon for the update that failed.
func (n Node) healthAfterFailure(pool Pool, clock *calendar.Clock) Health {
	isRecent := (pool.Degraded && !clock.HasPassed(pool.DegradedSince.Add(gracePeriod))) || (n.activity == failing && n.isRecentlyCordoned(clock))
	if isRecent && !n.isNotReadyFor(transitionPeriod, clock) {
		return RecentlyFailed
	}
	return FailedUpdate
}

// healthInMaintenance returns the state of a node that one of the maintainers has cordoned. The operator may reboot the node.
func (n Node) healthInMaintenance(clock *calendar.Clock) Health {
	switch {
	case n.isNotReadyFor(transitionPeriod, clock):
		return Down
	case clock.HasLasted(n.cordonedSince, maintenancePeriod):
		return OverdueMaintenance
	default:
		return InMaintenance
	}
}

// isDead reports whether the node's kubelet has been down for gracePeriod, and its health does not explain that.
func (n Node) isDead(health Health, clock *calendar.Clock) bool {
	return n.kubeletDown && health != Available && !health.IsBeingHandled() && clock.HasPassed(n.kubeletDownSince.Add(gracePeriod))
}

// isRecentlyCordoned reports whether the node was cordoned within gracePeriod. It returns false if the time is unknown.
func (n Node) isRecentlyCordoned(clock *calendar.Clock) bool {
	return n.cordoned && !clock.HasPassed(n.cordonedSince.Add(gracePeriod))
}

func (n Node) isBusy() bool { return n.activity == updating || n.activity == joining || n.drainedLate }

// isBeingRemoved reports whether the node is being deleted or scaled down, and this is not yet known to be overdue.
func (n Node) isBeingRemoved(clock *calendar.Clock) bool {
	return n.leaving && !clock.HasLasted(n.leavingSince, transitionPeriod)
}

// isNotReadyFor reports whether the node has been not ready for the given period. A condition with no timestamp is
// treated as old.
func (n Node) isNotReadyFor(period time.Duration, clock *calendar.Clock) bool {
	return n.notReady && clock.HasPassed(n.notReadySince.Add(period))
}
