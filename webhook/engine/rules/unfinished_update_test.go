package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestUnfinishedUpdate(t *testing.T) {
	cases{
		"an old Partial entry": {New("4.18.9", Partial("4.18.10"), History("4.18.20", configv1.CompletedUpdate)), To("4.19.7"), nil},
		"a minor on top":       {New("4.18.9", History("4.18.20", configv1.PartialUpdate)), To("4.19.7"), []found{{reason: rules.UpdateIncomplete, effect: policy.Refuses}}},
		"a patch on top":       {New("4.18.20", Partial("4.19.7"), Operator("leftover", "4.4.0")), To("4.19.8"), []found{{reason: rules.UpdateIncomplete, effect: policy.Warns}}},
	}.run(t, "unfinished-update")
}
