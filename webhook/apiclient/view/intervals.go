package view

import "time"

// Intervals are the timings of the view that do not depend on the API server. Tests use shorter values.
type Intervals struct {
	// compare is how often a watched kind is compared with a list.
	compare time.Duration
	// trust is how long the objects of a watched kind are considered current after a successful comparison.
	trust time.Duration
	// forbidden is how long to wait after a Forbidden error.
	forbidden time.Duration
	// noAPI is how long to wait before checking again for an API that the cluster does not serve.
	noAPI time.Duration
	// ready is how long after startup the guard reports ready even if it could not read the cluster.
	ready time.Duration
}

// DefaultIntervals returns the intervals for a real cluster.
func DefaultIntervals() Intervals {
	return Intervals{
		compare:   checkInterval,
		trust:     checkInterval + staleMargin,
		forbidden: forbiddenPause,
		noAPI:     noAPIPause,
		ready:     readyAfter,
	}
}

// followerIntervals returns the intervals of a Follower. An API server that is starting answers Forbidden or NotFound for a
// moment, so a Follower asks again well before a command would act on that answer.
func followerIntervals() Intervals {
	intervals := DefaultIntervals()
	intervals.forbidden = 4 * time.Second
	intervals.noAPI = 4 * time.Second
	return intervals
}

// ShortIntervals returns intervals for tests, so that what takes minutes on a real cluster takes seconds.
func ShortIntervals() Intervals {
	return Intervals{
		compare:   5 * time.Second,
		trust:     15 * time.Second,
		forbidden: 3 * time.Second,
		noAPI:     noAPIPause,
		ready:     10 * time.Second,
	}
}
