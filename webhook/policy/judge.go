package policy

import (
	"cmp"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

// Judge runs every rule on an update and applies the policy to what they find.
// Waived names the rules under an override that the caller has found to count.
func (p *Policy) Judge(update cluster.Update, snapshot *cluster.Snapshot, waived []string) Verdict {
	v := Verdict{Update: update, Hosted: snapshot.Hosted}
	if v.Hosted {
		return v
	}
	input := rules.Input{Update: update, Cluster: snapshot, Allowed: p.allowed}
	for _, rule := range rules.All {
		setting := p.settings[rule.Name]
		mode := cmp.Or(setting.Mode, p.Mode)
		if mode == v1alpha1.Disabled {
			continue
		}
		findings, whyNot := rule.Check(input)
		if whyNot != "" {
			v.AddGap(rule.Name, whyNot)
		}
		for _, finding := range findings {
			effect := Warns
			if finding.Blocks || setting.Strict {
				effect = effectOfBlock(update, mode, slices.Contains(waived, rule.Name))
			}
			v.Findings = append(v.Findings, Finding{finding, effect})
		}
	}

	// Without a view of the cluster, the update that cannot be undone has to wait, unless
	// nothing unchecked could have stopped it. An unnamed target has been dealt with already.
	if snapshot.Stale != "" && update.IsMinor() && len(v.Gaps) > 0 {
		unwaived := slices.ContainsFunc(v.NotChecked(), func(rule string) bool { return !slices.Contains(waived, rule) })
		v.Blind = effectOfBlock(update, p.Mode, !unwaived)
	}
	return v
}

func effectOfBlock(update cluster.Update, mode v1alpha1.Mode, waived bool) Effect {
	switch {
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
