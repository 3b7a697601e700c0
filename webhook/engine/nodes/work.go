package nodes

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

const (
	// drainPeriod is how long an ordinary drain may take. After this time, the MCO retries less often.
	drainPeriod = 10 * time.Minute
	// drainTimeout is how long the MCO tries to drain a node before it reports a failure.
	drainTimeout = time.Hour
)

// DrainAge says how long a drain has lasted.
type DrainAge int

// The ages are ordered from the youngest to the oldest.
const (
	RecentDrain  DrainAge = iota // The drain is not known to have lasted for drainPeriod.
	LongDrain                    // The drain has lasted for drainPeriod.
	OverdueDrain                 // The drain has lasted for drainTimeout.
	FailedDrain                  // The MCO has reported the timeout, and its retries have not helped for gracePeriod.
)

// Phase is the step that the MCO has reached in updating a node.
type Phase string

// A node goes through the phases in this order.
const (
	Starting   Phase = "starting"
	Draining   Phase = "draining"
	Applying   Phase = "applying"
	Rebooting  Phase = "rebooting"
	Finishing  Phase = "finishing"
	notWorking Phase = ""
)

// Work describes a node that the MCO is updating.
type Work struct {
	Node  string
	Pool  string
	Phase Phase
	// Failed is true if the MCO has reported a failure. The MCO keeps retrying after a failure.
	Failed bool
	// Since is when the node was cordoned. It is zero if the time is unknown.
	Since time.Time
}

// HasDrainedFor reports whether the node is known to have been draining for at least the given period.
func (w Work) HasDrainedFor(period time.Duration, now time.Time) bool {
	switch {
	case w.Phase != Draining:
		return false
	case w.Since.IsZero(): // The start time is unknown, but a failure shows that drainTimeout has passed.
		return w.Failed && period <= drainTimeout
	default:
		return now.Sub(w.Since) >= period
	}
}

// DrainAge returns the age of the drain of a node in the phase Draining.
func (w Work) DrainAge(clock *calendar.Clock) DrainAge {
	switch {
	case w.Failed && (w.Since.IsZero() || clock.HasLasted(w.Since, drainTimeout+gracePeriod)),
		clock.HasLasted(w.Since, updatePeriod): // The daemon that reports the failure may not be running.
		return FailedDrain
	case clock.HasLasted(w.Since, drainTimeout):
		return OverdueDrain
	case clock.HasLasted(w.Since, drainPeriod):
		return LongDrain
	default:
		return RecentDrain
	}
}

// IsRecent reports whether the node was cordoned within drainPeriod. A cordon gets its timestamp only after a moment.
func (w Work) IsRecent(clock *calendar.Clock) bool {
	if w.Since.IsZero() {
		return w.Phase == Draining && !w.Failed
	}
	return !clock.HasLasted(w.Since, drainPeriod)
}

// phaseOf derives the phase from the node's annotations. desiredDrain holds the MCO's latest request to drain or
// uncordon the node, and lastAppliedDrain holds the last request that was completed.
func phaseOf(node *corev1.Node, n *Node) Phase {
	desired := node.Annotations[mcoPrefix+"desiredDrain"]
	done := desired == node.Annotations[mcoPrefix+"lastAppliedDrain"]
	drain := strings.HasPrefix(desired, "drain-")
	isBeingUpdated := n.activity == updating || n.activity == failing
	switch {
	case drain && !done:
		return Draining
	case !isBeingUpdated || n.config == "":
		return notWorking
	case n.kubeletDown:
		return Rebooting
	case drain:
		return Applying
	case !done:
		return Finishing
	default:
		return Starting
	}
}

// isOffTarget reports whether the node has not yet applied a pool's rendered config. It returns false for a joining
// node, which has no config to compare.
func (n Node) isOffTarget(pool Pool) bool {
	switch {
	case n.config == "":
		return false
	case pool.target == "":
		return n.behind
	default:
		return n.config != pool.target || n.behind
	}
}

// StuckSince returns the earliest time at which any of the nodes was cordoned or became not ready. It returns zero if
// none of them reports a time.
func (idx *Index) StuckSince(set Set) time.Time {
	var first time.Time
	for _, name := range set.Names(set.Count()) {
		n := idx.node(name)
		for _, since := range []time.Time{n.cordonedSince, n.notReadySince} {
			if !since.IsZero() && (first.IsZero() || since.Before(first)) {
				first = since
			}
		}
	}
	return first
}
