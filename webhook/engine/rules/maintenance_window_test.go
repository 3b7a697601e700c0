package rules_test

import (
	"testing"
	"time"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestMaintenanceWindow(t *testing.T) {
	saturdays, broken := v1alpha1.Window{Schedule: "0 22 * * SAT", Duration: "6h", TimeZone: "Europe/Berlin"}, v1alpha1.Window{Schedule: "nightly", Duration: "6h"}
	windows := func(windows ...v1alpha1.Window) Option { return Policy(v1alpha1.UpgradePolicySpec{Windows: windows}) }
	frozen := Policy(v1alpha1.UpgradePolicySpec{
		Windows: []v1alpha1.Window{saturdays}, Freezes: []v1alpha1.Freeze{{From: "2026-11-20T00:00:00Z", Until: "2027-01-20T00:00:00Z", Reason: "year-end sales"}},
	})
	sundayAt := func(hour int, options ...Option) *Cluster {
		setTime := func(c *Cluster) { c.Now = time.Date(2027, 1, 10, hour, 0, 0, 0, time.UTC) }
		return New("4.18.20", append([]Option{setTime}, options...)...)
	}
	cases{
		"inside":                             {sundayAt(2, windows(saturdays)), To("4.19.7"), nil},
		"the release that the cluster is on": {sundayAt(3, windows(saturdays)), To("4.18.20"), nil},
		"outside":                            {sundayAt(3, windows(saturdays)), To("4.18.22"), []found{{reason: rules.OutsideWindow, effect: policy.Refuses}}},
		"a freeze beats a window, even for an unknown target": {sundayAt(2, frozen), To(Mirrored("?")), []found{{reason: rules.FreezeActive, effect: policy.Refuses}}},
		"a repair":                           {sundayAt(3, windows(saturdays), Partial("4.18.21")), To("4.18.22"), []found{{reason: rules.OutsideWindow, effect: policy.Warns}}},
		"a repair of a stopped drain":        {sundayAt(2, frozen, Nodes("worker", 2, Draining(30*24*time.Hour)), ledger), To("4.18.22"), []found{{reason: rules.FreezeActive, effect: policy.Warns}}},
		"a minor update is no repair":        {sundayAt(2, frozen, Nodes("worker", 2, Draining(30*24*time.Hour)), ledger), To("4.19.7"), []found{{reason: rules.FreezeActive, effect: policy.Refuses}}},
		"a drain that will stop later":       {sundayAt(2, frozen, Nodes("worker", 2, Waiting), ledger), To("4.18.22"), []found{{reason: rules.FreezeActive, effect: policy.Refuses}}},
		"nodes that were left behind":        {sundayAt(2, frozen, Nodes("old", 1, Roles("other"), Kubelet("v1.30.4"))), To("4.18.22"), []found{{reason: rules.FreezeActive, effect: policy.Refuses}}},
		"a broken window holds back a minor": {sundayAt(2, windows(saturdays, broken)), To("4.19.7"), []found{{reason: rules.CalendarInvalid, effect: policy.Refuses}}},
		"it opens no time for a patch": {sundayAt(3, windows(saturdays, broken)), To("4.18.22"), []found{
			{reason: rules.CalendarInvalid, effect: policy.Warns},
			{reason: rules.OutsideWindow, effect: policy.Refuses},
		}},
	}.run(t, "maintenance-window")
}
