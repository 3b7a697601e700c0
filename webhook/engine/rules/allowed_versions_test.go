package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestAllowedVersions(t *testing.T) {
	allowing := func(constraint string) *Cluster {
		return New("4.18.20", Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new(constraint)}))
	}
	const (
		choose  = "\nfix: choose an allowed version, or have the policy's owner change it:\n  oc edit upgradepolicy cluster"
		correct = "\nfix: correct it, as in \"<4.21, !=4.20.3\":\n  oc edit upgradepolicy cluster"
	)
	cases{
		"inside": {allowing("<4.20"), To("4.19.7"), ""},
		"a candidate for a barred minor": {allowing("<4.19"), To("4.19.0-rc.1"), `
			blocks: 4.19.0-rc.1 is outside the policy's allowedVersions "<4.19".` + choose},
		"a barred patch": {allowing("!=4.18.22"), To("4.18.22"), `
			blocks: 4.18.22 is outside the policy's allowedVersions "!=4.18.22".` + choose},
		"a patch for a cluster already outside": {allowing(">=4.20"), To("4.18.22"), `
			warns: 4.18.22 is outside the policy's allowedVersions ">=4.20", as is the cluster's 4.18.20.` + choose},
		"a minor for a cluster already outside": {allowing(">=4.20"), To("4.19.7"), `
			blocks: 4.19.7 is outside the policy's allowedVersions ">=4.20".` + choose},
		"a broken constraint blocks a minor": {allowing("soon"), To("4.19.7"), `
			blocks: 4.19.7 cannot be checked against the policy, whose spec.allowedVersions "soon" does not parse (improper constraint: "soon").` + correct},
		"a broken constraint warns on a patch": {allowing("soon"), To("4.18.22"), `
			warns: 4.18.22 cannot be checked against the policy, whose spec.allowedVersions "soon" does not parse (improper constraint: "soon").` + correct},
	}.run(t, "allowed-versions")
}
