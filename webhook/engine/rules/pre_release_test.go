package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestPreRelease(t *testing.T) {
	cases{
		"from one candidate to the next": {New("4.20.0-ec.6"), To("4.20.0-rc.1"), nil},
		"OKD's stable builds":            {New("4.15.0-0.okd-2024-03-10-010116"), To("4.16.0-okd-scos.1"), nil},
		"a candidate":                    {New("4.19.7"), To("4.20.0-rc.1"), []found{{reason: rules.PreReleaseBuild, effect: policy.Warns}}},
		"OKD's candidate":                {New("4.19.0-okd-scos.16"), To("4.20.0-okd-scos.ec.14"), []found{{reason: rules.PreReleaseBuild, effect: policy.Warns}}},
		"a nightly":                      {New("4.19.7"), To("4.20.0-0.nightly-2025-06-06-110324"), []found{{reason: rules.PreReleaseBuild, effect: policy.Warns}}},
	}.run(t, "pre-release")
}
