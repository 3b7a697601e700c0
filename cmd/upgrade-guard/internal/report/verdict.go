package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// outcomes has the words for each outcome: those of a headline, and those of a table.
var outcomes = map[check.Outcome]struct {
	long, short string
	style       style
}{
	check.Hosted:          {short: "hosted"},
	check.Passed:          {"no rule objects", "no rule objects", green},
	check.Warned:          {"no rule blocks it, but there are warnings", "warnings", yellow},
	check.WouldBlock:      {"would be BLOCKED, but for audit mode", "would be BLOCKED", yellow},
	check.NotFullyChecked: {"NOT FULLY CHECKED", "NOT FULLY CHECKED", yellow},
	check.Failed:          {short: "ERROR", style: red},
	check.Blocked:         {"BLOCKED", "BLOCKED", red},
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
	outcome := check.OutcomeOf(v)
	if outcome == check.Hosted {
		p.paragraph(policy.HostedNotice)
		return
	}
	words, from := outcomes[outcome].long, ""
	if outcome == check.NotFullyChecked && v.WouldDeny() {
		words += ", and " + outcomes[check.WouldBlock].long
	} else if skipped := v.SkippedNames(); outcome == check.Passed && len(skipped) > 0 {
		words += ", but some were skipped: " + strings.Join(skipped, ", ")
	}
	if !v.Update.Current.IsZero() && !v.Update.Underway {
		from = " from " + v.Update.Current.String()
	}
	p.heading("Update" + from + " to " + v.Update.Name() + occasion + ": " + p.paint(outcomes[outcome].style, words))
	describeFindings(p, v.Findings)
	for _, notice := range v.Notices() {
		p.paragraph(text.Capitalize(notice))
	}
}

func describeFindings(p page, findings []policy.Finding) {
	for _, finding := range findings {
		if isBlock(finding) {
			p.finding(finding)
		}
	}
	warnings := slices.DeleteFunc(slices.Clone(findings), isBlock)
	if len(warnings) > 0 && len(warnings) < len(findings) {
		p.paragraph("Warnings:")
	}
	for _, finding := range warnings {
		p.finding(finding)
	}
}

// describeLimits tells once of the rules that any of the verdicts skipped, and then gives the notes.
func describeLimits(p page, notes []string, verdicts ...policy.Verdict) {
	var all policy.Verdict
	for _, v := range verdicts {
		for _, gap := range v.Skipped {
			if !slices.ContainsFunc(all.Skipped, func(known policy.Gap) bool { return known.String() == gap.String() }) {
				all.Skipped = append(all.Skipped, gap)
			}
		}
	}
	if skipped := all.SkippedNotice(); skipped != "" {
		p.paragraph(text.Capitalize(skipped))
	}
	for _, note := range notes {
		p.paragraph("Note: " + asSentence(note))
	}
}

func asSentence(note string) string { return strings.TrimSuffix(rules.Plain(note), ".") + "." }

// notYetShown returns the findings that tell of something that those already shown do not: another rule, other objects, or a block.
func notYetShown(shown, findings []policy.Finding) []policy.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f policy.Finding) bool {
		return slices.ContainsFunc(shown, func(old policy.Finding) bool {
			return old.Rule == f.Rule && slices.Equal(old.Objects, f.Objects) && (old.Effect == f.Effect || f.Effect == policy.Warns)
		})
	})
}

func isBlock(f policy.Finding) bool { return f.Effect == policy.Blocks }
