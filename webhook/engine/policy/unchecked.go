package policy

import (
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// Unchecked lists rules that lacked data, grouped by what was missing.
type Unchecked []UncheckedGroup

// UncheckedGroup is a set of rules that lacked the same data.
type UncheckedGroup struct {
	Rules   []string
	Missing rules.MissingData
}

// Names returns the names of the rules for a reader.
func (g UncheckedGroup) Names() string {
	if g.Missing.Cause == rules.NoTarget {
		return "every rule that needs a target"
	}
	return strings.Join(g.Rules, ", ")
}

// add puts a rule in the group for the data that it lacked.
func (u *Unchecked) add(rule string, missing rules.MissingData) {
	i := slices.IndexFunc(*u, func(g UncheckedGroup) bool { return g.Missing == missing })
	if i < 0 {
		*u = append(*u, UncheckedGroup{Rules: []string{rule}, Missing: missing})
	} else if group := &(*u)[i]; !slices.Contains(group.Rules, rule) {
		group.Rules = append(group.Rules, rule)
	}
}

// Merge adds the rules of another list that are not in this list yet.
func (u *Unchecked) Merge(other Unchecked) {
	for _, group := range other {
		for _, rule := range group.Rules {
			u.add(rule, group.Missing)
		}
	}
}

// Rules returns the names of the rules.
func (u Unchecked) Rules() []string {
	var names []string
	for _, group := range u {
		names = append(names, group.Rules...)
	}
	return names
}

// Has reports whether the rule lacked data.
func (u Unchecked) Has(rule string) bool { return slices.Contains(u.Rules(), rule) }

// Summary returns the rules in the form that the status of the policy and the JSON reports use.
func (u Unchecked) Summary() []v1alpha1.SkippedRule {
	var summary []v1alpha1.SkippedRule
	for _, group := range u {
		for _, rule := range group.Rules {
			summary = append(summary, v1alpha1.SkippedRule{Rule: rule, Why: group.Missing.String()})
		}
	}
	return summary
}

// Sentences returns a sentence for each group, as in "Not checked (blocked-drain): pods were not read."
func (u Unchecked) Sentences(label string) []string {
	var sentences []string
	for _, group := range u {
		sentences = append(sentences, label+" ("+group.Names()+"): "+group.Missing.String()+".")
	}
	return sentences
}
