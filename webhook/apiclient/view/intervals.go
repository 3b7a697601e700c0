package view

import "time"

// Intervals are the view's waits that do not depend on the API server. Tests shorten them.
type Intervals struct {
	// compare is how often a watched kind is compared with a list.
	compare time.Duration
	// trust is how long such a kind is trusted after that.
	trust time.Duration
	// forbidden is the wait after a refusal.
	forbidden time.Duration
	// ready is when the guard takes requests even without a view.
	ready time.Duration
}

// DefaultIntervals are those for a real cluster.
func DefaultIntervals() Intervals {
	return Intervals{
		compare:   checkInterval,
		trust:     checkInterval + staleMargin,
		forbidden: forbiddenPause,
		ready:     readyAfter,
	}
}

// ShortIntervals let a test see in seconds what takes minutes on a real cluster.
func ShortIntervals() Intervals {
	return Intervals{
		compare:   5 * time.Second,
		trust:     15 * time.Second,
		forbidden: 3 * time.Second,
		ready:     10 * time.Second,
	}
}
