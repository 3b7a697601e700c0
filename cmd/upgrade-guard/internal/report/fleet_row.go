package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// versionsOf returns the start and the target of the update that a row is about. Either may be empty.
func versionsOf(entry fleet.Entry) (from, to string) {
	if entry.Err != nil {
		return "", ""
	}
	current := update.Current(entry.Cluster.Version).String()
	switch {
	case entry.Outcome() == policy.Hosted:
		return current, ""
	case entry.State() == "":
		return current, entry.Worst().Update.Name()
	case !entry.Progress.IsInProgress() || entry.Progress.ConfigRollout:
		return current, ""
	}
	from = cmp.Or(entry.Progress.From, current)
	if entry.Arrived || from == entry.Progress.To {
		return from, ""
	}
	return from, entry.Progress.To
}

func nodesUpdated(entry fleet.Entry) string {
	if entry.Err != nil || entry.State() == progress.Unknown {
		return "-"
	}
	var all progress.Count
	for _, pool := range entry.Progress.Pools {
		all.Total += pool.Total
		all.Updated += pool.Updated
	}
	return fmt.Sprintf("%d/%d", all.Updated, all.Total)
}

// causesOf says what decides the outcome of a row, and which rules expect a problem at a later hop.
func causesOf(entry fleet.Entry) string {
	causes := causesOfOutcome(entry)
	if entry.Err != nil {
		return causes
	}
	later := policy.Verdict{Findings: entry.LaterProblems()}
	if names := later.Rules(policy.AnyEffect); len(names) > 0 {
		causes = strings.TrimPrefix(causes+"; "+commas(names)+" (at a later hop)", "; ")
	}
	return causes
}

func causesOfOutcome(entry fleet.Entry) string {
	switch {
	case entry.Err != nil:
		return entry.Err.Error()
	case entry.State() == progress.Unknown:
		return entry.Progress.WhyUnknown
	case entry.Arrived && entry.Progress.State != progress.Complete:
		return fmt.Sprintf("a later update to %s is %s", entry.Progress.To, entry.Progress.State)
	}
	worst := entry.Worst()
	switch worst.Outcome() {
	case policy.Stuck, policy.Blocked, policy.WouldBlock:
		return commas(worst.Blockers())
	case policy.NotChecked:
		return "not checked: " + commas(worst.NotChecked.Rules())
	case policy.Warned:
		if worst.Progress != nil && worst.Progress.State == progress.Complete {
			return "some nodes are not updated by the cluster: " + commas(worst.Rules(policy.AnyEffect))
		}
		if worst.Progress != nil {
			return "may stop the update later: " + commas(worst.Rules(policy.AnyEffect))
		}
		return cmp.Or(commas(worst.Rules(policy.AnyEffect)), "the cluster would not start the update")
	case policy.Passed:
		if worst.Progress == nil && len(worst.Skipped) > 0 {
			return "skipped: " + commas(worst.Skipped.Rules())
		}
	default:
	}
	return ""
}
