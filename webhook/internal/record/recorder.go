// Package record keeps what the guard has decided, and what it would decide now:
// in its log, in Events, in the policy's status and in metrics.
package record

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
	"github.com/upgrade-guard/upgrade-guard/webhook/internal/view"
)

const (
	// name is the guard's name as the source of Events.
	name = "upgrade-guard"

	callTimeout     = 5 * time.Second
	quietPeriod     = time.Minute
	recentDecisions = 20
	queueLength     = 256
)

// Recorder records decisions in the background, so that a slow write delays no request. It implements webhook.Recorder.
type Recorder struct {
	view   *view.View
	client client.Client
	queue  chan entry

	mu   sync.Mutex
	last map[subject]time.Time
}

type entry struct {
	v1alpha1.Decision
	dryRun bool
}

// subject identifies decisions that repeat each other. Each subject is recorded at most once in a quietPeriod.
type subject struct {
	user    string
	target  string
	verdict v1alpha1.Verdict
	// An overridden or forced request can get the same verdict as a plain one, and must not count as its repeat.
	overridden bool
	forced     bool
	dryRun     bool
}

func subjectOf(d v1alpha1.Decision) subject {
	return subject{
		user:       d.User,
		target:     d.Target,
		verdict:    d.Verdict,
		overridden: d.OverrideReason != "" && d.Verdict != v1alpha1.Deny,
		forced:     d.Forced,
	}
}

// NewRecorder returns a recorder that writes once it is started.
func NewRecorder(v *view.View, c client.Client) *Recorder {
	return &Recorder{
		view:   v,
		client: c,
		queue:  make(chan entry, queueLength),
		last:   map[subject]time.Time{},
	}
}

// CountStranger counts a review that lacks the ClusterVersion's UID.
func (r *Recorder) CountStranger() { strangers.Inc() }

// Record counts a decision, and queues it unless it is a repeat. A dry run is queued only if it is, or would be,
// refused. ACM and TALM send no real request after a refused dry run, so it is the only trace of their attempt.
func (r *Recorder) Record(d v1alpha1.Decision, dryRun bool) {
	verdicts.WithLabelValues(string(d.Verdict)).Inc()
	if d.WouldDeny {
		wouldDenials.Inc()
	}
	if dryRun && d.Verdict != v1alpha1.Deny && !d.WouldDeny {
		return
	}
	about := subjectOf(d)
	about.dryRun = dryRun
	if about.overridden && !dryRun {
		overrides.Inc()
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if d.Time.Sub(r.last[about]) < quietPeriod {
		return
	}
	select {
	case r.queue <- entry{Decision: d, dryRun: dryRun}:
		maps.DeleteFunc(r.last, func(_ subject, at time.Time) bool { return d.Time.Sub(at) >= quietPeriod })
		r.last[about] = d.Time.Time
	default:
		lostRecords.Inc()
	}
}

// Start writes queued decisions. When ctx ends it writes the rest, since the update just admitted may be what is draining this pod.
func (r *Recorder) Start(ctx context.Context) error {
	// The calls outlive ctx by callTimeout, which is their time to empty the queue.
	calls, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(callTimeout, cancel) })
	for ctx.Err() == nil || len(r.queue) > 0 {
		select {
		case e := <-r.queue:
			if e.dryRun {
				logDecision(calls, "Judged a dry run", e.Decision)
			} else {
				r.keep(calls, e.Decision)
			}
		case <-ctx.Done():
		}
	}
	return nil
}

func (r *Recorder) keep(ctx context.Context, d v1alpha1.Decision) {
	log := logf.FromContext(ctx)
	repeated, err := r.addToStatus(ctx, d)
	if repeated {
		return
	}
	logDecision(ctx, "Judged an update", d)
	if err != nil {
		lostRecords.Inc()
		log.Error(err, "Cannot add the decision to the policy's status")
	}
	if err := r.createEvent(ctx, d); err != nil {
		lostRecords.Inc()
		log.Error(err, "Cannot create an Event for the decision")
	}
}

func logDecision(ctx context.Context, message string, d v1alpha1.Decision) {
	logf.FromContext(ctx).Info(message,
		"user", d.User,
		"target", d.Target,
		"verdict", d.Verdict,
		"rules", strings.Join(d.Rules, ","),
		"wouldDeny", d.WouldDeny,
		"overrideReason", d.OverrideReason,
		"forced", d.Forced,
	)
}

// addToStatus adds a decision to status.recent, unless another replica has just recorded the same one.
func (r *Recorder) addToStatus(ctx context.Context, d v1alpha1.Decision) (repeated bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	backoff := clientretry.DefaultRetry
	backoff.Steps = 20
	backoff.Jitter = 4
	err = clientretry.RetryOnConflict(backoff, func() error {
		var stored v1alpha1.UpgradePolicy
		if err := r.client.Get(ctx, client.ObjectKey{Name: v1alpha1.PolicyName}, &stored); err != nil {
			return err
		}
		repeated = slices.ContainsFunc(stored.Status.Recent, func(e v1alpha1.Decision) bool {
			return subjectOf(e) == subjectOf(d) && d.Time.Sub(e.Time.Time) < quietPeriod
		})
		if repeated {
			return nil
		}
		stored.Status.Recent = withDecision(stored.Status.Recent, d)
		return writeStatus(ctx, r.client, &stored)
	})
	return repeated, client.IgnoreNotFound(err)
}

// withDecision puts a decision first. A refusal that is repeated keeps one entry,
// or a controller that retries would push a month of evidence out in twenty minutes.
func withDecision(recent []v1alpha1.Decision, d v1alpha1.Decision) []v1alpha1.Decision {
	same := func(e v1alpha1.Decision) bool { return subjectOf(e) == subjectOf(d) && slices.Equal(e.Rules, d.Rules) }
	if i := slices.IndexFunc(recent, same); i >= 0 && d.Verdict == v1alpha1.Deny {
		d.Since = recent[i].Since
		if d.Since == nil {
			d.Since = new(recent[i].Time)
		}
		recent = slices.Delete(recent, i, i+1)
	}
	recent = slices.Insert(recent, 0, d)
	return recent[:min(len(recent), recentDecisions)]
}
