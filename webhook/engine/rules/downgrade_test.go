package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestDowngrade(t *testing.T) {
	older := []found{{reason: rules.TargetOlder, effect: policy.Refuses}}
	cases{
		"the same release":                   {New("4.18.20"), To("4.18.20"), nil},
		"on from a candidate":                {New("4.22.0-rc.3"), To("4.22.0"), nil},
		"back to a candidate":                {New("4.22.0"), To("4.22.0-ec.1"), older},
		"OKD's builds never sort":            {New("4.19.0-okd-scos.ec.9"), To("4.19.0-okd-scos.2"), nil},
		"a retreat from an unfinished build": {New("4.20.0-okd-scos.ec.9", Partial("4.20.0-okd-scos.ec.10")), To("4.20.0-okd-scos.ec.9"), nil},
		"forward again after a retreat":      {New("4.20.0-okd-scos.1", Partial("4.20.0-okd-scos.2"), History("4.20.0-okd-scos.1", "Completed")), To("4.20.0-okd-scos.2"), nil},
		"an older build":                     {New("4.19.0-okd-scos.9", History("4.19.0-okd-scos.19", "Completed")), To("4.19.0-okd-scos.9"), older},
		"an older patch":                     {New("4.18.20"), To("4.18.9"), older},
		"back to the completed release":      {New("4.23.1", Partial("5.0.2")), To(Mirrored("4.23.1")), older},
	}.run(t, "downgrade")
}
