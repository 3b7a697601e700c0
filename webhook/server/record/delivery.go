package record

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	// queueLength is the maximum number of deliveries that wait for their first attempt. The same limit applies to the
	// deliveries that wait for a retry.
	queueLength = 256

	firstRetryPause = time.Second
	maxRetryPause   = 30 * time.Second
	// giveUpAfter is how long a delivery is retried. It is much longer than the API server of a single-node cluster is
	// unavailable during a reboot.
	giveUpAfter = time.Hour
)

// delivery holds the parts of one record that have not been written yet. Each part is set to nil once it is written.
type delivery struct {
	entry *v1alpha1.Decision
	event *corev1.Event
	// failingSince is zero until an attempt has failed.
	failingSince time.Time
}

func (d *delivery) partsLeft() float64 {
	var parts float64
	if d.entry != nil {
		parts++
	}
	if d.event != nil {
		parts++
	}
	return parts
}

func (r *Recorder) enqueue(d *delivery) {
	select {
	case r.queue <- d:
	default:
		recordFailures.Add(d.partsLeft())
	}
}

// Start writes queued records and retries failed writes. When ctx is done, it makes a final attempt to write all
// remaining records, because the update that was just admitted may be the reason why this pod is being evicted.
func (r *Recorder) Start(ctx context.Context) error {
	// API calls may continue for callTimeout after ctx is done, which gives the final attempt time to finish.
	calls, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(callTimeout, cancel) })
	finished := func(d *delivery) bool { return r.attempt(calls, d) }

	var failed []*delivery
	var retry <-chan time.Time
	pause := firstRetryPause
	for ctx.Err() == nil || len(r.queue) > 0 {
		select {
		case d := <-r.queue:
			if !finished(d) {
				failed = r.keepForRetry(failed, d)
			}
		case <-retry:
			failed = slices.DeleteFunc(failed, finished)
			retry = nil
			pause = min(2*pause, maxRetryPause)
		case <-ctx.Done():
		}
		if len(failed) == 0 {
			pause = firstRetryPause
		} else if retry == nil {
			retry = time.After(pause)
		}
	}
	if lost := slices.DeleteFunc(failed, finished); len(lost) > 0 {
		r.log.Info("Stopping before all records were written to the API server; they remain only in this log", "count", len(lost))
	}
	return nil
}

func (r *Recorder) keepForRetry(failed []*delivery, d *delivery) []*delivery {
	if len(failed) == queueLength {
		r.log.Info("Too many records are waiting to be written to the API server; the oldest record remains only in this log")
		failed = slices.Delete(failed, 0, 1)
	}
	return append(failed, d)
}

// attempt writes the remaining parts of a delivery. It returns true if the delivery succeeded or will not be retried.
func (r *Recorder) attempt(ctx context.Context, d *delivery) (finished bool) {
	err := r.write(ctx, d)
	switch {
	case err == nil:
		return true
	case d.failingSince.IsZero():
		d.failingSince = time.Now()
		recordFailures.Add(d.partsLeft())
		r.log.Error(err, "Cannot write a record to the API server; the guard will try again")
		return false
	case time.Since(d.failingSince) >= giveUpAfter:
		r.log.Error(err, "Gave up writing a record to the API server; it remains only in this log")
		return true
	default:
		return false
	}
}

// write attempts both parts, so that a part that keeps failing does not delay the other. Both writes are idempotent,
// because the API server may have carried out a call that returned an error.
func (r *Recorder) write(ctx context.Context, d *delivery) error {
	var entryErr, eventErr error
	if d.entry != nil {
		var repeated bool
		repeated, entryErr = r.addToStatus(ctx, *d.entry)
		if entryErr == nil {
			d.entry = nil
		}
		if repeated {
			// The replica that wrote the entry writes the Event too.
			d.event = nil
		}
	}
	if d.event != nil {
		eventErr = r.createEvent(ctx, d.event)
		if eventErr == nil {
			d.event = nil
		}
	}
	return errors.Join(entryErr, eventErr)
}
