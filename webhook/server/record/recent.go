package record

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	clientretry "k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const recentDecisions = 20

// statusBackoff paces the attempts to write the status, which all replicas write.
func statusBackoff() wait.Backoff {
	backoff := clientretry.DefaultRetry
	backoff.Steps = 20
	backoff.Jitter = 4
	return backoff
}

// addToStatus adds a decision to status.recent. It does nothing if the decision is already there, or if it repeats a
// decision that another replica has recorded. In the second case, repeated is true.
func (r *Recorder) addToStatus(ctx context.Context, d v1alpha1.Decision) (repeated bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// The entry of an earlier attempt is recognized by its time, and the API server stores only whole seconds.
	d.Time = d.Time.Rfc3339Copy()
	err = clientretry.RetryOnConflict(statusBackoff(), func() error {
		var stored v1alpha1.UpgradePolicy
		if err := r.client.Get(ctx, client.ObjectKey{Name: v1alpha1.PolicyName}, &stored); err != nil {
			return err
		}
		now := time.Now()
		similar := pastEntriesLike(stored.Status.Recent, d, now)
		if slices.ContainsFunc(similar, func(e v1alpha1.Decision) bool { return covers(e, d) }) {
			return nil
		}
		repeated = slices.ContainsFunc(similar, func(e v1alpha1.Decision) bool {
			return d.Time.Sub(e.Time.Time).Abs() < quietPeriod
		})
		if repeated {
			return nil
		}
		stored.Status.Recent = withDecision(stored.Status.Recent, d, now)
		return writeStatus(ctx, r.client, &stored)
	})
	return repeated, client.IgnoreNotFound(err)
}

// pastEntriesLike returns the entries that have the same key as d. It ignores entries that are dated in the future. They
// come from a wrong clock or a manual edit, and must not prevent a real decision from being recorded.
func pastEntriesLike(recent []v1alpha1.Decision, d v1alpha1.Decision, now time.Time) []v1alpha1.Decision {
	var similar []v1alpha1.Decision
	for _, e := range recent {
		if keyOf(e) == keyOf(d) && !e.Time.After(now) {
			similar = append(similar, e)
		}
	}
	return similar
}

// covers reports whether entry already records d. That is the case if d was made at the time of the entry, or during the
// series of repeated refusals that the entry summarizes.
func covers(entry, d v1alpha1.Decision) bool {
	return !d.Time.Time.Before(firstTime(entry)) && !d.Time.After(entry.Time.Time)
}

func firstTime(entry v1alpha1.Decision) time.Time {
	if entry.Since != nil {
		return entry.Since.Time
	}
	return entry.Time.Time
}

// withDecision adds a decision to the entries. Repeated refusals share one entry. Otherwise a controller that keeps
// retrying would replace all older entries within twenty minutes.
func withDecision(recent []v1alpha1.Decision, d v1alpha1.Decision, now time.Time) []v1alpha1.Decision {
	earlier := slices.IndexFunc(recent, func(e v1alpha1.Decision) bool {
		return keyOf(e) == keyOf(d) && sameRules(e, d) && !e.Time.After(d.Time.Time)
	})
	if earlier >= 0 && d.Verdict == v1alpha1.Deny {
		d.Since = recent[earlier].Since
		if d.Since == nil {
			d.Since = new(recent[earlier].Time)
		}
		recent = slices.Delete(recent, earlier, earlier+1)
	}
	// A decision that is written late is placed after newer decisions, but never after an entry that is dated in the future.
	position := 0
	for position < len(recent) && recent[position].Time.After(d.Time.Time) && !recent[position].Time.After(now) {
		position++
	}
	recent = slices.Insert(recent, position, d)
	return recent[:min(len(recent), recentDecisions)]
}

func sameRules(a, b v1alpha1.Decision) bool {
	return slices.Equal(a.Rules, b.Rules) && slices.Equal(a.BlockedBy, b.BlockedBy) && slices.Equal(a.Overridden, b.Overridden)
}
