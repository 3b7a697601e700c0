package policy

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

// Judge runs every rule on an update and applies the policy to what they find.
// Waived names the rules under an override that counts; Decide works that out for a request.
func (p *Policy) Judge(update cluster.Update, snapshot *cluster.Snapshot, waived []string) Verdict {
	v := Verdict{Update: update, Hosted: snapshot.Hosted}
	if v.Hosted {
		return v
	}
	v.gateLags = update.GateLags(snapshot)
	input := rules.Input{Update: update, Cluster: snapshot, Allowed: p.allowed, Calendar: p.calendar, ForbidForce: p.forbidForce}
	for _, rule := range p.enabled {
		if rule.Concerns(update) {
			p.apply(rule, input, slices.Contains(waived, rule.Name), &v)
		}
	}
	return v
}

// apply adds one rule's findings, or its gap, to a verdict.
func (p *Policy) apply(rule rules.Rule, input rules.Input, waived bool, v *Verdict) {
	setting, overridable := p.settings[rule.Name], p.isOverridable(rule, input)
	blockEffect := effectOfBlock(input.Update, p.modeOf(rule), waived && overridable)
	blocks := false
	findings, coverage := rule.Run(input)
	v.Findings = slices.Grow(v.Findings, len(findings))
	for _, finding := range findings {
		effect := Warns
		if finding.Blocks || setting.Strict {
			effect, blocks = blockEffect, true
		}
		v.Findings = append(v.Findings, Finding{finding, effect})
	}

	switch {
	case coverage.Extent == cluster.Whole:
	case p.isCore(rule) || input.Target.IsZero():
		v.AddGap(rule.Name, coverage.Why)
		// The update that cannot be undone has to wait for the view, if this rule could have stopped it.
		if coverage.Extent == cluster.Stale && input.IsMinor() && p.couldBlock(rule, input) {
			v.Blind, blocks = stricter(v.Blind, blockEffect), true
		}
	case coverage.Extent != cluster.NoAPI:
		v.Skipped = withGap(v.Skipped, rule.Name, coverage.Why)
	}
	if blocks && blockEffect == Blocks && !overridable {
		v.NotOverridable = append(v.NotOverridable, rule.Name)
	}
}

func (p *Policy) modeOf(rule rules.Rule) v1alpha1.Mode {
	return cmp.Or(p.settings[rule.Name].Mode, p.Mode)
}

func (p *Policy) couldBlock(rule rules.Rule, input rules.Input) bool {
	return (p.settings[rule.Name].Strict || !rule.OnlyWarns()) && (p.unread || rule.Applies(input))
}

// isOverridable is false for unknown-target if an enforced rule that needs a target is not overridable,
// or a bare digest would be the way round that rule.
func (p *Policy) isOverridable(rule rules.Rule, input rules.Input) bool {
	if rule.Name == rules.UnknownTarget.Name && slices.ContainsFunc(p.enabled, func(other rules.Rule) bool {
		return other.NeedsTarget() && !p.isOverridable(other, input) && p.modeOf(other) != v1alpha1.Audit && p.couldBlock(other, input)
	}) {
		return false
	}
	return ptr.Deref(p.settings[rule.Name].Overridable, true)
}

// IsStale reports whether the view of some kind that a core rule needs cannot be trusted.
func (p *Policy) IsStale(snapshot *cluster.Snapshot) bool {
	return slices.ContainsFunc(p.enabled, func(rule rules.Rule) bool {
		return p.isCore(rule) && rule.Coverage(snapshot).Extent == cluster.Stale
	})
}

// isCore reports whether missing data leaves a rule not checked. Listing a further rule in the policy makes it so.
func (p *Policy) isCore(rule rules.Rule) bool {
	_, listed := p.settings[rule.Name]
	return listed || !rule.Further
}

// stricter relies on the order of the effects, from Blocks to Preflight. Zero is no effect.
func stricter(a, b Effect) Effect {
	if a == 0 {
		return b
	}
	return min(a, b)
}

func effectOfBlock(update cluster.Update, mode v1alpha1.Mode, waived bool) Effect {
	switch {
	case update.Underway: // There is no request left to refuse.
		return Warns
	case update.IsPreflight():
		return Preflight
	case waived:
		return Overridden
	case mode == v1alpha1.Audit:
		return Audited
	default:
		return Blocks
	}
}
