package policy

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Judge runs every rule on an update and applies the policy to what they find.
// Waived names the rules under an override that counts; Decide works that out for a request.
func (p *Policy) Judge(u update.Update, snapshot *cluster.Snapshot, waived []string) Verdict {
	v := Verdict{Update: u, Hosted: snapshot.Hosted}
	if v.Hosted {
		for _, rule := range p.enabled {
			v.Gaps = withGap(v.Gaps, rule.Name, "the cluster has a hosted control plane")
		}
		return v
	}
	v.meetsGate = u.WaitsForUpgradeable(snapshot)
	input := rules.Input{Update: u, Cluster: snapshot, Allowed: p.allowed, Calendar: p.calendar, ForbidForce: p.forbidForce, Enabled: p.enabled}
	for _, rule := range p.enabled {
		if rule.Concerns(u) {
			p.apply(rule, input, slices.Contains(waived, rule.Name), &v)
		}
	}
	// What holds an update is a fact, and a reader has to know if the policy keeps a cause from being looked for.
	for _, rule := range rules.All {
		if u.Phase == update.InProgress && rule.Concerns(u) && !p.Runs(rule.Name) {
			v.Skipped = withGap(v.Skipped, rule.Name, "it is Disabled in the policy")
		}
	}
	return v
}

// apply adds one rule's findings, and its gap, to a verdict.
func (p *Policy) apply(rule rules.Rule, input rules.Input, waived bool, v *Verdict) {
	setting := p.settings[rule.Name]
	overridable := p.isOverridable(rule, input)
	blockEffect := effectOfBlock(input.Update, p.modeOf(rule), waived && overridable)
	blocks := false

	input.DegradedPoolBlocks = v.blocksForDegradedPool(blockEffect)
	findings, coverage := rule.Run(input)
	v.Findings = slices.Grow(v.Findings, len(findings))
	for _, finding := range findings {
		effect := Warns
		if finding.Blocks || (setting.Strict && input.Phase != update.InProgress) {
			effect = blockEffect
			blocks = true
		}
		v.Findings = append(v.Findings, Finding{
			Finding:       finding,
			Effect:        effect,
			auditedByRule: setting.Mode == v1alpha1.Audit,
			underway:      input.Phase == update.InProgress,
		})
	}

	switch {
	case !coverage.IsIncomplete():
	case p.maySkip(rule) && coverage.Why != rules.NoTarget:
		v.Skipped = withGap(v.Skipped, rule.Name, coverage.Why)
	default:
		v.Gaps = withGap(v.Gaps, rule.Name, coverage.Why)
		// A minor update cannot be undone, so it has to wait for the view if this rule could have stopped it.
		if coverage.Extent == kind.Stale && input.IsMinor() && p.hasWorkFor(rule, input) {
			v.StaleView = stricter(v.StaleView, blockEffect)
			blocks = true
		}
	}
	if blocks && blockEffect == Blocks && !overridable {
		v.NotOverridable = append(v.NotOverridable, rule.Name)
	}
}

func (p *Policy) modeOf(rule rules.Rule) v1alpha1.Mode {
	return cmp.Or(p.settings[rule.Name].Mode, p.Mode)
}

// CanBlock reports whether a rule can refuse an update once the global mode is Enforce.
// If such a rule lacks data it is not checked. Any other is only skipped.
func (p *Policy) CanBlock(rule rules.Rule) bool {
	setting := p.settings[rule.Name]
	return p.Runs(rule.Name) && setting.Mode != v1alpha1.Audit && (setting.Strict || !rule.OnlyWarns)
}

func (p *Policy) maySkip(rule rules.Rule) bool {
	return !p.CanBlock(rule) || slices.Contains(p.allowMissing, rule.Name)
}

// hasWorkFor reports whether the policy gives a rule anything to check. One that was never read may.
func (p *Policy) hasWorkFor(rule rules.Rule, input rules.Input) bool {
	return p.unread || rule.Applies(input)
}

func (p *Policy) isOverridable(rule rules.Rule, input rules.Input) bool {
	if rule.Name == rules.UnknownTarget.Name && p.hasFirmRule(input) {
		return false // Otherwise a bare digest would be the way round that rule.
	}
	return ptr.Deref(p.settings[rule.Name].Overridable, true)
}

// hasFirmRule reports whether some enforced rule that needs a target cannot be overridden.
func (p *Policy) hasFirmRule(input rules.Input) bool {
	return slices.ContainsFunc(p.enabled, func(rule rules.Rule) bool {
		enforced := p.modeOf(rule) != v1alpha1.Audit && p.CanBlock(rule) && p.hasWorkFor(rule, input)
		return enforced && rule.NeedsTarget() && !p.isOverridable(rule, input)
	})
}

// IsStale reports whether the view of some kind that a rule needs cannot be trusted, if that rule can block.
func (p *Policy) IsStale(snapshot *cluster.Snapshot) bool {
	return slices.ContainsFunc(p.enabled, func(rule rules.Rule) bool {
		return p.CanBlock(rule) && rule.Coverage(snapshot).Extent == kind.Stale
	})
}

// stricter compares two effects of a block, which run from Blocks to Overridden. Neither is Warns, and the first may be zero.
func stricter(a, b Effect) Effect {
	if a == 0 {
		return b
	}
	return min(a, b)
}

func effectOfBlock(u update.Update, mode v1alpha1.Mode, waived bool) Effect {
	switch {
	case u.Phase == update.InProgress: // No mode changes what holds an update.
		return Blocks
	case waived:
		return Overridden
	case mode == v1alpha1.Audit:
		return Audited
	default:
		return Blocks
	}
}
