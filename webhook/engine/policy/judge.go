package policy

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/utils/ptr"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Judge runs every rule on an update, and applies the policy to the findings.
// Waived names the rules that a valid override covers. Decide determines those rules for a request.
func (p *Policy) Judge(u update.Update, snapshot *cluster.Snapshot, waived []string) Verdict {
	v := Verdict{Update: u, Hosted: snapshot.Hosted}
	v.waitsForUpgradeable = u.Phase == update.Requested && !u.AnyMinor && !v.Hosted && u.WaitsForUpgradeable(snapshot)
	input := rules.Input{Update: u, Settings: p.ruleInput, Cluster: snapshot}
	for _, rule := range p.rules {
		switch {
		case !rule.Concerns(u):
		case !p.Runs(rule.Name):
			// A reader who asks what is blocking an update has to know that a possible cause was not looked for.
			if u.Phase == update.InProgress {
				v.Skipped.add(rule.Name, rules.MissingData{Cause: rules.Disabled})
			}
		case v.Hosted:
			v.NotChecked.add(rule.Name, rules.MissingData{Cause: rules.Hosted})
		default:
			p.apply(rule, input, slices.Contains(waived, rule.Name), &v)
		}
	}
	v.dropSymptoms()
	refusing := v.Rules(Refuses.Is)
	for _, rule := range p.rules {
		if slices.Contains(refusing, rule.Name) && !p.isOverridable(rule, input) && !slices.Contains(v.NotOverridable, rule.Name) {
			v.NotOverridable = append(v.NotOverridable, rule.Name)
		}
	}
	return v
}

// JudgeDrains judges a minor update by the rule blocked-drain alone, even if the policy disables that rule.
// It answers the question whether a drain would stop. The ClusterVersion may be empty.
func (p *Policy) JudgeDrains(cv *configv1.ClusterVersion, snapshot *cluster.Snapshot) Verdict {
	narrowed := p.Only(rules.BlockedDrain)
	narrowed.ruleInput.Disabled = nil
	return narrowed.Judge(update.Update{Phase: update.Requested, Stored: cv, AnyMinor: true}, snapshot, nil)
}

// JudgeUnpausing finds what would stop some paused pools if they were unpaused to update to a release.
// The findings are a forecast. They refuse no request and block no update now, so they are all warnings.
func (p *Policy) JudgeUnpausing(pools []string, to release.Version, snapshot *cluster.Snapshot) Verdict {
	narrowed := p.Only(rules.StalledPool, rules.BlockedDrain)
	narrowed.forecasts = true
	// The control plane will have completed its update by then, so the history of today does not apply.
	u := update.Update{Phase: update.InProgress, Stored: &configv1.ClusterVersion{}, Current: to, Target: to}
	return narrowed.Judge(u, snapshot.WithUnpaused(pools), nil)
}

// apply adds the findings and the missing data of one rule to a verdict.
func (p *Policy) apply(rule rules.Rule, input rules.Input, waived bool, v *Verdict) {
	refusal := p.effectOfRefusal(rule.Name, waived && p.isOverridable(rule, input))
	strict := p.isStrict(rule)
	mayRefuse := rule.JudgesRequest || !input.IsPatch()
	// Without the nodes or the pools, the state of the update is unknown, and no finding can be said to block it.
	mayBlockProgress := input.Phase == update.InProgress && !p.forecasts && input.Cluster.Coverage(nodes.Kinds...).Extent <= kind.Partial

	findings, missing := rule.Run(input)
	v.Findings = slices.Grow(v.Findings, len(findings))
	for _, finding := range findings {
		effect := Warns
		switch {
		case mayBlockProgress && finding.BlocksProgress:
			effect = BlocksProgress
		case input.Phase != update.InProgress && (strict || (mayRefuse && finding.Certain)):
			effect = refusal
		}
		v.Findings = append(v.Findings, Finding{Finding: finding, Effect: effect})
	}

	// Some missing data can hide only a warning. That matters as much as other missing data if the rule is strict.
	hidesOnlyWarnings := missing.Cause == rules.NothingMissing
	if hidesOnlyWarnings {
		missing = rule.Skips(input)
	}
	switch {
	case missing.Cause == rules.NothingMissing:
	case hidesOnlyWarnings && !strict, p.maySkip(rule) && missing.Cause != rules.NoTarget:
		v.Skipped.add(rule.Name, missing)
	default:
		v.NotChecked.add(rule.Name, missing)
		// A minor update cannot be undone, so it has to wait for a current view if this rule could have refused it.
		if missing.Cause == rules.StaleView && input.IsMinor() && p.hasWorkFor(rule, input) {
			p.awaitData(rule, input, waived, v)
		}
	}
}

