package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// wording is how an outcome is shown.
type wording struct {
	// long is for a headline, and short for a table.
	long, short string
	style       style
}

var outcomes = map[policy.Outcome]wording{
	policy.Hosted:     {short: "hosted"},
	policy.Passed:     {long: "no faults found", short: "no faults found", style: green},
	policy.Warned:     {long: "no rule blocks it, but there are warnings", short: "warnings", style: yellow},
	policy.WouldBlock: {long: "would be BLOCKED, but for audit mode", short: "would be BLOCKED", style: yellow},
	policy.NotChecked: {long: "NOT FULLY CHECKED", short: "NOT FULLY CHECKED", style: yellow},
	policy.Failed:     {short: "ERROR", style: red},
	policy.Blocked:    {long: "BLOCKED", short: "BLOCKED", style: red},
}

func describeCluster(p page, c *source.Cluster) {
	name := cmp.Or(c.Name, c.ID(), "with no name or ID")
	if c.Name != "" && c.ID() != "" {
		name += " (" + c.ID() + ")"
	}
	p.title("Cluster " + name + ", as of " + c.Time.Format(time.RFC3339))
}

// describeVerdict gives a headline, then what blocks, then what warns.
func describeVerdict(p page, v *policy.Verdict, occasion string) {
	describeVerdictWith(p, policy.Standing{Verdict: *v}, headlineOf(v.Update, occasion), v.Findings, nil)
}

func headlineOf(u update.Update, occasion string) string {
	from := ""
	if !u.Current.IsZero() && u.Phase != update.InProgress {
		from = " from " + u.Current.String()
	}
	return "Update" + from + " to " + u.Name() + occasion
}

// describeVerdictWith shows some of a verdict's findings, and only refers to those that are shown elsewhere.
func describeVerdictWith(p page, v policy.Standing, headline string, here, elsewhere []policy.Finding) {
	outcome := v.Outcome()
	if outcome == policy.Hosted {
		p.paragraph(policy.HostedNotice)
		return
	}
	wording := outcomes[outcome]
	if v.State != "" {
		wording = states[progress.State(v.State)]
	}
	words := wording.long
	if skipped := v.SkippedNames(); outcome == policy.Passed && len(skipped) > 0 {
		words += ", but some rules were skipped: " + strings.Join(skipped, ", ")
	}
	p.heading(headline + ": " + p.paint(wording.style, words))
	describeSections(p, here, outcome == policy.WouldBlock)
	describeRepeats(p, elsewhere)
	for _, notice := range v.Notices() {
		p.paragraph(text.Capitalize(notice))
	}
}

// section is the findings that do the same to a request.
type section int

// The sections, in the order in which they are shown.
const (
	blockSection section = iota
	auditSection
	ruleAuditSection
	warningSection
)

func sectionOf(f policy.Finding) section {
	switch {
	case f.Effect == policy.Blocks:
		return blockSection
	case isBlock(f):
		return auditSection
	case f.Effect == policy.Audited:
		return ruleAuditSection
	default:
		return warningSection
	}
}

func describeFindings(p page, findings []policy.Finding) { describeSections(p, findings, false) }

// describeSections says once for each section what its findings do, unless the heading has said so.
func describeSections(p page, findings []policy.Finding, headingTellsOfAudit bool) {
	sorted := slices.Clone(findings)
	slices.SortStableFunc(sorted, func(a, b policy.Finding) int { return cmp.Compare(sectionOf(a), sectionOf(b)) })
	for i, finding := range sorted {
		current := sectionOf(finding)
		switch {
		case i > 0 && current == sectionOf(sorted[i-1]): // The section has already been introduced.
		case current == auditSection && !headingTellsOfAudit:
			p.paragraph("Would block, but for audit mode:")
		case current == ruleAuditSection:
			p.paragraph("Would block, but for the rule's own audit mode:")
		case current == warningSection && i > 0:
			p.paragraph("Warnings:")
		}
		p.finding(finding)
	}
}

// describeLimits tells once of the rules that any of the verdicts skipped, then of exemptions and any override, and then gives the notes.
func describeLimits(p page, c *source.Cluster, notes []string, verdicts ...policy.Verdict) {
	var all policy.Verdict
	seen := map[string]bool{}
	for _, v := range verdicts {
		for _, gap := range v.Skipped {
			if line := gap.String(); !seen[line] {
				seen[line] = true
				all.Skipped = append(all.Skipped, gap)
			}
		}
	}
	if skipped := all.SkippedNotice(); skipped != "" {
		p.paragraph(text.Capitalize(skipped))
	}
	describeTerms(p, c)
	for _, note := range notes {
		p.paragraph("Note: " + asSentence(note))
	}
}

func asSentence(note string) string { return strings.TrimSuffix(rules.Plain(note), ".") + "." }

func isWarning(f policy.Finding) bool { return !isBlock(f) }

func isBlock(f policy.Finding) bool { return f.BlocksIfEnforced() }

// commas returns the names as one printable line.
func commas(names []string) string { return text.Line(strings.Join(names, ", ")) }
