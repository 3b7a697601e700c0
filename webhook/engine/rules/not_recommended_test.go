package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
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

func TestAMinorWhoseOffersAllHaveARisk(t *testing.T) {
	c := New("4.18.20", Conditional("4.19.1", "False", "Old", "mended"), Conditional("4.19.7", "False", "NodesHang", "Nodes may hang"))
	pol, snapshot := c.View()
	next := release.Minor{X: 4, Y: 19}
	findings := pol.Judge(pol.UpdateToMinor(next, c.Version), snapshot, nil).Findings
	require.Len(t, findings, 1)
	assert.Equal(t, "[not-recommended] every release of 4.19 on offer has a risk, and the cluster does not recommend the newest, 4.19.7. "+
		"It says: NodesHang: Nodes may hang.", findings[0].Headline())

	Offer("4.19.3")(c)
	assert.Empty(t, pol.Judge(pol.UpdateToMinor(next, c.Version), snapshot, nil).Findings)
}
