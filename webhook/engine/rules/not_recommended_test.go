package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

func TestNotRecommended(t *testing.T) {
	graph := Reports(configv1.RetrievedUpdates, "True", "", "")
	risky := Conditional("4.18.22", "False", "NodesHang", "Nodes may hang on reboot. https://example.com/risk")
	cases{
		"on offer":                     {New("4.18.20", graph, Offer("4.18.22")), To(Image("4.18.22")), nil},
		"not exposed to a risk":        {New("4.18.20", graph, Offer("4.18.22"), Conditional("4.18.22", "True", "NotExposedToRisks", "")), To("4.18.22"), nil},
		"the current release":          {New("4.18.20", graph), To("4.18.20"), nil},
		"no graph":                     {New("4.18.20", Reports(configv1.RetrievedUpdates, "False", "RemoteFailed", "")), To("4.18.22"), nil},
		"a known risk":                 {New("4.18.20", risky), To(Image("4.18.22")), []found{{reason: rules.KnownRisk, effect: policy.Warns}}},
		"the same with no image":       {New("4.18.20", risky), To("4.18.22"), []found{{reason: rules.KnownRisk, effect: policy.Warns}}},
		"a mistyped version":           {New("4.18.20", graph, Channel("stable-4.19"), Offer("4.19.7")), To("4.19.77"), []found{{reason: rules.NotInChannel, effect: policy.Warns}}},
		"risks that are not evaluated": {New("4.18.20", risky, func(c *Cluster) { c.Version.Status.ConditionalUpdates[0].Conditions = nil }), To(Image("4.18.22")), []found{{reason: rules.KnownRisk, effect: policy.Warns}}},
	}.run(t, "not-recommended")
}

func TestNotRecommendedMinor(t *testing.T) {
	older, newest := Conditional("4.19.1", "False", "Old", "This is fixed."), Conditional("4.19.7", "False", "NodesHang", "Nodes may hang")
	cases{
		"every update has a risk":   {New("4.18.20", older, newest), configv1.Update{}, []found{{reason: rules.NoRecommendedRelease, effect: policy.Warns}}},
		"one update is recommended": {New("4.18.20", older, newest, Offer("4.19.3")), configv1.Update{}, nil},
	}.check(t, "not-recommended", func(c *Cluster, _ configv1.Update) []policy.Finding {
		pol, snapshot := c.View()
		return pol.Judge(update.ToMinor(release.Minor{X: 4, Y: 19}, c.Version, nil), snapshot, nil).Findings
	})
}
