package policy

import (
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

const maxGapBytes = 600

// HostedNotice is what is said of any update to a hosted control plane.
const HostedNotice = "upgrade-guard does not apply: this cluster has a hosted control plane, which is updated from its management cluster."

// Verdict is all that there is to say about an update.
type Verdict struct {
	Update update.Update
	// Hosted is set when the cluster is updated elsewhere. Nothing is judged then.
	Hosted   bool
	Findings []Finding
	// Gaps are the rules that are not checked: they can block, and lacked data.
	Gaps []Gap
	// Skipped are the other rules that lacked data.
	Skipped []Gap
	// StaleView is the effect of judging a minor update with a stale view, or any write to a ClusterVersion with no status. Otherwise it is zero.
	StaleView Effect
	// NotOverridable names the rules that block, and that the policy lets no override waive.
	NotOverridable []string

	// meetsGate is set if the cluster itself would hold the update, unless it is forced.
	meetsGate bool
}

// Gap is a set of rules that lacked data for the same reason.
type Gap struct {
	Rules []string
	Why   string
}

func (g Gap) String() string { return "not checked " + g.clause() + "." }

func (g Gap) clause() string {
	which := strings.Join(g.Rules, ", ")
	if g.Why == rules.NoTarget {
		which = "every rule that needs a target"
	}
	return "(" + which + "): " + g.reason()
}

func (g Gap) reason() string { return text.Clip(rules.Plain(g.Why), maxGapBytes) }

func withGap(gaps []Gap, rule, why string) []Gap {
	i := slices.IndexFunc(gaps, func(g Gap) bool { return g.Why == why })
	if i < 0 {
		return append(gaps, Gap{Rules: []string{rule}, Why: why})
	}
	gaps[i].Rules = append(gaps[i].Rules, rule)
	return gaps
}

// SkippedRules returns the skipped rules as the policy's status and the JSON report show them.
func (v *Verdict) SkippedRules() []v1alpha1.SkippedRule {
	var skipped []v1alpha1.SkippedRule
	for _, gap := range v.Skipped {
		for _, rule := range gap.Rules {
			skipped = append(skipped, v1alpha1.SkippedRule{Rule: rule, Why: gap.reason()})
		}
	}
	return skipped
}

// SkippedNotice returns the one line that tells of all skipped rules. It is empty if there are none.
func (v *Verdict) SkippedNotice() string {
	if len(v.Skipped) == 0 {
		return ""
	}
	clauses := make([]string, len(v.Skipped))
	for i, gap := range v.Skipped {
		clauses[i] = gap.clause()
	}
	return "skipped " + strings.Join(clauses, "; ") + "."
}

// NotChecked returns the names of the rules that could not be checked.
func (v *Verdict) NotChecked() []string { return rulesOf(v.Gaps) }

// SkippedNames returns the names of the rules that were skipped.
func (v *Verdict) SkippedNames() []string { return rulesOf(v.Skipped) }

func rulesOf(gaps []Gap) []string {
	var names []string
	for _, gap := range gaps {
		names = append(names, gap.Rules...)
	}
	return names
}

// Has reports whether anything in the verdict has that effect.
func (v *Verdict) Has(effect Effect) bool {
	return v.StaleView == effect || v.hasFinding(effect)
}

// hasFinding is asked many times for each request, so it copies no finding.
func (v *Verdict) hasFinding(effect Effect) bool {
	for i := range v.Findings {
		if v.Findings[i].Effect == effect {
			return true
		}
	}
	return false
}

// Rules returns the names of the rules with a finding of one of the effects, or of any effect if none is given.
func (v *Verdict) Rules(effects ...Effect) []string {
	return v.rulesWith(func(f *Finding) bool { return len(effects) == 0 || slices.Contains(effects, f.Effect) })
}

// Blockers returns the names of the rules that refuse the update, or would if the global mode were Enforce.
func (v *Verdict) Blockers() []string { return v.rulesWith((*Finding).BlocksIfEnforced) }

// rulesWith returns the names of the rules that have such a finding.
func (v *Verdict) rulesWith(such func(*Finding) bool) []string {
	var names []string
	for i := range v.Findings {
		if f := &v.Findings[i]; such(f) && !slices.Contains(names, f.Rule) {
			names = append(names, f.Rule)
		}
	}
	return names
}

// blocksForDegradedPool reports whether a finding of a Degraded pool can stand in for a block of that effect.
// One that only the global audit mode holds back can do so too, unless the other block would refuse the update.
func (v *Verdict) blocksForDegradedPool(other Effect) bool {
	for i := range v.Findings {
		f := &v.Findings[i]
		if f.OfDegradedPool && (f.Effect == Blocks || (other != Blocks && f.BlocksIfEnforced())) {
			return true
		}
	}
	return false
}

// WouldDeny reports whether only audit mode keeps the update from being refused.
func (v *Verdict) WouldDeny() bool { return v.Has(Audited) && !v.Has(Blocks) }

// Held reports whether the update is admitted here but would wait at OpenShift's own Upgradeable gate.
func (v *Verdict) Held() bool {
	u := v.Update
	if u.Phase != update.Requested || v.Hosted || v.Has(Blocks) {
		return false
	}
	return v.meetsGate && !u.Request.Force
}

// Notices returns what has to be said beside the findings and the skipped rules, a line each.
func (v *Verdict) Notices() []string {
	if v.Hosted {
		return []string{HostedNotice}
	}
	var notices []string
	if how := v.Update.HowNamed(); how != "" {
		notices = append(notices, how)
	}
	if v.Update.NoneAllowed {
		notices = append(notices, "the policy allows none of the "+v.Update.Name()+" releases that are on offer, so that minor is judged in general.")
	}
	for _, gap := range v.Gaps {
		notices = append(notices, gap.String())
	}
	if why := v.Update.WhyNeverStarts(); why != "" {
		notices = append(notices, why)
	}
	if v.Held() {
		subject := "the cluster will hold this request"
		if v.Update.IsPatch() {
			subject = text.Clip(rules.Plain(v.Update.WhyGateHoldsPatch()), maxGapBytes) + ", so even for a patch " + subject
		} else if v.Update.Target.IsZero() {
			subject = "if this is a minor update, " + subject
		}
		notices = append(notices, subject+" while it reports Upgradeable=False, and may start it unattended once that clears. "+
			"To withdraw it: `oc adm upgrade --clear`")
	}
	return notices
}
