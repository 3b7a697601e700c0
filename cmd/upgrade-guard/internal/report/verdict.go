package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// wording holds the words for an outcome or a state.
type wording struct {
	// long is for a heading, short is for a table, and counted follows a number in the totals of a fleet.
	long, short, counted string
	style                style
}

var outcomes = map[policy.Outcome]wording{
	policy.Hosted:     {short: "hosted", counted: "with a hosted control plane"},
	policy.Passed:     {long: "no problems found", short: "no problems found", counted: "with no problems found", style: green},
	policy.Warned:     {long: "not blocked, but there are warnings", short: "warnings", counted: "with warnings", style: yellow},
	policy.WouldBlock: {long: "WOULD BE BLOCKED (audit mode)", short: "WOULD BE BLOCKED", counted: "that would be blocked (audit mode)", style: yellow},
	policy.NotChecked: {long: "NOT FULLY CHECKED", short: "NOT FULLY CHECKED", counted: "not fully checked", style: yellow},
	policy.Failed:     {short: "ERROR", counted: "with an error", style: red},
	policy.Blocked:    {long: "BLOCKED", short: "BLOCKED", counted: "blocked", style: red},
}

var states = map[progress.State]wording{
	progress.Complete:    {long: "complete", short: "complete", counted: "complete", style: green},
	progress.Paused:      {long: "paused (only paused pools are left to update)", short: "paused", counted: "paused", style: yellow},
	progress.Progressing: {long: "progressing", short: "progressing", counted: "progressing"},
	progress.Unknown:     {long: "UNKNOWN", short: "UNKNOWN", counted: "unknown", style: yellow},
	progress.Stuck:       {long: "STUCK", short: "STUCK", counted: "stuck", style: red},
}

func (w wording) inHeading() styled { return styled{w.long, w.style} }

func (w wording) inTable() styled { return styled{w.short, w.style} }

// These labels introduce the findings of an update in progress.
const (
	blockingNow         = "Blocking the update now:"
	mayStopLater        = "Not blocking the update yet, but may stop it later:"
	notUpdatedByCluster = "Nodes that the cluster does not update:"
)

func describeCluster(p page, c *source.Cluster) {
	name := cmp.Or(c.Name, c.ID(), "with no name or ID")
	if c.Name != "" && c.ID() != "" {
		name += " (" + c.ID() + ")"
	}
	p.title("Cluster " + name + ", as of " + c.Time.Format(time.RFC3339))
}

// nameOf returns words such as "Update from 4.18.20 to 4.19.7".
func nameOf(u update.Update) string {
	if u.Current.IsZero() || u.Phase == update.InProgress {
		return "Update to " + u.Name()
	}
	return "Update from " + u.Current.String() + " to " + u.Name()
}

// describeVerdict shows a heading with the outcome, then some findings of the verdict, and then its notices.
func describeVerdict(p page, name string, v *policy.Verdict, findings []policy.Finding) {
	outcome := v.Outcome()
	if outcome == policy.Hosted {
		p.paragraph(policy.HostedNotice)
		return
	}
	result := outcomes[outcome].inHeading()
	switch {
	case outcome == policy.Passed && len(v.Skipped) > 0:
		result.text += ", but some rules were skipped"
	case outcome == policy.Warned && len(v.Findings) == 0:
		result.text = "not blocked by the guard, but the cluster will not start it"
	}
	p.heading(styled{text: name}, result)
	describeFindings(p, findings, outcome == policy.WouldBlock)
	for _, notice := range v.Notices() {
		p.instruction(notice)
	}
}

// describeFindings shows findings from the strongest effect to the weakest.
// A label introduces each effect, unless the heading above has already named that effect.
func describeFindings(p page, findings []policy.Finding, headingNamesAudit bool) {
	sorted := slices.SortedStableFunc(slices.Values(findings), func(a, b policy.Finding) int { return cmp.Compare(b.Effect, a.Effect) })
	for i, finding := range sorted {
		switch effect := finding.Effect; {
		case i > 0 && effect == sorted[i-1].Effect:
		case effect == policy.Audited && !headingNamesAudit:
			p.label("Would block without the global audit mode:")
		case effect == policy.AuditedByRule:
			p.label("Would block without the audit mode of the rule:")
		case effect == policy.Warns && i > 0:
			p.label("Warnings:")
		}
		p.finding("", finding)
	}
}

// describeLimits ends a report with the rules that lacked data, the exemptions, any override, and the notes.
func describeLimits(p page, c *source.Cluster, notChecked, skipped policy.Unchecked, notes []string) {
	if !c.Snapshot.Hosted {
		describeUnchecked(p, "Not checked, because data is missing. These rules could block the update:", notChecked)
		describeUnchecked(p, "Skipped. These rules did not run completely, but they do not affect the result:", skipped)
	}
	describeExceptions(p, c)
	for _, note := range notes {
		p.paragraph("Note: " + text.Sentence(note))
	}
}

func describeUnchecked(p page, label string, unchecked policy.Unchecked) {
	var items []string
	for _, group := range unchecked {
		items = append(items, group.Names()+": "+group.Missing.String()+".")
	}
	if len(items) > 0 {
		p.label(label)
		p.list(items)
	}
}
