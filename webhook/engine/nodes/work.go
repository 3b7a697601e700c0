package nodes

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// drainTimeout is how long the operator tries to drain a node before it reports a failure.
const drainTimeout = time.Hour

// Phase is how far the machine-config operator has got with a node.
type Phase string

// The phases, in order.
const (
	Starting   Phase = "starting"
	Draining   Phase = "draining"
	Applying   Phase = "applying"
	Rebooting  Phase = "rebooting"
	Finishing  Phase = "finishing"
	notWorking Phase = ""
)

// Work is a node that the operator is updating.
type Work struct {
	Node  string
	Pool  string
	Phase Phase
	// Failed is set if the operator has reported a failure. It goes on trying.
	Failed bool
	// Since is when the node was cordoned. It is zero if that is not known.
	Since time.Time
}

// HasDrainedFor reports whether the node's drain is known to have gone on for that long.
func (w Work) HasDrainedFor(period time.Duration, now time.Time) bool {
	switch {
	case w.Phase != Draining:
		return false
	case w.Since.IsZero(): // The only sign of its age is then the failure, which comes after drainTimeout.
		return w.Failed && period <= drainTimeout
	default:
		return now.Sub(w.Since) >= period
	}
}

// phaseOf reads the operator's requests to drain and to uncordon, and which of them has been carried out.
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

// isOffTarget reports whether the node has yet to take on a pool's config. One that is joining has none to compare.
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

// StuckSince returns when the first of some nodes was cordoned or stopped being ready. It is zero if none of them says.
func (l *Index) StuckSince(set Set) time.Time {
	var first time.Time
	for _, name := range set.Names(set.Count()) {
		n := l.node(name)
		for _, since := range []time.Time{n.cordonedSince, n.notReadySince} {
			if !since.IsZero() && (first.IsZero() || since.Before(first)) {
				first = since
			}
		}
	}
	return first
}
