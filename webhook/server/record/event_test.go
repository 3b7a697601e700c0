package record

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestAnEventTellsWhatBlockedFromWhatOnlyWarned(t *testing.T) {
	rules := []string{"a", "b", "c"}
	for want, d := range map[string]v1alpha1.Decision{
		"admitted":                    {Verdict: v1alpha1.Allow},
		"admitted with warnings":      {Verdict: v1alpha1.Warn},
		"admitted; warnings: a, b, c": {Verdict: v1alpha1.Warn, Rules: rules},
		"denied; warnings: a, b, c":   {Verdict: v1alpha1.Deny, Rules: rules},
		"denied; blocked by: c; overridden: b; warnings: a": {
			Verdict: v1alpha1.Deny, Rules: rules, BlockedBy: rules[2:], Overridden: rules[1:2], OverrideReason: "why",
		},
		"admitted under an override (why); overridden: b, c; warnings: a": {
			Verdict: v1alpha1.Warn, Rules: rules, Overridden: rules[1:], OverrideReason: "why",
		},
		"admitted in audit mode, and would have been denied; would be blocked by: c; warnings: a, b": {
			Verdict: v1alpha1.Warn, Rules: rules, WouldBeBlockedBy: rules[2:], WouldDeny: true,
		},
	} {
		t.Run(want, func(t *testing.T) {
			d.User = "admin"
			d.Target = "4.19.7"
			assert.Equal(t, "The update to 4.19.7, requested by admin, was "+want, decisionEvent(d).Message)
		})
	}
}
