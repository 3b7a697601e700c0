package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestDowngrade(t *testing.T) {
	cases{
		"the same release":    {New("4.18.20"), To("4.18.20"), ""},
		"on from a candidate": {New("4.22.0-rc.3"), To("4.22.0"), ""},
		"back to a candidate": {New("4.22.0"), To("4.22.0-ec.1"), `
			blocks: 4.22.0-ec.1 is older than the cluster's 4.22.0, and OpenShift does not support going back.
			fix: ask for 4.22.0 or later. In a manifest, set spec.desiredUpdate to {version: 4.22.0, image: "", force: false}.`},
		"OKD's builds never sort":            {New("4.19.0-okd-scos.ec.9"), To("4.19.0-okd-scos.2"), ""},
		"a retreat from an unfinished build": {New("4.20.0-okd-scos.ec.9", Partial("4.20.0-okd-scos.ec.10")), To("4.20.0-okd-scos.ec.9"), ""},
		"forward again after a retreat":      {New("4.20.0-okd-scos.1", Partial("4.20.0-okd-scos.2"), History("4.20.0-okd-scos.1", "Completed")), To("4.20.0-okd-scos.2"), ""},
		"an older build": {New("4.19.0-okd-scos.9", History("4.19.0-okd-scos.19", "Completed")), To("4.19.0-okd-scos.9"), `
			blocks: 4.19.0-okd-scos.9 is older than the cluster's 4.19.0-okd-scos.19, and OpenShift does not support going back.
			fix: ask for 4.19.0-okd-scos.19 or later. In a manifest, set spec.desiredUpdate to {version: 4.19.0-okd-scos.19, image: "", force: false}.`},
		"an older patch": {New("4.18.20"), To("4.18.9"), `
			blocks: 4.18.9 is older than the cluster's 4.18.20, and OpenShift does not support going back.
			fix: ask for 4.18.20 or later. In a manifest, set spec.desiredUpdate to {version: 4.18.20, image: "", force: false}.`},
		"back to the completed release": {New("4.23.1", Partial("5.0.2")), To(Mirrored("4.23.1")), `
			blocks: 4.23.1 is older than the cluster's 5.0.2, and OpenShift does not support going back.
			fix: ask for 5.0.2 or later. In a manifest, set spec.desiredUpdate to {version: 5.0.2, image: "", force: false}.`},
	}.run(t, "downgrade")
}
