package policy

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Outcome sums up a verdict. The webhook's answer, exit codes, conditions, metrics and headings all follow from it.
type Outcome int

// The outcomes, from the best to the worst.
const (
	Passed       Outcome = iota // every rule that can block had its data, and none found anything
	Warned                      // the same, but there are warnings
	Hosted                      // the cluster is updated elsewhere, so nothing was judged
	NotChecked                  // nothing that was seen blocks, but a rule that can block lacked data
	Failed                      // the cluster could not be read, so there is no verdict
	WouldBlock                  // only the global audit mode keeps a finding from blocking
	WaitsForView                // the update is refused until the guard's view is current again
	Blocked                     // a finding refuses the update
)

// Outcome sums the verdict up. Passed does not mean that the update is safe.
func (v *Verdict) Outcome() Outcome {
	switch {
	case v.Hosted:
		return Hosted
	case v.Update.Phase == update.InProgress && len(v.Findings) > 0 && len(v.Gaps) == 0: // There is no request left to refuse.
		return Warned
	case v.Update.Phase == update.InProgress && len(v.Gaps) > 0:
		return NotChecked
	case v.hasFinding(Blocks):
		return Blocked
	case v.StaleView == Blocks:
		return WaitsForView
	case slices.ContainsFunc(v.Findings, Finding.BlocksIfEnforced):
		return WouldBlock
	case len(v.Gaps) > 0:
		return NotChecked
	case v.HasRemarks():
		return Warned
	default:
		return Passed
	}
}

// HasRemarks reports whether anything was found, or the cluster itself would not start the update.
func (v *Verdict) HasRemarks() bool {
	return len(v.Findings) > 0 || v.Held() || v.Update.WhyNeverStarts() != ""
}

// Answer returns what the webhook answers.
func (o Outcome) Answer() v1alpha1.Verdict {
	switch o {
	case Blocked, WaitsForView:
		return v1alpha1.Deny
	case Passed, Hosted:
		return v1alpha1.Allow
	default:
		return v1alpha1.Warn
	}
}
