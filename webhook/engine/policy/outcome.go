package policy

import (
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// Outcome summarizes a verdict. The answer of the webhook, the exit codes, the conditions, the metrics
// and the headings of the reports all follow from it.
type Outcome int

// These are the outcomes, from the best to the worst.
const (
	Passed       Outcome = iota // Every rule that can block had its data, and no rule found anything.
	Warned                      // The same, but there are warnings.
	Hosted                      // The cluster has a hosted control plane, so nothing was judged.
	NotChecked                  // No finding blocks, but a rule that can block lacked data.
	Failed                      // The cluster could not be read, so there is no verdict.
	WouldBlock                  // Only the global audit mode keeps a finding from refusing the request.
	WaitsForData                // The request is refused until the guard has current data.
	Blocked                     // A finding refuses the request.
	Stuck                       // A finding is blocking the update in progress.
)

// Outcome summarizes the verdict. Passed does not guarantee that the update is safe.
func (v *Verdict) Outcome() Outcome {
	switch {
	case v.Hosted:
		return Hosted
	case v.hasFinding(BlocksProgress.Is):
		return Stuck
	case v.hasFinding(Refuses.Is):
		return Blocked
	case v.AwaitsData == Refuses:
		return WaitsForData
	case v.hasFinding(Effect.BlocksIfEnforced):
		return WouldBlock
	case len(v.NotChecked) > 0:
		return NotChecked
	case v.HasRemarks():
		return Warned
	default:
		return Passed
	}
}

// HasRemarks reports whether a rule found anything, or the cluster itself would not start the update.
func (v *Verdict) HasRemarks() bool {
	return len(v.Findings) > 0 || v.WaitsForUpgradeable() || v.neverStarts()
}

// Answer returns the answer of the webhook. For an update in progress there is no request to refuse, so Stuck is Warn.
func (o Outcome) Answer() v1alpha1.Verdict {
	switch o {
	case Blocked, WaitsForData:
		return v1alpha1.Deny
	case Passed, Hosted:
		return v1alpha1.Allow
	default:
		return v1alpha1.Warn
	}
}
