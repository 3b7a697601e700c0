// Package check asks of one cluster what the webhook would answer. The commands check and fleet both run it.
package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// Question is what to judge. With an empty request, it is the updates that are likely to come.
type Question struct {
	// Request may have a minor for its version.
	Request configv1.Update
}

// Result is the answer for one cluster.
type Result struct {
	Cluster *source.Cluster
	// Updates is never empty. It has no occasion if the question named the target.
	Updates []policy.Standing
}

// Run reads a cluster and judges it.
func Run(ctx context.Context, from source.Options, question Question) (*Result, error) {
	c, err := source.Read(ctx, from)
	if err != nil {
		return nil, err
	}
	updates := verdictsOn(c, question)
	if len(updates) == 0 {
		return nil, errors.New("the ClusterVersion's status gives no current version, so there is no next one to judge")
	}
	return &Result{Cluster: c, Updates: updates}, nil
}

func verdictsOn(c *source.Cluster, question Question) []policy.Standing {
	request := question.Request
	if request.Version == "" && request.Image == "" {
		verdicts := c.Policy.Standing(c.Version, c.Signatures, c.Snapshot)
		running := progress.Assess(c.Policy, c.Version, c.Snapshot, c.Signatures, c.Time)
		if running.State == progress.Stuck || (running.State == progress.Progressing && !running.Pending) {
			verdicts = append(verdicts, running.Standing())
		}
		return verdicts
	}
	u := update.New(request, c.Version, c.Signatures)
	if minor, err := release.ParseMinor(request.Version); err == nil {
		u = c.Policy.UpdateToMinor(minor, c.Version)
	}
	u.At = cmp.Or(c.At, time.Now())
	return []policy.Standing{{Verdict: c.Policy.Judge(u, c.Snapshot, nil)}}
}

// Worst returns the update with the worst outcome. Of equals it prefers the next minor.
func (r *Result) Worst() *policy.Verdict {
	rank := func(u policy.Standing) int {
		if u.Occasion == update.NextMinor {
			return 1
		}
		return 0
	}
	worst := slices.MaxFunc(r.Updates, func(a, b policy.Standing) int {
		return cmp.Or(cmp.Compare(a.Outcome(), b.Outcome()), rank(a)-rank(b))
	})
	return &worst.Verdict
}
