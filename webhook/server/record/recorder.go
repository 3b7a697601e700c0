// Package record reports the guard's decisions and its current assessment of the cluster. It writes them to the log, to
// Events, to the policy's status and to metrics.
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
	// name identifies the guard as the source of Events.
	name = "upgrade-guard"

	callTimeout = 5 * time.Second
	quietPeriod = time.Minute
)

// Recorder implements webhook.Recorder. It logs immediately and writes to the API server in the background, so that a
// slow write delays neither the request nor the log line.
type Recorder struct {
	view   *view.View
	client client.Client
	log    logr.Logger
	queue  chan *delivery

	mu   sync.Mutex
	last map[recordKey]time.Time
}

// recordKey identifies records that are duplicates of each other. Each key is recorded at most once per quietPeriod.
type recordKey struct {
	user    string
	target  string
	verdict v1alpha1.Verdict
	// An overridden or forced request can get the same verdict as an ordinary request, but is not a duplicate of it.
	overrideReason string
	approvedBy     string
	forced         bool
	dryRun         bool
	// override is set only when the record is about setting an override instead of a decision.
	override policy.Override
	// A request that is repeated after the policy has changed is not a duplicate.
	policyGeneration int64
	// policyChange is set only when the record is about a change to the policy.
	policyChange string
}

func keyOf(d v1alpha1.Decision) recordKey {
	key := recordKey{
		user:             d.User,
		target:           d.Target,
		verdict:          d.Verdict,
		forced:           d.Forced,
		policyGeneration: d.PolicyGeneration,
	}
	if d.Verdict != v1alpha1.Deny {
		key.overrideReason = d.OverrideReason
		key.approvedBy = d.ApprovedBy
	}
	return key
}

// NewRecorder returns a recorder that writes to the API server once it is started.
func NewRecorder(v *view.View, c client.Client) *Recorder {
	return &Recorder{
		view:   v,
		client: c,
		log:    logf.Log,
		queue:  make(chan *delivery, queueLength),
		last:   map[recordKey]time.Time{},
	}
}

// CountUnverifiedCaller counts a review that does not contain the UID of the cluster's ClusterVersion.
func (r *Recorder) CountUnverifiedCaller() { unverifiedCallers.Inc() }

// Record counts a decision in the metrics, and records it unless it is a duplicate.
//
// A dry run is only logged, and only if it was refused or would be refused in enforce mode. Advanced Cluster Management
// and Topology Aware Lifecycle Manager send no real request after a refused dry run, so the log line is the only trace
// of their attempt.
func (r *Recorder) Record(d v1alpha1.Decision, dryRun bool) {
	verdicts.WithLabelValues(string(d.Verdict)).Inc()
	if d.WouldDeny {
		wouldDenials.Inc()
	}
	if dryRun && d.Verdict != v1alpha1.Deny && !d.WouldDeny {
		return
	}
	key := keyOf(d)
	key.dryRun = dryRun
	if key.overrideReason != "" && !dryRun {
		overrides.Inc()
	}
	if !r.claim(key, d.Time.Time) {
		return
	}
	if dryRun {
		r.logDecision("Judged a dry run", d)
		return
	}
	r.logDecision("Judged an update", d)
	r.enqueue(&delivery{entry: &d, event: decisionEvent(d)})
}

// RecordOverride records that a user has set or changed the override, unless the record is a duplicate.
func (r *Recorder) RecordOverride(user string, override policy.Override, at time.Time) {
	key := recordKey{user: user, override: override}
	if !r.claim(key, at) {
		return
	}
	shown := override.Summary()
	r.log.Info("An override was set",
		"user", user,
		"target", shown.Target,
		"rules", shown.Rules,
		"overrideReason", shown.Reason,
	)
	r.enqueue(&delivery{event: overrideEvent(key, at)})
}

// claim reports whether key should be recorded now. If so, it starts the quiet period for key.
func (r *Recorder) claim(key recordKey, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.last, func(_ recordKey, at time.Time) bool { return now.Sub(at) >= quietPeriod })
	if _, quiet := r.last[key]; quiet {
		return false
	}
	r.last[key] = now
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
		"approvedBy", d.ApprovedBy,
		"policyGeneration", d.PolicyGeneration,
	)
}
