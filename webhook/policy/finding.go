package policy

import (
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// Effect is what a finding does to a request.
type Effect int

// The effects. The last three are blocks that something has turned into warnings.
const (
	Warns Effect = iota + 1
	Blocks
	Audited
	Overridden
	Preflight
)

// Preface introduces a block that was turned into a warning. It is empty for the other effects.
func (e Effect) Preface() string {
	switch e {
	case Audited:
		return "the update would have been blocked, but for audit mode: "
	case Overridden:
		return "overridden: "
	case Preflight:
		return "would block a real update: "
	default:
		return ""
	}
}

// Finding is a rule's finding with the policy applied.
type Finding struct {
	rules.Finding
	Effect Effect
}

// Headline returns the finding, less its fix, behind the name of its rule.
func (f Finding) Headline() string { return "[" + f.Rule + "] " + f.Effect.Preface() + f.Message }

// Paragraph returns the finding and its fix as indented lines.
func (f Finding) Paragraph() string {
	parts := append(make([]string, 0, 16), "  [", f.Rule, "] ", f.Effect.Preface(), f.Message)
	indent := "\n    Fix: "
	for _, line := range f.Fix.Lines() {
		parts, indent = append(parts, indent, line), "\n    "
	}
	return strings.Join(append(parts, "\n"), "")
}

// Summary returns the finding as the policy's status and the JSON report show it.
func (f Finding) Summary() v1alpha1.Finding {
	return v1alpha1.Finding{
		Rule: f.Rule, Blocks: f.Effect == Blocks, WouldBlock: f.Effect == Audited,
		Message: f.Message, Fix: strings.Join(f.Fix.Lines(), "\n"),
	}
}

// Abridge keeps the first limit findings of each rule and effect, and puts one in place of the rest.
func Abridge(findings []Finding, limit int) []Finding {
	type kind struct {
		rule   string
		effect Effect
	}
	if len(findings) <= limit {
		return findings
	}
	total, seen := map[kind]int{}, map[kind]int{}
	for _, f := range findings {
		total[kind{f.Rule, f.Effect}]++
	}
	kept := make([]Finding, 0, len(findings))
	for _, f := range findings {
		k := kind{f.Rule, f.Effect}
		switch seen[k]++; {
		case seen[k] <= limit || total[k] == limit+1:
			kept = append(kept, f)
		case seen[k] == limit+1:
			more := text.Count(total[k]-limit, "more finding") + " of this rule; `upgrade-guard check` lists them all."
			kept = append(kept, Finding{rules.Finding{Rule: f.Rule, Message: more}, f.Effect})
		}
	}
	return kept
}
