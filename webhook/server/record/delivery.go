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
	// queueLength bounds the deliveries that wait for their first attempt, and also those that wait for another.
	queueLength = 256

	firstRetryPause = time.Second
	maxRetryPause   = 30 * time.Second
	// giveUpAfter is well above the time that a single node takes to reboot, and its API server to return.
	giveUpAfter = time.Hour
)

// delivery is what is still to be written of one record. Each part becomes nil once it is written.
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

// Start writes what is queued, and tries again what fails. When ctx ends it makes a last attempt
// at all that is left, since the update just admitted may be what is draining this pod.
func (r *Recorder) Start(ctx context.Context) error {
	// The calls outlive ctx by callTimeout, which is their time for the last attempt.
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
		r.log.Info("Stopping with records that are only in this log", "count", len(lost))
	}
	return nil
}

func (r *Recorder) keepForRetry(failed []*delivery, d *delivery) []*delivery {
	if len(failed) == queueLength {
		r.log.Info("Too many records wait to be written, so the oldest stays only in this log")
		failed = slices.Delete(failed, 0, 1)
	}
	return append(failed, d)
}

// attempt writes what is left of a delivery. It reports whether that was the last attempt that it needs or gets.
func (r *Recorder) attempt(ctx context.Context, d *delivery) (finished bool) {
	err := r.write(ctx, d)
	switch {
	case err == nil:
		return true
	case d.failingSince.IsZero():
		d.failingSince = time.Now()
		recordFailures.Add(d.partsLeft())
		r.log.Error(err, "Cannot write a record, and will try again")
		return false
	case time.Since(d.failingSince) >= giveUpAfter:
		r.log.Error(err, "Gave up writing a record, which stays only in this log")
		return true
	default:
		return false
	}
}

// write tries both parts, so that one that keeps failing does not hold back the other.
// A call that failed may yet have been carried out, so both are safe to repeat.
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
