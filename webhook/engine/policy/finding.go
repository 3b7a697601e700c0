package policy

import (
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Finding is the finding of a rule, with the effect that the policy gives it.
type Finding struct {
	rules.Finding
	Effect Effect
}

// Headline returns the name of the rule and the message, without the fix.
func (f Finding) Headline() string { return "[" + f.Rule + "] " + f.Effect.Label() + f.Message }

// WriteParagraph adds the headline and the fix to a longer text, as indented lines.
func (f Finding) WriteParagraph(b *strings.Builder) {
	for _, part := range []string{"  [", f.Rule, "] ", f.Effect.Label(), f.Message} {
		b.WriteString(part)
	}
	if len(f.Fix) > 0 {
		b.WriteString("\n    Fix: ")
		f.Fix.WriteLines(b, "    ")
	}
	b.WriteString("\n")
}

// Summary returns the finding in the form that the status of the policy and the JSON reports use.
func (f Finding) Summary() v1alpha1.Finding {
	return v1alpha1.Finding{
		Rule:       f.Rule,
		Reason:     string(f.Reason),
		Blocks:     f.Effect.Blocks(),
		WouldBlock: f.Effect.IsAudited(),
		Message:    f.Message,
		Fix:        f.Fix.String(),
	}
}

// MoreFindings is the reason of the finding that Abridge puts in place of the findings that it leaves out.
const MoreFindings rules.Reason = "MoreFindings"

// Abridge keeps the first limit findings of each rule and effect, and replaces the rest with one finding that counts them.
// That finding names the command that lists them all. The findings of one rule must be next to each other, as in a Verdict.
func Abridge(findings []Finding, limit int, listAll string) []Finding {
	if !hasRuleWithMore(findings, limit) {
		return findings
	}
	var kept []Finding
	for len(findings) > 0 {
		var total, seen [BlocksProgress + 1]int // Both arrays count findings by their effect.
		end := 0
		for ; end < len(findings) && findings[end].Rule == findings[0].Rule; end++ {
			total[findings[end].Effect]++
		}
		for i := range findings[:end] {
			f := &findings[i]
			seen[f.Effect]++
			switch {
			case seen[f.Effect] <= limit || total[f.Effect] == limit+1:
				kept = append(kept, *f)
			case seen[f.Effect] == limit+1:
				kept = append(kept, Finding{Effect: f.Effect, Finding: rules.Finding{
					Rule:    f.Rule,
					Reason:  MoreFindings,
					Message: "This rule has " + text.Count(total[f.Effect]-limit, "more finding") + ". To list them, run '" + listAll + "'.",
				}})
			}
		}
		findings = findings[end:]
	}
	return kept
}

// hasRuleWithMore reports whether some rule has more than limit findings.
func hasRuleWithMore(findings []Finding, limit int) bool {
	for i := limit; i < len(findings); i++ {
		if findings[i].Rule == findings[i-limit].Rule {
			return true
		}
	}
	return false
}
