// Package record keeps what the guard has decided, and what it would decide now:
// in its log, in Events, in the policy's status and in metrics.
package record

import (
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

const (
	// name is the guard's name as the source of Events.
	name = "upgrade-guard"

	callTimeout = 5 * time.Second
	quietPeriod = time.Minute
)

// Recorder logs at once, and writes to the API server in the background, so that a slow write
// delays neither a request nor a log line. It implements webhook.Recorder.
type Recorder struct {
	view   *view.View
	client client.Client
	log    logr.Logger
	queue  chan *delivery

	mu   sync.Mutex
	last map[subject]time.Time
}

// subject identifies records that repeat each other. Each subject is recorded at most once in a quietPeriod.
type subject struct {
	user    string
	target  string
	verdict v1alpha1.Verdict
	// An overridden or forced request can get the same verdict as a plain one, and must not count as its repeat.
	overrideReason string
	forced         bool
	dryRun         bool
	// override is set if the record is of setting an override, and not of a decision.
	override policy.Override
}

func subjectOf(d v1alpha1.Decision) subject {
	about := subject{
		user:    d.User,
		target:  d.Target,
		verdict: d.Verdict,
		forced:  d.Forced,
	}
	if d.Verdict != v1alpha1.Deny {
		about.overrideReason = d.OverrideReason
	}
	return about
}

// NewRecorder returns a recorder that writes to the API server once it is started.
func NewRecorder(v *view.View, c client.Client) *Recorder {
	return &Recorder{
		view:   v,
		client: c,
		log:    logf.Log,
		queue:  make(chan *delivery, queueLength),
		last:   map[subject]time.Time{},
	}
}

// CountUnverifiedCaller counts a review that lacks the ClusterVersion's UID.
func (r *Recorder) CountUnverifiedCaller() { strangers.Inc() }

// Record counts a decision, and records it unless it is a repeat. A dry run is only logged, and only if it is, or would be,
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
	if about.overrideReason != "" && !dryRun {
		overrides.Inc()
	}
	if !r.claim(about, d.Time.Time) {
		return
	}
	if dryRun {
		r.logDecision("Judged a dry run", d)
		return
	}
	r.logDecision("Judged an update", d)
	r.enqueue(&delivery{entry: &d, event: decisionEvent(d)})
}

// RecordOverride records that a user has set or changed the override, unless that is a repeat.
func (r *Recorder) RecordOverride(user string, override policy.Override, at time.Time) {
	about := subject{user: user, override: override}
	if !r.claim(about, at) {
		return
	}
	r.log.Info("An override was set",
		"user", user,
		"target", override.Target(),
		"rules", override.Rules(),
		"overrideReason", override.Reason(),
	)
	r.enqueue(&delivery{event: overrideEvent(about, at)})
}

// claim reports whether the subject is due to be recorded. If so, its quiet period begins.
func (r *Recorder) claim(about subject, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.last, func(_ subject, at time.Time) bool { return now.Sub(at) >= quietPeriod })
	if _, quiet := r.last[about]; quiet {
		return false
	}
	r.last[about] = now
	return true
}

func (r *Recorder) logDecision(message string, d v1alpha1.Decision) {
	r.log.Info(message,
		"user", d.User,
		"target", d.Target,
		"verdict", d.Verdict,
		"rules", strings.Join(d.Rules, ","),
		"wouldDeny", d.WouldDeny,
		"overrideReason", d.OverrideReason,
		"forced", d.Forced,
		"blockedBy", strings.Join(d.BlockedBy, ","),
		"wouldBeBlockedBy", strings.Join(d.WouldBeBlockedBy, ","),
		"overridden", strings.Join(d.Overridden, ","),
	)
}
