package policy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestStandingVerdictsJudgeTheNewestOfferThatIsAllowed(t *testing.T) {
	never := []v1alpha1.Freeze{{From: "2000-01-01T00:00:00Z", Until: "2200-01-01T00:00:00Z"}}
	for allowed, want := range map[string][]string{
		"":                             {"NewestPatch 4.18.23 warn", "NextMinor 4.19.8 deny"},
		"*":                            {"NewestPatch 4.18.23 allow", "NextMinor 4.19.8 allow"},
		"4.18.22 || 4.19.7":            {"NewestPatch 4.18.22 allow", "NextMinor 4.19.7 allow"},
		"4.18.20 || 4.19.1":            {"NextMinor 4.19 allow"},
		"<4.19":                        {"NewestPatch 4.18.23 allow", "NextMinor 4.19.8 deny"},
		"4.19.9":                       {"NewestPatch 4.18.23 warn", "NextMinor 4.19.9-rc.1 warn"},
		"4.18 - 4.20":                  {"NewestPatch 4.18.23 allow", "NextMinor 4.19.8 allow"},
		"4.18-4.20":                    {"NewestPatch 4.18.23 warn", "NextMinor 4.19.8 deny"},
		">=4.18.1, 4.18.1-4.18.30, <5": {"NewestPatch 4.18.23 warn", "NextMinor 4.19.8 deny"},
	} {
		c := New("4.18.20", Offer("4.18.22", "4.18.23", "4.19.7", "4.19.8", "4.19.9-rc.1"), Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new(allowed), Freezes: never}))
		pol, snapshot := c.View()
		var got []string
		for _, verdict := range pol.Standing(c.Version, nil, snapshot) {
			got = append(got, fmt.Sprint(verdict.Type, " ", verdict.Update.Name(), " ", verdict.Outcome().Answer()))
		}
		assert.Equal(t, want, got, allowed)
	}
}
