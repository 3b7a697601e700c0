package rules_test

import (
	"testing"
	"time"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestMaintenanceWindow(t *testing.T) {
	saturdays, broken := v1alpha1.Window{Schedule: "0 22 * * SAT", Duration: "6h", TimeZone: "Europe/Berlin"}, v1alpha1.Window{Schedule: "nightly", Duration: "6h"}
	windows := func(windows ...v1alpha1.Window) Option { return Policy(v1alpha1.UpgradePolicySpec{Windows: windows}) }
	frozen := Policy(v1alpha1.UpgradePolicySpec{
		Windows: []v1alpha1.Window{saturdays}, Freezes: []v1alpha1.Freeze{{From: "2026-11-20T00:00:00Z", Until: "2027-01-20T00:00:00Z", Reason: "year-end sales"}},
	})
	sundayAt := func(hour int, options ...Option) *Cluster {
		c := New("4.18.20", options...)
		c.Now = time.Date(2027, 1, 10, hour, 0, 0, 0, time.UTC)
		return c
	}
	cases{
		"inside":                             {sundayAt(2, windows(saturdays)), To("4.19.7"), ""},
		"the release that the cluster is on": {sundayAt(3, windows(saturdays)), To("4.18.20"), ""},
		"outside": {sundayAt(3, windows(saturdays)), To("4.18.22"), `
			blocks: the request is outside the policy's windows. The next request can be made at 2027-01-16T22:00:00+01:00.
			fix: ask again then, or have the policy's owner change it:
			  oc edit upgradepolicy cluster`},
		"a freeze beats a window, even for an unknown target": {sundayAt(2, frozen), To(Mirrored("?")), `
			blocks: the policy freezes updates until 2027-01-20T00:00:00Z (year-end sales). The next request can be made at 2027-01-23T22:00:00+01:00.
			fix: ask again then, or have the policy's owner change it:
			  oc edit upgradepolicy cluster`},
		"a repair": {sundayAt(3, windows(saturdays), Partial("4.18.21")), To("4.18.22"), `
			warns: the request is outside the policy's windows. The next request can be made at 2027-01-16T22:00:00+01:00.
			fix: ask again then, or have the policy's owner change it:
			  oc edit upgradepolicy cluster`},
		"a broken window holds back a minor": {sundayAt(2, windows(saturdays, broken)), To("4.19.7"), `
			blocks: the time of a request cannot be checked against the policy, whose spec.windows[1].schedule does not parse (expected exactly 5 fields, found 1: [nightly]).
			fix: have the policy's owner correct it:
			  oc edit upgradepolicy cluster`},
		"it opens no time for a patch": {sundayAt(3, windows(saturdays, broken)), To("4.18.22"), `
			warns: the time of a request cannot be checked against the policy, whose spec.windows[1].schedule does not parse (expected exactly 5 fields, found 1: [nightly]).
			fix: have the policy's owner correct it:
			  oc edit upgradepolicy cluster
			blocks: the request is outside the policy's windows. The next request can be made at 2027-01-16T22:00:00+01:00.
			fix: ask again then, or have the policy's owner change it:
			  oc edit upgradepolicy cluster`},
	}.run(t, "maintenance-window")
}
