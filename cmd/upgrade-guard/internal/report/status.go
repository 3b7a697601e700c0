package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/status"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// These keep a status to about one screen. The JSON has everything.
const (
	barWidth         = 30
	maxBarLabelBytes = 24
	maxWorkingRows   = 8
	maxAheadOfRule   = 3
)

// Status is the answer of the status command.
type Status status.Result

var states = map[progress.State]wording{
	progress.Complete:    {long: "complete", short: "complete", style: green},
	progress.Paused:      {long: "waiting for paused pools", short: "paused", style: yellow},
	progress.Progressing: {long: "progressing", short: "progressing"},
	progress.Unknown:     {long: "UNKNOWN", short: "UNKNOWN", style: yellow},
	progress.Stuck:       {long: "STUCK", short: "STUCK", style: red},
}

func (s *Status) describe(p page) {
	describeCluster(p, s.Cluster)
	s.describeProgress(p)
	if holding := s.Holding(); len(holding) > 0 {
		p.paragraph(p.paint(bold, "What holds it:"))
		for _, finding := range holding {
			p.finding(s.withAge(finding))
		}
	}
	if ahead := s.Ahead(); len(ahead) > 0 {
		p.paragraph(p.paint(bold, "What lies ahead:"))
		for _, finding := range policy.Abridge(ahead, maxAheadOfRule) {
			p.finding(finding)
		}
	}
	for _, gap := range s.Gaps {
		p.paragraph(text.Capitalize(gap.String()))
	}
	describeLimits(p, s.Cluster, s.Cluster.Notes, s.Verdict)
}

// describeProgress gives the headline, the bars and the nodes that are being worked on.
func (s *Status) describeProgress(p page) {
	p.heading(s.subject() + ": " + p.paint(states[s.State].style, states[s.State].long))
	switch {
	case s.State == progress.Unknown:
		p.paragraph(text.Capitalize(asSentence(s.WhyUnknown)))
	case s.Pending:
		p.paragraph("The cluster has not accepted the request yet.")
	}
	if bars := s.bars(); len(bars) > 0 {
		p.chart(bars)
	}
	if len(s.Working) > 0 {
		s.describeWorking(p)
	}
}

func (s *Status) subject() string {
	subject := "Update"
	if s.From != "" && s.From != s.To {
		subject += " from " + s.From
	}
	if s.To != "" {
		subject += " to " + s.To
	}
	isRunning := s.State != progress.Complete && s.State != progress.Unknown
	if isRunning && !s.Started.IsZero() && s.Started.Before(s.Cluster.Time) {
		subject += ", begun " + s.ageOf(s.Started) + " ago"
	}
	return subject
}

func (s *Status) ageOf(since time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(s.Cluster.Time.Sub(since), 0))
}

// bars returns a bar for the operators and one for each pool.
// A request that is not accepted has made no progress to show, unless the update before it is still going on.
func (s *Status) bars() []string {
	isIdle := s.Pending && len(s.Working) == 0 && !s.Update.IsUnfinished()
	if s.State == progress.Unknown || isIdle {
		return nil
	}
	var lines []string
	add := func(label string, count progress.Count, remark string) {
		if count.Total == 0 {
			return
		}
		filled := barWidth * count.Updated / count.Total
		bar := strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled)
		line := fmt.Sprintf("%-*s [%s] %d/%d  %s", maxBarLabelBytes, text.Clip(text.Line(label), maxBarLabelBytes), bar, count.Updated, count.Total, remark)
		lines = append(lines, strings.TrimSpace(line))
	}
	add("operators", s.Operators, "")
	for _, pool := range s.Pools {
		count := progress.Count{Updated: pool.Updated, Total: pool.Total}
		remark := ""
		switch {
		case pool.Paused && (s.AwaitsConfig || pool.Updated < pool.Total):
			remark = "paused"
		case s.AwaitsConfig:
			remark = "not begun"
		}
		if s.AwaitsConfig { // Until then a pool counts the nodes that have the config of the release before.
			count.Updated = 0
		}
		add("pool "+pool.Name, count, remark)
	}
	return lines
}

// describeWorking lists first the nodes that have taken longest.
func (s *Status) describeWorking(p page) {
	working := slices.SortedStableFunc(slices.Values(s.Working), func(a, b nodes.Work) int {
		return cmp.Or(a.Since, s.Cluster.Time).Compare(cmp.Or(b.Since, s.Cluster.Time))
	})
	rows := [][]string{{"NODE", "POOL", "FOR", "PHASE"}}
	for _, work := range working[:min(len(working), maxWorkingRows)] {
		rows = append(rows, []string{text.Line(work.Node), text.Line(work.Pool), s.ageOf(work.Since), phaseOf(work)})
	}
	if more := len(working) - maxWorkingRows; more > 0 {
		rows = append(rows, []string{fmt.Sprintf("and %d more", more), "", "", ""})
	}
	p.table(rows)
}

func phaseOf(work nodes.Work) string {
	if work.Failed {
		return string(work.Phase) + ", Degraded"
	}
	return string(work.Phase)
}

func (s *Status) withAge(f policy.Finding) policy.Finding {
	if !f.Since.IsZero() {
		f.Finding = f.WithPreface("for " + s.ageOf(f.Since) + ": ")
	}
	return f
}
