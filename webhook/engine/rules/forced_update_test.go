package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestForcedUpdate(t *testing.T) {
	forbidden, forced := Policy(v1alpha1.UpgradePolicySpec{ForbidForce: true}), configv1.Update{Version: "4.18.22", Force: true}
	cases{
		"by default": {New("4.18.20"), forced, ""},
		"not forced": {New("4.18.20", forbidden, Stored(forced)), To("4.18.22"), ""},
		"a patch": {New("4.18.20", forbidden), forced, `
			blocks: the request has force, which skips the check of the release's signature and all of OpenShift's own. The policy forbids that.
			fix: ask again without --force, or with force: false in a manifest.`},
		"inherited, by an unknown target": {New("4.18.20", forbidden, Stored(forced)), configv1.Update{Image: Mirrored("?"), Force: true}, `
			blocks: the request has force, which skips the check of the release's signature and all of OpenShift's own. The policy forbids that.
			fix: ask again without --force, or with force: false in a manifest. An earlier request left force in spec.desiredUpdate, and a patch or an apply that leaves the field out inherits it.`},
	}.run(t, "forced-update")
}
