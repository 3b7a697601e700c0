package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestMinorSkip(t *testing.T) {
	installing := New("4.18.20")
	installing.Version.Status.History[0].State = configv1.PartialUpdate
	noStatus := New("4.18.20")
	noStatus.Version.Status = configv1.ClusterVersionStatus{}
	cases{
		"the next minor":                {New("4.18.20"), To("4.19.0-rc.1"), nil},
		"4.22 to 5.0":                   {New("4.22.9"), To("5.0.0"), nil},
		"4.23 to 5.1":                   {New("4.23.1"), To("5.1.0"), nil},
		"a skip in the past":            {New("4.16.9", History("4.18.20", configv1.CompletedUpdate)), To("4.19.7"), nil},
		"a patch after a skip":          {New("4.16.9", Partial("4.18.20")), To("4.18.22"), nil},
		"a patch during the first boot": {installing, To("4.18.22"), nil},
		"a minor during the first boot": {installing, To("4.19.7"), []found{{reason: rules.NoCompletedRelease, effect: policy.Refuses}}},
		"no status":                     {noStatus, To("4.19.7"), nil},
		"two minors":                    {New("4.18.20"), To("4.20.2"), []found{{reason: rules.MinorSkipped, effect: policy.Refuses}}},
		"4.22 to 5.1":                   {New("4.22.9"), To("5.1.0"), []found{{reason: rules.MinorSkipped, effect: policy.Refuses}}},
		"over a Partial minor":          {New("4.18.20", Partial("4.19.7")), To("4.20.2"), []found{{reason: rules.PreviousMinorIncomplete, effect: policy.Refuses}}},
	}.run(t, "minor-skip")
}
