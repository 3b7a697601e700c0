package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestForcedUpdate(t *testing.T) {
	forbidden, forced := Policy(v1alpha1.UpgradePolicySpec{ForbidForce: true}), configv1.Update{Version: "4.18.22", Force: true}
	cases{
		"by default":                      {New("4.18.20"), forced, nil},
		"not forced":                      {New("4.18.20", forbidden, Stored(forced)), To("4.18.22"), nil},
		"a patch":                         {New("4.18.20", forbidden), forced, []found{{reason: rules.ForceForbidden, effect: policy.Refuses}}},
		"inherited, by an unknown target": {New("4.18.20", forbidden, Stored(forced)), configv1.Update{Image: Mirrored("?"), Force: true}, []found{{reason: rules.ForceForbidden, effect: policy.Refuses}}},
	}.run(t, "forced-update")
}
