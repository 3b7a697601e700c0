package nodes

import (
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

const (
	// blipPeriod is how long a node may be not ready, or cordoned, before that is taken to last.
	blipPeriod = 10 * time.Minute
	// excusePeriod is how long a node may take to reboot, to join or to leave.
	excusePeriod = time.Hour
	// updatePeriod is how long the operator may keep a node cordoned. It reports a failed drain after half of that.
	updatePeriod = 2 * time.Hour
)

// Health tells whether a node holds up its pool.
type Health int

// The states of a node. All but the first are stuck, or may soon be.
const (
	Available        Health = iota // or unavailable for a reason that will clear by itself
	RecentlyNotReady               // not ready, but only for the last few minutes
	RecentlyCordoned               // for the last few minutes, as by a MachineSet that is about to remove it
	Cordoned                       // by someone other than the operator
	Down                           // not ready
	FailedUpdate                   // the operator gave up on it
	OverdueUpdate                  // the operator has kept it cordoned for hours
	NeverJoined                    // the operator has had an hour to take it on, and has not
	HungDeletion                   // it is ready, but its deletion began over an hour ago
	HungRemoval                    // it is cordoned, and its deletion or scale-down began over an hour ago
)

// IsLasting reports whether a node in this state counts against maxUnavailable for good.
func (h Health) IsLasting() bool {
	return h != Available && h != RecentlyNotReady && h != RecentlyCordoned && h != HungDeletion
}

// health returns the node's state. The first case that fits counts.
func (n Node) health(clock *calendar.Clock) Health {
	switch {
	case n.isExcusedAsLeaving(clock):
		return Available
	case n.isBusy():
		return n.healthWhileBusy(clock)
	case n.activity == drifted:
		return FailedUpdate
	case n.activity == failing && (n.cordoned || n.notReady):
		return FailedUpdate
	case n.isNotReadyFor(blipPeriod, clock):
		return Down
	case n.isJustCordoned(clock) && !n.leaving:
		return RecentlyCordoned
	case n.notReady && n.cordoned: // Lifting the cordon would not be enough.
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

// healthWhileBusy is for a node that is joining or updating. Being cordoned or not ready is then normal, for a time.
func (n Node) healthWhileBusy(clock *calendar.Clock) Health {
	switch {
	case n.isNotReadyFor(excusePeriod, clock):
		return Down
	case n.activity == updating && n.cordoned && clock.HasLasted(n.cordonedSince, updatePeriod):
		return OverdueUpdate
	case n.activity == joining && clock.HasLasted(n.created, excusePeriod):
		return NeverJoined
	default:
		return Available
	}
}

// isDead reports whether the node is stuck, and its kubelet has been down for ten minutes.
func (n Node) isDead(clock *calendar.Clock) bool {
	return n.kubeletDown && n.health(clock) != Available && clock.HasPassed(n.kubeletDownSince.Add(blipPeriod))
}

// isJustCordoned counts a cordon of unknown age as an old one.
func (n Node) isJustCordoned(clock *calendar.Clock) bool {
	return n.cordoned && !clock.HasPassed(n.cordonedSince.Add(blipPeriod))
}

func (n Node) isBusy() bool { return n.activity == updating || n.activity == joining }

func (n Node) isExcusedAsLeaving(clock *calendar.Clock) bool {
	return n.leaving && !clock.HasLasted(n.leavingSince, excusePeriod)
}

// isNotReadyFor counts a condition of unknown age as an old one.
func (n Node) isNotReadyFor(period time.Duration, clock *calendar.Clock) bool {
	return n.notReady && clock.HasPassed(n.notReadySince.Add(period))
}
