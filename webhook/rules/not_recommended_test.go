package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestNotRecommended(t *testing.T) {
	graph := Reports(configv1.RetrievedUpdates, "True", "", "")
	risky := Conditional("4.18.22", "False", "NodesHang", "Nodes may hang on reboot. https://example.com/risk")
	cases{
		"on offer":              {New("4.18.20", graph, Offer("4.18.22")), To(Image("4.18.22")), ""},
		"not exposed to a risk": {New("4.18.20", graph, Offer("4.18.22"), Conditional("4.18.22", "True", "NotExposedToRisks", "")), To("4.18.22"), ""},
		"the current release":   {New("4.18.20", graph), To("4.18.20"), ""},
		"no graph":              {New("4.18.20", Reports(configv1.RetrievedUpdates, "False", "RemoteFailed", "")), To("4.18.22"), ""},
		"a known risk": {New("4.18.20", risky), To(Image("4.18.22")), `
			warns: the cluster does not recommend 4.18.22. It says: NodesHang: Nodes may hang on reboot. https://example.com/risk.
			fix: choose a recommended release, or weigh the risk. To see both:
			  oc adm upgrade --include-not-recommended`},
		"the same with no image": {New("4.18.20", risky), To("4.18.22"), `
			warns: the cluster does not recommend 4.18.22. It says: NodesHang: Nodes may hang on reboot. https://example.com/risk. A request for it that states no image cannot start.
			fix: choose a recommended release, or weigh the risk. To see both:
			  oc adm upgrade --include-not-recommended`},
		"a mistyped version": {New("4.18.20", graph, Offer("4.19.7")), To("4.19.77"), `
			warns: channel stable offers no update from 4.18.20 to 4.19.77. A request for it that states no image cannot start.
			fix: check the version and the channel. To see what is on offer:
			  oc adm upgrade`},
	}.run(t, "not-recommended")
}
