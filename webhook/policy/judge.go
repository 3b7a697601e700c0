package policy

import (
	"cmp"
	"slices"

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
	input := rules.Input{Update: update, Cluster: snapshot, Allowed: p.allowed}
	for _, rule := range p.enabled {
		if !rule.Concerns(update) {
			continue
		}
		setting := p.settings[rule.Name]
		blockEffect := effectOfBlock(update, cmp.Or(setting.Mode, p.Mode), slices.Contains(waived, rule.Name))
		findings, coverage := rule.Run(input)
		for _, finding := range findings {
			effect := Warns
			if finding.Blocks || setting.Strict {
				effect = blockEffect
			}
			v.Findings = append(v.Findings, Finding{finding, effect})
		}

		switch {
		case coverage.Extent == cluster.Whole:
		case p.isCore(rule) || update.Target.IsZero():
			v.AddGap(rule.Name, coverage.Why)
			// The update that cannot be undone has to wait for the view, if this rule could have stopped it.
			couldBlock := (setting.Strict || !rule.OnlyWarns()) && (p.unread || rule.Applies(input))
			if coverage.Extent == cluster.Stale && update.IsMinor() && couldBlock {
				v.Blind = stricter(v.Blind, blockEffect)
			}
		case coverage.Extent != cluster.NoAPI:
			v.Skipped = withGap(v.Skipped, rule.Name, coverage.Why)
		}
	}
	return v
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
