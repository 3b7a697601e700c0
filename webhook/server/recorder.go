package server

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	clientretry "k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	quietPeriod     = time.Minute
	recentDecisions = 20
	queueLength     = 256
)

// recorder keeps the record of decisions behind the requests' backs. It implements webhook.Recorder.
type recorder struct {
	view  *view
	queue chan v1alpha1.Decision

	mu   sync.Mutex
	last map[subject]time.Time
}

// subject is what is recorded at most once in a quietPeriod.
type subject struct {
	user, target string
	verdict      v1alpha1.Verdict
	// An override has the verdict of any warning, and must not be lost behind one.
	overridden bool
}

func subjectOf(d v1alpha1.Decision) subject {
	return subject{d.User, d.Target, d.Verdict, d.OverrideReason != "" && d.Verdict != v1alpha1.Deny}
}

func newRecorder(v *view) *recorder {
	return &recorder{view: v, queue: make(chan v1alpha1.Decision, queueLength), last: map[subject]time.Time{}}
}

func (r *recorder) CountStranger() { strangers.Inc() }

func (r *recorder) Record(d v1alpha1.Decision, dryRun bool) {
	verdicts.WithLabelValues(string(d.Verdict)).Inc()
	if d.WouldDeny {
		wouldDenials.Inc()
	}
	if dryRun {
		return
	}
	about := subjectOf(d)
	if about.overridden {
		overrides.Inc()
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if d.Time.Sub(r.last[about]) < quietPeriod {
		return
	}
	select {
	case r.queue <- d:
		maps.DeleteFunc(r.last, func(_ subject, at time.Time) bool { return d.Time.Sub(at) >= quietPeriod })
		r.last[about] = d.Time.Time
	default:
		lostRecords.Inc()
	}
}

// Start works through the queue until ctx ends, and then through what is left: the update just admitted may be what is draining this pod.
func (r *recorder) Start(ctx context.Context) error {
	calls, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(callTimeout, cancel) })
	for ctx.Err() == nil || len(r.queue) > 0 {
		select {
		case d := <-r.queue:
			r.keep(calls, d)
		case <-ctx.Done():
		}
	}
	return nil
}

func (r *recorder) keep(ctx context.Context, d v1alpha1.Decision) {
	log := logf.FromContext(ctx)
	repeated, err := r.addToStatus(ctx, d)
	if repeated {
		return
	}
	log.Info("Judged an update", "user", d.User, "target", d.Target, "verdict", d.Verdict,
		"rules", strings.Join(d.Rules, ","), "wouldDeny", d.WouldDeny, "overrideReason", d.OverrideReason)
	if err != nil {
		lostRecords.Inc()
		log.Error(err, "Cannot add the decision to the policy's status")
	}
	if err := r.createEvent(ctx, d); err != nil {
		lostRecords.Inc()
		log.Error(err, "Cannot create an Event for the decision")
	}
}

// addToStatus reports whether another replica has just recorded the same.
func (r *recorder) addToStatus(ctx context.Context, d v1alpha1.Decision) (repeated bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	backoff := clientretry.DefaultRetry
	backoff.Steps, backoff.Jitter = 20, 4
	err = clientretry.RetryOnConflict(backoff, func() error {
		var stored v1alpha1.UpgradePolicy
		if err := r.view.client.Get(ctx, client.ObjectKey{Name: v1alpha1.PolicyName}, &stored); err != nil {
			return err
		}
		repeated = slices.ContainsFunc(stored.Status.Recent, func(e v1alpha1.Decision) bool {
			return subjectOf(e) == subjectOf(d) && d.Time.Sub(e.Time.Time) < quietPeriod
		})
		if repeated {
			return nil
		}
		return writeStatus(ctx, r.view.client, &stored, func(p *v1alpha1.UpgradePolicy) { p.Status.Recent = withDecision(p.Status.Recent, d) })
	})
	return repeated, client.IgnoreNotFound(err)
}

// withDecision puts a decision first. A refusal that is repeated keeps one entry,
// or a controller that retries would push a month of evidence out in twenty minutes.
func withDecision(recent []v1alpha1.Decision, d v1alpha1.Decision) []v1alpha1.Decision {
	same := func(e v1alpha1.Decision) bool { return subjectOf(e) == subjectOf(d) && slices.Equal(e.Rules, d.Rules) }
	if i := slices.IndexFunc(recent, same); i >= 0 && d.Verdict == v1alpha1.Deny {
		if d.Since = recent[i].Since; d.Since == nil {
			d.Since = new(recent[i].Time)
		}
		recent = slices.Delete(recent, i, i+1)
	}
	return slices.Insert(recent, 0, d)[:min(len(recent)+1, recentDecisions)]
}
