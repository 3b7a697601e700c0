package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

// firstReadInterval is how often a wait checks whether its first read has finished.
const firstReadInterval = 50 * time.Millisecond

// Intervals are the timings of a wait.
type Intervals struct {
	// assess is how often the update is assessed. An assessment uses the watched objects, and makes no request.
	assess time.Duration
	// hold is how long a final state must last. Controllers pass through states that look final for a few seconds.
	hold time.Duration
	// refusal is how long a wait that has never read the cluster accepts an error that is probably the user's mistake.
	// An API server that is starting gives the same errors for a moment.
	refusal time.Duration
}

// DefaultIntervals returns the intervals for a real cluster.
func DefaultIntervals() Intervals {
	return Intervals{assess: time.Second, hold: 10 * time.Second, refusal: 30 * time.Second}
}

// ShortIntervals returns intervals for tests.
func ShortIntervals() Intervals {
	return Intervals{assess: 100 * time.Millisecond, hold: 300 * time.Millisecond, refusal: 2 * time.Second}
}

// Follower follows a live cluster. It is implemented by source.Follower.
type Follower interface {
	Host() string
	Read(ctx context.Context) (*source.Cluster, error)
	Probe(ctx context.Context) error
}

// Observer is told what a wait sees.
type Observer interface {
	Seen(*source.Result)
	Failed(error)
}

// Follow returns a follower of the resource types that Read reads.
func Follow(from source.Options) (*source.Follower, error) { return source.Follow(forProgress(from)) }

// ending is a reason for a wait to end: a final state, or a withdrawn request. The zero value means that the wait goes on.
type ending struct {
	state     progress.State
	withdrawn bool
}

type waiter struct {
	follower  Follower
	observer  Observer
	intervals Intervals
	request   request

	// hasRead is set once the cluster has been read. wasKnown is set once the state has been other than Unknown.
	hasRead  bool
	wasKnown bool
	// ending has applied without interruption from endingSince.
	ending      ending
	endingSince time.Time
	// refusedSince is when the current series of refusals began. It is zero if the last read was not refused.
	refusedSince time.Time
}

// Wait follows the update until a final state has lasted for some seconds, or until the timeout. The result is always
// current. Wait returns an error instead if the request is withdrawn, or if the data is stale when the time is up.
// An update restarts the API servers, so an outage does not end the wait.
func Wait(ctx context.Context, follower Follower, timeout time.Duration, intervals Intervals, observer Observer) (*source.Result, error) {
	ctx, stopWatches := context.WithCancel(ctx)
	defer stopWatches()
	w := &waiter{follower: follower, observer: observer, intervals: intervals}
	deadline := time.Now().Add(timeout)
	for {
		_, err := w.assess(ctx)
		if err == nil && (w.hasHeld() || !time.Now().Before(deadline)) {
			var result *source.Result
			result, err = w.confirm(ctx)
			if err == nil && w.hasHeld() {
				return w.end(result)
			}
			if err == nil && !time.Now().Before(deadline) {
				return w.endAtDeadline(result)
			}
		}
		if permanent := w.permanentError(err); permanent != nil {
			return nil, permanent
		}
		if err != nil && !time.Now().Before(deadline) {
			return nil, w.staleError(err)
		}

		pause := intervals.assess
		if errors.Is(err, view.ErrNotRead) {
			pause = firstReadInterval
		} else if err != nil {
			observer.Failed(err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// assess assesses the update as it is now, and records whether it has a reason to end the wait.
func (w *waiter) assess(ctx context.Context) (*source.Result, error) {
	c, err := w.follower.Read(ctx)
	if err != nil {
		w.setEnding(ending{})
		return nil, err
	}
	w.hasRead = true
	result := assess(c)
	state := result.Progress.State
	if state == progress.Unknown && w.wasKnown { // The missing data was there before, so it can return.
		w.setEnding(ending{})
		return nil, errors.New(result.Progress.WhyUnknown)
	}
	w.wasKnown = state != progress.Unknown

	switch {
	case w.request.isWithdrawn(result):
		w.setEnding(ending{withdrawn: true})
		return result, nil // The result describes another update than the one that the user is waiting for.
	case state == progress.Progressing:
		w.setEnding(ending{})
	default:
		w.setEnding(ending{state: state})
	}
	w.observer.Seen(result)
	return result, nil
}

// confirm makes sure that the API server still answers, and then assesses the update again.
func (w *waiter) confirm(ctx context.Context) (*source.Result, error) {
	if err := w.follower.Probe(ctx); err != nil {
		w.setEnding(ending{})
		return nil, err
	}
	return w.assess(ctx)
}

func (w *waiter) setEnding(e ending) {
	if e != w.ending {
		w.ending = e
		w.endingSince = time.Now()
	}
}

func (w *waiter) hasHeld() bool {
	return w.ending != ending{} && time.Since(w.endingSince) >= w.intervals.hold
}

func (w *waiter) end(result *source.Result) (*source.Result, error) {
	if w.ending.withdrawn {
		return nil, fmt.Errorf("the request to update to %s was withdrawn or replaced before the cluster accepted it. "+
			"To see the current state, run the command again without --wait", w.request.target)
	}
	return result, nil
}

// endAtDeadline does not report an update as progressing if the data that would show it to be stuck is stale.
func (w *waiter) endAtDeadline(result *source.Result) (*source.Result, error) {
	if stale := result.Cluster.Stale; stale != nil && w.ending == (ending{}) {
		return nil, w.staleError(stale)
	}
	return w.end(result)
}

func (w *waiter) staleError(cause error) error {
	return fmt.Errorf("the time is up, and the current state of the update at %s is not known: %w", w.follower.Host(), cause)
}

// permanentError returns an error if waiting longer will not help. The result of the last read is err, which may be nil.
func (w *waiter) permanentError(err error) error {
	if errors.Is(err, view.ErrWatchForbidden) {
		return fmt.Errorf("%w, which --wait needs. Ask for the roles in manifests/samples/check-roles.yaml, or run the command without --wait", err)
	}
	if w.hasRead || errors.Is(err, view.ErrNotRead) || isOutage(err) {
		w.refusedSince = time.Time{}
		return nil
	}
	w.refusedSince = cmp.Or(w.refusedSince, time.Now())
	if time.Since(w.refusedSince) < w.intervals.refusal {
		return nil
	}
	return err
}

// isOutage reports whether an error means that the API server is down or overloaded.
func isOutage(err error) bool {
	if response, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := response.Status().Code
		return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	_, isNetworkError := errors.AsType[*net.OpError](err)
	return isNetworkError || utilnet.IsTimeout(err) || utilnet.IsProbableEOF(errors.Unwrap(err)) || utilnet.IsHTTP2ConnectionLost(err)
}
