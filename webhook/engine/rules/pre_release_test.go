package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestPreRelease(t *testing.T) {
	cases{
		"from one candidate to the next": {New("4.20.0-ec.6"), To("4.20.0-rc.1"), ""},
		"OKD's stable builds":            {New("4.15.0-0.okd-2024-03-10-010116"), To("4.16.0-okd-scos.1"), ""},
		"a candidate": {New("4.19.7"), To("4.20.0-rc.1"), `
			warns: 4.20.0-rc.1 is a pre-release build. It is not supported, and there may be no update from it to a release.
			fix: unless this is a test cluster, choose a release. To see those on offer:
			  oc adm upgrade`},
		"OKD's candidate": {New("4.19.0-okd-scos.16"), To("4.20.0-okd-scos.ec.14"), `
			warns: 4.20.0-okd-scos.ec.14 is a pre-release build. It is not supported, and there may be no update from it to a release.
			fix: unless this is a test cluster, choose a release. To see those on offer:
			  oc adm upgrade`},
		"a nightly": {New("4.19.7"), To("4.20.0-0.nightly-2025-06-06-110324"), `
			warns: 4.20.0-0.nightly-2025-06-06-110324 is a pre-release build. It is not supported, and there may be no update from it to a release.
			fix: unless this is a test cluster, choose a release. To see those on offer:
			  oc adm upgrade`},
	}.run(t, "pre-release")
}