// awaitData records that the request has to wait for the data of a rule.
func (p *Policy) awaitData(rule rules.Rule, input rules.Input, waived bool, v *Verdict) {
	overridable := p.isOverridable(rule, input)
	refusal := p.effectOfRefusal(rule.Name, waived && overridable)
	v.AwaitsData = max(v.AwaitsData, refusal)
	if refusal == Refuses && !overridable {
		v.NotOverridable = append(v.NotOverridable, rule.Name)
	}
}

// dropSymptoms removes a finding if another finding shows its cause and blocks at least as strongly.
func (v *Verdict) dropSymptoms() {
	for i := range slices.Backward(v.Findings) {
		symptom := &v.Findings[i]
		if symptom.ExplainedBy != "" && slices.ContainsFunc(v.Findings, func(cause Finding) bool {
			return cause.Reason == symptom.ExplainedBy && cause.Effect >= max(symptom.Effect, Audited)
		}) {
			v.Findings = slices.Delete(v.Findings, i, i+1)
		}
	}
}

// effectOfRefusal returns the effect of a problem that would refuse a request.
// The name of the rule is empty for a problem that belongs to no rule.
func (p *Policy) effectOfRefusal(rule string, waived bool) Effect {
	switch {
	case waived:
		return Overridden
	case p.settings[rule].Mode == v1alpha1.Audit:
		return AuditedByRule
	case p.modeOf(rule) == v1alpha1.Audit:
		return Audited
	default:
		return Refuses
	}
}

func (p *Policy) modeOf(rule string) v1alpha1.Mode {
	if mode := p.settings[rule].Mode; mode != v1alpha1.Disabled {
		return cmp.Or(mode, p.Mode)
	}
	return p.Mode
}

// CanBlock reports whether a rule can refuse an update when the global mode is Enforce.
// If such a rule lacks data, it is "not checked". Any other rule that lacks data is only "skipped".
func (p *Policy) CanBlock(rule rules.Rule) bool {
	return p.Runs(rule.Name) && p.settings[rule.Name].Mode != v1alpha1.Audit && (p.isStrict(rule) || !rule.OnlyWarns)
}

func (p *Policy) isStrict(rule rules.Rule) bool {
	return p.settings[rule.Name].Strict && !rule.NeverStrict
}

func (p *Policy) maySkip(rule rules.Rule) bool {
	return !p.CanBlock(rule) || slices.Contains(p.allowMissing, rule.Name)
}

// hasWorkFor reports whether the policy gives a rule anything to check.
// If the policy has never been read, assume that it configures this rule.
func (p *Policy) hasWorkFor(rule rules.Rule, input rules.Input) bool {
	return p.unread || rule.Applies(input)
}

func (p *Policy) isOverridable(rule rules.Rule, input rules.Input) bool {
	// Otherwise, a request by digest with an override of unknown-target would avoid the non-overridable rule.
	if rule.Name == rules.UnknownTarget.Name && p.hasNonOverridableRule(input) {
		return false
	}
	return ptr.Deref(p.settings[rule.Name].Overridable, true)
}

// hasNonOverridableRule reports whether some enforced rule needs the version of the target and cannot be overridden.
func (p *Policy) hasNonOverridableRule(input rules.Input) bool {
	return slices.ContainsFunc(p.rules, func(rule rules.Rule) bool {
		return rule.NeedsTarget() && !p.isOverridable(rule, input) &&
			p.modeOf(rule.Name) != v1alpha1.Audit && p.CanBlock(rule) && p.hasWorkFor(rule, input)
	})
}

// IsStale reports whether the view is stale for some resource type that a rule that can block needs.
func (p *Policy) IsStale(snapshot *cluster.Snapshot) bool {
	return slices.ContainsFunc(p.rules, func(rule rules.Rule) bool {
		return p.CanBlock(rule) && rule.MissingIn(snapshot).Cause == rules.StaleView
	})
}
