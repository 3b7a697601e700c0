package report

import (
	"cmp"
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/status"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// describeStates is the table and the findings of fleet --status.
func (r *Fleet) describeStates(p page, names []string) {
	rows := [][]string{{"CLUSTER", "RELEASE", "TARGET", "NODES", "STATE", "CAUSES"}}
	for i, entry := range r.Entries {
		stands := standingOf(entry)
		state := p.paint(stands.style, stands.short)
		if entry.Err != nil {
			rows = append(rows, []string{names[i], "-", "-", "-", state, rules.Plain(entry.Err.Error())})
			continue
		}
		from, to := versionsOf(entry.Status)
		rows = append(rows, []string{names[i], from, to, nodesUpdated(entry.Status), state, causesOfState(entry.Status)})
	}
	p.table(rows)
	p.paragraph(r.totals())
	r.describeCauses(p, names, "What holds an update", "holds", isBlock)
	r.describeCauses(p, names, "What lies ahead", "lies ahead of", isWarning)
}

// versionsOf returns the two ends of the running update, or else just the cluster's release.
func versionsOf(s *status.Result) (from, to string) {
	isKnownToRun := s.Pending || s.Update.IsUnfinished()
	if s.State == progress.Complete || (s.State == progress.Unknown && !isKnownToRun) {
		return cmp.Or(s.Update.Current.String(), "-"), "-"
	}
	return cmp.Or(s.From, "-"), cmp.Or(s.To, "-")
}

func nodesUpdated(s *status.Result) string {
	if s.State == progress.Unknown {
		return "-"
	}
	var all progress.Count
	for _, pool := range s.Pools {
		all.Total += pool.Total
		if !s.AwaitsConfig { // Until then a pool counts the nodes that have the config of the release before.
			all.Updated += pool.Updated
		}
	}
	return fmt.Sprintf("%d/%d", all.Updated, all.Total)
}

// causesOfState says what makes the state what it is, or else what the reader should not overlook.
func causesOfState(s *status.Result) string {
	switch {
	case s.State == progress.Unknown:
		return rules.Plain(s.WhyUnknown)
	case s.State == progress.Stuck:
		return commas(s.Rules(policy.Blocks))
	case len(s.Gaps) > 0:
		return "not checked: " + commas(s.NotChecked())
	case len(s.Findings) > 0:
		return "ahead: " + commas(s.Rules())
	default:
		return ""
	}
}

// arrivedRow mentions any update that the cluster has gone on to, since the verdict leaves that out.
func arrivedRow(name, verdict string, s *status.Result) []string {
	remark := ""
	if s.State != progress.Complete {
		remark = fmt.Sprintf("its update to %s is %s", s.To, s.State)
	}
	return []string{name, update.Current(s.Cluster.Version).String(), "-", verdict, remark}
}

// stateEntryJSON is a cluster of fleet --status that could be read.
type stateEntryJSON struct {
	Source string `json:"source"`
	*statusJSON
}

// failedStateEntryJSON has a state too, so that a program can count on one for each cluster.
type failedStateEntryJSON struct {
	Source string         `json:"source"`
	State  progress.State `json:"state"`
	Error  string         `json:"error"`
}

func encodeState(entry fleet.Entry) any {
	source := text.Line(entry.Source)
	if entry.Err != nil {
		return failedStateEntryJSON{Source: source, State: progress.Unknown, Error: text.Line(entry.Err.Error())}
	}
	return stateEntryJSON{Source: source, statusJSON: (*Status)(entry.Status).encoded()}
}
