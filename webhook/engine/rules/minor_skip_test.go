package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestMinorSkip(t *testing.T) {
	installing := New("4.18.20")
	installing.Version.Status.History[0].State = configv1.PartialUpdate
	noStatus := New("4.18.20")
	noStatus.Version.Status = configv1.ClusterVersionStatus{}
	const noneCompleted = `
		blocks: the cluster's history shows no Completed release that 4.19.7 could follow.
		fix: let the installation or update under way complete first. To see where it stands:
		  oc get clusterversion version`
	cases{
		"the next minor":                {New("4.18.20"), To("4.19.0-rc.1"), ""},
		"4.22 to 5.0":                   {New("4.22.9"), To("5.0.0"), ""},
		"4.23 to 5.1":                   {New("4.23.1"), To("5.1.0"), ""},
		"a skip in the past":            {New("4.16.9", History("4.18.20", configv1.CompletedUpdate)), To("4.19.7"), ""},
		"a patch after a skip":          {New("4.16.9", Partial("4.18.20")), To("4.18.22"), ""},
		"a patch during the first boot": {installing, To("4.18.22"), ""},
		"a minor during the first boot": {installing, To("4.19.7"), noneCompleted},
		"no status":                     {noStatus, To("4.19.7"), ""},
		"two minors": {New("4.18.20"), To("4.20.2"), `
			blocks: 4.20.2 is 2 minor versions past 4.18.20, the last release that the cluster completed; 4.19 would be skipped.
			fix: update to 4.19 first and let it complete. To see the releases on offer:
			  oc adm upgrade`},
		"4.22 to 5.1": {New("4.22.9"), To("5.1.0"), `
			blocks: 5.1.0 is 2 minor versions past 4.22.9, the last release that the cluster completed; 5.0 would be skipped.
			fix: update to 5.0 first and let it complete. To see the releases on offer:
			  oc adm upgrade`},
		"over a Partial minor": {New("4.18.20", Partial("4.19.7")), To("4.20.2"), `
			blocks: 4.20.2 is 2 minor versions past 4.18.20, the last release that the cluster completed; 4.19 would be skipped.
			fix: let the update to 4.19.7 complete first. To see where it stands:
			  oc get clusterversion version`},
	}.run(t, "minor-skip")
}
