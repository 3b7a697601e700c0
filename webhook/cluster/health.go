package cluster

import "time"

const (
	// blipPeriod is how long a node may be not ready before it is taken to be down.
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
	Available     Health = iota // or unavailable for a reason that will clear by itself
	Blip                        // not ready, but only for the last few minutes
	Cordoned                    // by someone other than the operator
	Down                        // not ready
	FailedUpdate                // the operator gave up on it
	OverdueUpdate               // the operator has kept it cordoned for hours
	NeverJoined                 // the operator has had an hour to take it on, and has not
	HungDeletion                // it is ready, but its deletion began over an hour ago
	HungRemoval                 // it is cordoned, and its deletion or scale-down began over an hour ago
)

// IsLasting reports whether a node in this state counts against maxUnavailable for good.
func (h Health) IsLasting() bool { return h != Available && h != Blip && h != HungDeletion }

// healthOf returns a node's health at now. A dead node is a stuck one whose kubelet has been down for ten minutes.
func (s *Snapshot) healthOf(n Node, now time.Time) (health Health, dead bool) {
	// A time that the node does not show is never reached.
	over := func(since time.Time, period time.Duration) bool {
		return !since.IsZero() && s.hasPassed(since.Add(period), now)
	}
	notReadyFor := func(period time.Duration) bool { return n.notReady && s.hasPassed(n.notReadySince.Add(period), now) }
	busy := n.activity == updating || n.activity == joining

	switch {
	case n.leaving && !over(n.leavingSince, excusePeriod):
		return Available, false
	case busy && notReadyFor(excusePeriod):
		health = Down
	case n.activity == updating && n.cordoned && over(n.cordonedSince, updatePeriod):
		health = OverdueUpdate
	case n.activity == joining && over(n.created, excusePeriod):
		health = NeverJoined
	case busy:
		return Available, false
	case n.activity == drifted, n.activity == failing && (n.cordoned || n.notReady):
		health = FailedUpdate
	case n.notReady && n.cordoned, notReadyFor(blipPeriod): // Lifting the cordon would not be enough.
		health = Down
	case n.notReady:
		health = Blip
	case n.cordoned && n.leaving:
		health = HungRemoval
	case n.cordoned:
		health = Cordoned
	case n.deleted:
		health = HungDeletion
	}
	return health, n.kubeletDown && s.hasPassed(n.kubeletDownSince.Add(blipPeriod), now)
}
