// Package check asks of one cluster what the webhook would answer. The commands check and fleet both run it.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Question is what to judge. If it is empty, that is the updates that are likely to come, or the drains of the source's namespace.
type Question struct {
	// Request may have a minor for its version.
	Request configv1.Update
	// Manifest, if set, is judged in place of the request's version and image.
	Manifest *Manifest
}

// Result is the answer for one cluster.
type Result struct {
	Cluster *source.Cluster
	// Updates is empty only for a manifest that asks for no new update. It has no occasion if the question named the target.
	Updates []policy.Standing
}

// Run reads a cluster and judges it.
func Run(ctx context.Context, from source.Options, question Question) (*Result, error) {
	c, err := source.Read(ctx, from)
	if err != nil {
		return nil, err
	}
	if question.Manifest != nil {
		return judgeManifest(c, question)
	}
	updates := verdictsOn(c, question)
	if len(updates) == 0 {
		return nil, errors.New("the ClusterVersion's status gives no current version, so there is no next one to judge")
	}
	return &Result{Cluster: c, Updates: updates}, nil
}

// judgeManifest judges the write that an apply would make, if the webhook would.
func judgeManifest(c *source.Cluster, question Question) (*Result, error) {
	write, err := question.Manifest.appliedTo(c.Version)
	if err != nil {
		return nil, fmt.Errorf("cannot lay the manifest over the ClusterVersion: %w", err)
	}
	write.Time = cmp.Or(c.At, time.Now())
	write.Signatures = c.Signatures
	if question.Request.Force && write.Spec.DesiredUpdate != nil {
		write.Spec.DesiredUpdate.Force = true
	}
	if question.Manifest.hasOverride {
		c.Notes = append(c.Notes, "the manifest has an override. This report does not apply it, but the webhook may")
	}
	result := &Result{Cluster: c}
	if write.AsksForUpdate() {
		result.Updates = []policy.Standing{{Verdict: c.Policy.Judge(write.Update(), c.Snapshot, nil)}}
	}
	return result, nil
}

func verdictsOn(c *source.Cluster, question Question) []policy.Standing {
	if c.Namespace != "" {
		return []policy.Standing{{Type: update.NextMinor, Verdict: c.Policy.JudgeDrains(c.Version, c.Snapshot)}}
	}
	request := question.Request
	if request.Version == "" && request.Image == "" {
		verdicts := c.Policy.Standing(c.Version, c.Signatures, c.Snapshot)
		running := progress.Assess(c.Policy, c.Version, c.Snapshot, c.Signatures, c.Time)
		// An unknown state is left out, since the other verdicts already tell which data is missing.
		if running.State != progress.Complete && running.State != progress.Unknown {
			verdicts = append(verdicts, running.Standing())
		}
		return verdicts
	}
	u := update.New(request, c.Version, c.Signatures)
	if minor, err := release.ParseMinor(request.Version); err == nil {
		u = c.Policy.UpdateToMinor(minor, c.Version)
		u.Request.Force = request.Force
	}
	u.At = cmp.Or(c.At, time.Now())
	return []policy.Standing{{Verdict: c.Policy.Judge(u, c.Snapshot, nil)}}
}

// Warns reports whether any update has a warning, even one that is not fully checked.
func (r *Result) Warns() bool {
	return slices.ContainsFunc(r.Updates, func(u policy.Standing) bool { return u.HasRemarks() })
}

// Outcome returns the worst outcome of any update. The webhook admits a manifest that asks for none.
func (r *Result) Outcome() policy.Outcome {
	if len(r.Updates) == 0 {
		return policy.Passed
	}
	return r.Worst().Outcome()
}

// Worst returns the update with the worst outcome. Of equals it prefers the next minor. There has to be one.
func (r *Result) Worst() *policy.Verdict {
	rank := func(u policy.Standing) int {
		if u.Type == update.NextMinor {
			return 1
		}
		return 0
	}
	worst := slices.MaxFunc(r.Updates, func(a, b policy.Standing) int {
		return cmp.Or(cmp.Compare(a.Outcome(), b.Outcome()), rank(a)-rank(b))
	})
	return &worst.Verdict
}
