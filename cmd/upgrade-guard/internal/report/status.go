package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// These limits keep the text report to about one screen. The JSON report has everything.
const (
	barWidth             = 30
	maxBarLabelBytes     = 24
	maxOperatorListBytes = 800
	maxWorkingRows       = 8
	maxWarningsOfRule    = 3
)

// listStatus is the command that lists the findings that the text report leaves out.
const listStatus = "upgrade-guard status -o json"

// Status is the result of the status command.
type Status source.Result

func (s *Status) describe(p page) {
	describeCluster(p, s.Cluster)
	s.describeProgress(p)
	if s.Progress.State == progress.Complete {
		s.describeUnreachedNodes(p)
	} else {
		describeProgressFindings(p, s.Progress.Findings, s.Cluster.Time, maxWarningsOfRule)
	}
	describeLimits(p, s.Cluster, s.Progress.NotChecked, s.Progress.Skipped, s.Cluster.Notes)
}

// describeUnreachedNodes shows the findings of a complete update, which name the nodes that updates do not reach.
func (s *Status) describeUnreachedNodes(p page) {
	for i, finding := range policy.Abridge(s.Progress.Findings, maxWarningsOfRule, listStatus) {
		if i == 0 {
			p.label(notUpdatedByCluster)
		}
		p.finding("", finding)
	}
}

// describeProgressFindings shows what is blocking an update, and then up to limit warnings of each rule.
func describeProgressFindings(p page, findings []policy.Finding, now time.Time, limit int) {
	v := policy.Verdict{Findings: findings}
	for i, finding := range v.Where(policy.BlocksProgress.Is) {
		if i == 0 {
			p.label(blockingNow)
		}
		age := ""
		if !finding.Since.IsZero() {
			age = "This problem has lasted " + ageOf(finding.Since, now) + ". "
		}
		p.finding(age, finding)
	}
	for i, finding := range policy.Abridge(v.Where(policy.Warns.Is), limit, listStatus) {
		if i == 0 {
			p.label(mayStopLater)
		}
		p.finding("", finding)
	}
}

// describeProgress shows the heading, the progress bars and the nodes that are being updated.
func (s *Status) describeProgress(p page) {
	p.heading(styled{text: s.subject()}, states[s.Progress.State].inHeading())
	switch {
	case s.Progress.State == progress.Unknown:
		p.paragraph(text.Sentence(s.Progress.WhyUnknown))
	case s.Progress.Pending:
		p.paragraph("The cluster has not accepted the request yet.")
	}
	if bars := s.bars(); len(bars) > 0 {
		p.preformatted(bars)
	}
	if s.Progress.Message != "" {
		p.paragraph("The cluster says: " + s.Progress.Message)
	}
	if pending := s.Progress.PendingOperators; len(pending) > 0 {
		p.paragraph("Operators that have not updated: " + text.Clip(rules.Plain(strings.Join(pending, ", ")), maxOperatorListBytes) + ".")
	}
	if len(s.Progress.Working) > 0 {
		s.describeWorking(p)
	}
}

func (s *Status) subject() string {
	subject := "Update"
	if s.Progress.From != "" && s.Progress.From != s.Progress.To {
		subject += " from " + s.Progress.From
	}
	if s.Progress.To != "" {
		subject += " to " + s.Progress.To
	}
	if s.Progress.ConfigRollout {
		subject = "Rollout of a MachineConfig change (the cluster stays on " + s.Progress.To + ")"
	}
	isRunning := s.Progress.State != progress.Complete && s.Progress.State != progress.Unknown
	if isRunning && !s.Progress.Started.IsZero() && s.Progress.Started.Before(s.Cluster.Time) {
		subject += ", started " + ageOf(s.Progress.Started, s.Cluster.Time) + " ago"
	}
	return subject
}

func ageOf(since, now time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(now.Sub(since), 0))
}

// bars returns a bar for the operators and one for each pool.
// A request that is not accepted has made no progress to show, unless the previous update is still in progress.
func (s *Status) bars() []string {
	isIdle := s.Progress.Pending && len(s.Progress.Working) == 0 && !s.Progress.Update.IsUnfinished()
	if s.Progress.State == progress.Unknown || isIdle {
		return nil
	}
	var lines []string
	add := func(label string, count progress.Count, remark string) {
		if count.Total == 0 {
			return
		}
		filled := barWidth * count.Updated / count.Total
		bar := strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled)
		line := fmt.Sprintf("%-*s [%s] %d/%d  %s", maxBarLabelBytes, text.Clip(label, maxBarLabelBytes), bar, count.Updated, count.Total, remark)
		lines = append(lines, strings.TrimSpace(line))
	}
	add("operators", s.Progress.Operators, "")
	for _, pool := range s.Progress.Pools {
		remark := ""
		if pool.Paused && pool.Updated < pool.Total {
			remark = "paused"
		}
		add("pool "+pool.Name, progress.Count{Updated: pool.Updated, Total: pool.Total}, remark)
	}
	return lines
}

// describeWorking lists first the nodes that have taken longest.
func (s *Status) describeWorking(p page) {
	working := slices.SortedStableFunc(slices.Values(s.Progress.Working), func(a, b nodes.Work) int {
		return cmp.Or(a.Since, s.Cluster.Time).Compare(cmp.Or(b.Since, s.Cluster.Time))
	})
	rows := [][]styled{cells("NODE", "POOL", "DURATION", "PHASE")}
	for _, work := range working[:min(len(working), maxWorkingRows)] {
		rows = append(rows, cells(work.Node, work.Pool, ageOf(work.Since, s.Cluster.Time), phaseOf(work)))
	}
	if more := len(working) - maxWorkingRows; more > 0 {
		rows = append(rows, cells(fmt.Sprintf("and %d more", more), "", "", ""))
	}
	p.table(rows)
}

func phaseOf(work nodes.Work) string {
	if work.Failed {
		return string(work.Phase) + ", Degraded"
	}
	return string(work.Phase)
}
