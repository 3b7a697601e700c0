package record

import (
	"context"
	"slices"
	"time"

	clientretry "k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const recentDecisions = 20

// addToStatus adds a decision to status.recent, unless it is there already, or repeats one that another replica has recorded.
func (r *Recorder) addToStatus(ctx context.Context, d v1alpha1.Decision) (repeated bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// The API server keeps whole seconds, and an earlier attempt's entry is known by its time.
	d.Time = d.Time.Rfc3339Copy()
	backoff := clientretry.DefaultRetry
	backoff.Steps = 20
	backoff.Jitter = 4
	err = clientretry.RetryOnConflict(backoff, func() error {
		var stored v1alpha1.UpgradePolicy
		if err := r.client.Get(ctx, client.ObjectKey{Name: v1alpha1.PolicyName}, &stored); err != nil {
			return err
		}
		now := time.Now()
		alike := pastEntriesLike(stored.Status.Recent, d, now)
		if slices.ContainsFunc(alike, func(e v1alpha1.Decision) bool { return standsFor(e, d) }) {
			return nil
		}
		repeated = slices.ContainsFunc(alike, func(e v1alpha1.Decision) bool {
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

// pastEntriesLike returns the entries with the subject of d. One that is dated in the future
// was written by a wrong clock or by hand, and must not pass for the record of anything.
func pastEntriesLike(recent []v1alpha1.Decision, d v1alpha1.Decision, now time.Time) []v1alpha1.Decision {
	var alike []v1alpha1.Decision
	for _, e := range recent {
		if subjectOf(e) == subjectOf(d) && !e.Time.After(now) {
			alike = append(alike, e)
		}
	}
	return alike
}

// standsFor reports whether d was made at the time of the entry, or within its run of repeated refusals.
func standsFor(entry, d v1alpha1.Decision) bool {
	return !d.Time.Time.Before(firstTime(entry)) && !d.Time.After(entry.Time.Time)
}

func firstTime(entry v1alpha1.Decision) time.Time {
	if entry.Since != nil {
		return entry.Since.Time
	}
	return entry.Time.Time
}

// withDecision adds a decision to the entries. A refusal that is repeated keeps one entry,
// or a controller that retries would push a month of evidence out in twenty minutes.
func withDecision(recent []v1alpha1.Decision, d v1alpha1.Decision, now time.Time) []v1alpha1.Decision {
	earlier := slices.IndexFunc(recent, func(e v1alpha1.Decision) bool {
		return subjectOf(e) == subjectOf(d) && sameRules(e, d) && !e.Time.After(d.Time.Time)
	})
	if earlier >= 0 && d.Verdict == v1alpha1.Deny {
		d.Since = recent[earlier].Since
		if d.Since == nil {
			d.Since = new(recent[earlier].Time)
		}
		recent = slices.Delete(recent, earlier, earlier+1)
	}
	// A decision that is written late goes below those made since, but never below an entry from the future.
	place := 0
	for place < len(recent) && recent[place].Time.After(d.Time.Time) && !recent[place].Time.After(now) {
		place++
	}
	recent = slices.Insert(recent, place, d)
	return recent[:min(len(recent), recentDecisions)]
}

func sameRules(a, b v1alpha1.Decision) bool {
	return slices.Equal(a.Rules, b.Rules) && slices.Equal(a.BlockedBy, b.BlockedBy) && slices.Equal(a.Overridden, b.Overridden)
}
