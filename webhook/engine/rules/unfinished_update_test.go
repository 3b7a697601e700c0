package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestUnfinishedUpdate(t *testing.T) {
	cases{
		"an old Partial entry": {New("4.18.9", Partial("4.18.10"), History("4.18.20", configv1.CompletedUpdate)), To("4.19.7"), ""},
		"a minor on top": {New("4.18.9", History("4.18.20", configv1.PartialUpdate)), To("4.19.7"), `
			blocks: the update to 4.18.20 has not completed: kube-apiserver is still at 4.18.9 and machine-config is still at 4.18.9.
			fix: let it complete before going on to 4.19.7. To see what it waits for:
			  oc get clusteroperators`},
		"a patch on top": {New("4.18.20", Partial("4.19.7"), Operator("leftover", "4.4.0")), To("4.19.8"), `
			warns: the update to 4.19.7 has not completed: machine-config is still at 4.18.20.
			fix: unless 4.19.8 is meant to repair it, let it complete first. To see what it waits for:
			  oc get clusteroperators`},
	}.run(t, "unfinished-update")
}
