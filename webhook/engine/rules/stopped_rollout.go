package rules

import (
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// StopRollouts lists the rules that find what has stopped a drain or the rollout of a MachineConfigPool.
// OpenShift accepts the next minor update on top of a stopped rollout, so a request also gets those findings.
//
// The findings are cached with the snapshot. These rules must therefore take every age from the snapshot, never from Input.At.
var StopRollouts = []Rule{StalledPool, BlockedDrain, blockingWebhook}

// lastUpdate is everything else that those rules may read of the update in progress, for a question.
type lastUpdate struct {
	lastCompleted release.Version
	started       time.Time
}

func lastUpdateOf(in Input) lastUpdate {
	last := lastUpdate{lastCompleted: in.LastCompleted()}
	if history := in.Stored.Status.History; len(history) > 0 {
		last.started = history[0].StartedTime.UTC()
	}
	return last
}

// followsRollout reports whether the update is requested while an earlier update or a rollout has work left.
func (in Input) followsRollout() bool {
	// A pool that never got its new config has work left, although it has nothing to roll out.
	mayHaveWorkLeft := in.IsUnfinished() || in.Cluster.IsRollingOut() || slices.ContainsFunc(in.Cluster.Pools, mayLackConfig)
	return in.Phase == update.Requested && !in.Current.IsZero() && mayHaveWorkLeft &&
		in.Cluster.Coverage(nodes.Kinds...).Extent <= kind.Partial
}

func (r Rule) stopsRollouts() bool {
	return slices.ContainsFunc(StopRollouts, func(other Rule) bool { return other.Name == r.Name })
}

// rolloutBlockers takes a request, and returns the findings of the rule that are blocking the update in progress.
func (r Rule) rolloutBlockers(in Input) []Finding {
	in.rule = r.Name
	in.Update = update.Update{Phase: update.InProgress, Stored: in.Stored, Current: in.Current, Target: in.Current, NamedBy: update.FromStatus}
	if r.whyNotRun(in) != NothingMissing {
		return nil
	}
	return slices.DeleteFunc(r.findNotExempt(in), func(f Finding) bool { return !f.BlocksProgress || f.sparesNextUpdate })
}

// withRolloutBlockers adds the blockers of the update in progress to the findings on a request.
// A blocker replaces the request's own finding on the same subjects, which could only predict the problem.
func withRolloutBlockers(own, blockers []Finding) []Finding {
	own = slices.DeleteFunc(own, func(f Finding) bool { return slices.ContainsFunc(blockers, f.hasSameSubjects) })
	for i := range blockers {
		blockers[i].Certain, blockers[i].BlocksProgress, blockers[i].Since = true, false, time.Time{}
	}
	return append(blockers, own...)
}

func (f *Finding) hasSameSubjects(other Finding) bool {
	return slices.Equal(f.Objects, other.Objects) && f.part == other.part && (len(f.Objects) > 0 || f.Reason == other.Reason)
}

// isRolloutStopped takes a request, and reports whether an enabled rule finds that a drain or a rollout has stopped.
func (in Input) isRolloutStopped() bool {
	return in.followsRollout() && slices.ContainsFunc(StopRollouts, func(r Rule) bool {
		if slices.Contains(in.Disabled, r.Name) {
			return false
		}
		asked := question{rule: r.Name, current: in.Current, unfinished: in.IsUnfinished(), follows: lastUpdateOf(in)}
		return cluster.Memoized(in.Cluster, stoppedQuestion(asked), func() bool { return len(r.rolloutBlockers(in)) > 0 })
	})
}

// stoppedQuestion is the cache key of isRolloutStopped.
type stoppedQuestion question
