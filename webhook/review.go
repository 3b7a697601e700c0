package webhook

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

// review is the handling of one change.
type review struct {
	*Handler
	*change

	verdict policy.Verdict
	// forbiddenWrite is the effect of writing an override without the right to, or else zero.
	forbiddenWrite policy.Effect
	// overrideFault says why an override that is present did not count, or not in full.
	overrideFault string

	// The right to override costs an API call, so it is looked up once, and only if it matters.
	rightAsked, rightHeld bool
	rightErr              error
}

func (r *review) run(ctx context.Context) admission.Response {
	pol, snapshot := r.Cluster.View()
	if r.writesOverride() && !r.mayOverride(ctx) {
		r.forbiddenWrite = policy.Blocks
		if pol.Mode == v1alpha1.Audit {
			r.forbiddenWrite = policy.Audited
		}
	}
	if !r.requestsUpdate() {
		if r.forbiddenWrite == 0 {
			return admission.Allowed("")
		}
		return r.respond(r.decision())
	}

	// Any pod can reach the port. It may learn the verdict, but neither read node names nor write the record.
	watched := r.Cluster.IsWatched(r.old.UID)
	if !watched {
		snapshot = snapshot.Anonymous()
	}
	signatures := func() ([]corev1.ConfigMap, error) { return r.Cluster.Signatures(ctx) }
	update := cluster.NewUpdate(*r.new.Spec.DesiredUpdate, &r.old, signatures)
	r.verdict = pol.Judge(update, snapshot, nil)
	if waived := r.weighOverride(ctx); len(waived) > 0 {
		r.verdict = pol.Judge(update, snapshot, waived)
	}

	decision := r.decision()
	if decision.Verdict == v1alpha1.Deny && r.leftToAPIServer() {
		return abstained(r.whyNoRight())
	}
	if watched {
		r.Recorder.Record(decision, r.DryRun != nil && *r.DryRun)
	} else {
		r.Recorder.CountStranger()
	}
	return r.respond(decision)
}

// weighOverride returns the rules to waive. A request that needs no override is not held to one.
func (r *review) weighOverride(ctx context.Context) []string {
	if !r.verdict.Has(policy.Blocks) && !r.verdict.Has(policy.Audited) {
		return nil
	}
	update := r.verdict.Update
	goesBack := !update.Target.IsZero() && update.Target.Before(update.Current)
	switch waived, fault := r.override().Waives(update.Request); {
	case len(waived) > 0 && goesBack && r.override().CoversAll() && r.overridePredatesRelease():
		// It was left over from the update to this target, and Git is asking for that target again.
		r.overrideFault = "it was written before the cluster went on to " + update.Current.String() + ", so it does not cover going back"
	case len(waived) > 0 && !r.mayOverride(ctx):
		r.overrideFault = r.whyNoRight()
	default:
		r.overrideFault = fault
		return waived
	}
	return nil
}

// leftToAPIServer reports whether the request carries a full override whose author the guard could not check.
// A broken guard must not be worse than a dead one, so it then fails the call: the API server has made the same
// check to choose the entry that fails open. A patch takes that entry whoever asks, so it is answered here.
func (r *review) leftToAPIServer() bool {
	update := r.verdict.Update
	waived, _ := r.override().Waives(update.Request)
	patch := strings.HasPrefix(update.Request.Version, update.Current.Minor().String()+".")
	return r.rightErr != nil && len(waived) > 0 && r.override().CoversAll() && !patch
}

func (r *review) mayOverride(ctx context.Context) bool {
	if !r.rightAsked {
		r.rightAsked = true
		r.rightHeld, r.rightErr = r.Cluster.MayOverride(ctx, r.UserInfo)
	}
	return r.rightHeld && r.rightErr == nil
}

func (r *review) whyNoRight() string {
	user := strconv.Quote(quoted(r.UserInfo.Username))
	if r.rightErr != nil {
		return fmt.Sprintf("upgrade-guard could not check whether user %s may override (%s)", user, quoted(r.rightErr.Error()))
	}
	return fmt.Sprintf("user %s lacks the verb override on upgradepolicies/cluster, which ClusterRole upgrade-guard-override grants", user)
}

func (r *review) decision() v1alpha1.Decision {
	d := v1alpha1.Decision{Time: metav1.Now(), User: quoted(r.UserInfo.Username), Verdict: v1alpha1.Allow}
	if r.requestsUpdate() {
		d.Target, d.Rules = r.verdict.Update.Name(), r.verdict.Rules()
		d.Verdict, d.WouldDeny = r.verdict.Outcome(), r.verdict.WouldDeny()
	}
	switch {
	case r.forbiddenWrite == policy.Blocks:
		d.Verdict, d.WouldDeny = v1alpha1.Deny, false
	case r.forbiddenWrite == policy.Audited && d.Verdict != v1alpha1.Deny:
		d.Verdict, d.WouldDeny = v1alpha1.Warn, true
	}
	if r.verdict.Has(policy.Overridden) {
		d.OverrideReason = r.override().Reason()
	}
	return d
}
