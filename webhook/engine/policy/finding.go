package policy

import (
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Effect is what a finding does to a request.
type Effect int

// The effects. The last two are blocks that something has turned into warnings.
const (
	Warns Effect = iota + 1
	Blocks
	Audited
	Overridden
)

// Preface introduces a block that was turned into a warning. It is empty for the other effects.
func (e Effect) Preface() string {
	switch e {
	case Audited:
		return "the update would have been blocked, but for audit mode: "
	case Overridden:
		return "overridden: "
	default:
		return ""
	}
}

// tag is a Preface that is short enough to stand on each of many findings.
func (e Effect) tag() string {
	if e == Audited {
		return "would block: "
	}
	return e.Preface()
}

// Finding is a rule's finding with the policy applied.
type Finding struct {
	rules.Finding
	Effect Effect

	// auditedByRule is set if the rule has its own mode Audit, which stays when the global mode becomes Enforce.
	auditedByRule bool
	// underway is set if it is about the update under way.
	underway bool
}

// BlocksIfEnforced reports whether the finding refuses the update, or would if the global mode were Enforce.
func (f Finding) BlocksIfEnforced() bool {
	return f.Effect == Blocks || (f.Effect == Audited && !f.auditedByRule)
}

// Headline returns the finding, less its fix, behind the name of its rule.
func (f Finding) Headline() string { return "[" + f.Rule + "] " + f.Effect.tag() + f.Message }

// Paragraph returns the finding and its fix as indented lines.
func (f Finding) Paragraph() string {
	var b strings.Builder
	f.WriteParagraph(&b)
	return b.String()
}

// WriteParagraph adds the finding's Paragraph to a longer text.
func (f Finding) WriteParagraph(b *strings.Builder) {
	for _, part := range []string{"  [", f.Rule, "] ", f.Effect.tag(), f.Message} {
		b.WriteString(part)
	}
	if len(f.Fix) > 0 {
		b.WriteString("\n    Fix: ")
		f.Fix.WriteLines(b, "    ")
	}
	b.WriteString("\n")
}

// Summary returns the finding as the policy's status and the JSON report show it.
func (f Finding) Summary() v1alpha1.Finding {
	return v1alpha1.Finding{
		Rule:       f.Rule,
		Blocks:     f.Effect == Blocks,
		WouldBlock: f.Effect == Audited,
		Message:    f.Message,
		Fix:        f.Fix.String(),
	}
}

// Abridge keeps the first limit findings of each rule and effect, and puts one in place of the rest.
// The findings of one rule stand together, as they do in a verdict.
func Abridge(findings []Finding, limit int) []Finding {
	if !hasRuleWithMore(findings, limit) {
		return findings
	}
	var kept []Finding
	for len(findings) > 0 {
		end := 1
		for end < len(findings) && findings[end].Rule == findings[0].Rule {
			end++
		}
		kept = appendAbridged(kept, findings[:end], limit)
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

func appendAbridged(kept, ofOneRule []Finding, limit int) []Finding {
	var total, seen [Overridden + 1]int // They count by effect.
	for i := range ofOneRule {
		total[ofOneRule[i].Effect]++
	}
	kept = slices.Grow(kept, min(len(ofOneRule), limit+1))
	for i := range ofOneRule {
		f := &ofOneRule[i]
		seen[f.Effect]++
		switch {
		case seen[f.Effect] <= limit || total[f.Effect] == limit+1:
			kept = append(kept, *f)
		case seen[f.Effect] == limit+1:
			kept = append(kept, f.standIn(total[f.Effect]-limit))
		}
	}
	return kept
}

// standIn returns a finding that only counts this one and others like it.
func (f Finding) standIn(count int) Finding {
	command := "upgrade-guard check"
	if f.underway {
		command = "upgrade-guard status -o json"
	}
	f.Finding = rules.Finding{Rule: f.Rule, Message: text.Count(count, "more finding") + " of this rule; `" + command + "` lists them all."}
	return f
}
