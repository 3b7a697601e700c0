package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestAllowedVersions(t *testing.T) {
	allowing := func(constraint string) *Cluster {
		return New("4.18.20", Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new(constraint)}))
	}
	cases{
		"inside":                                {allowing("<4.20"), To("4.19.7"), nil},
		"a candidate for a barred minor":        {allowing("<4.19"), To("4.19.0-rc.1"), []found{{reason: rules.VersionNotAllowed, effect: policy.Refuses}}},
		"a barred patch":                        {allowing("!=4.18.22"), To("4.18.22"), []found{{reason: rules.VersionNotAllowed, effect: policy.Refuses}}},
		"a patch for a cluster already outside": {allowing(">=4.20"), To("4.18.22"), []found{{reason: rules.VersionNotAllowed, effect: policy.Warns}}},
		"a minor for a cluster already outside": {allowing(">=4.20"), To("4.19.7"), []found{{reason: rules.VersionNotAllowed, effect: policy.Refuses}}},
		"a broken constraint blocks a minor":    {allowing("soon"), To("4.19.7"), []found{{reason: rules.AllowedVersionsInvalid, effect: policy.Refuses}}},
		"a broken constraint warns on a patch":  {allowing("soon"), To("4.18.22"), []found{{reason: rules.AllowedVersionsInvalid, effect: policy.Warns}}},
	}.run(t, "allowed-versions")
}
