package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestUnknownTarget(t *testing.T) {
	c := New("4.18.20")
	cases{
		"a patch in an unknown major":           {New("6.0.1"), To("6.0.2"), nil},
		"a minor into an unknown major":         {New("5.9.1"), To("6.0.0"), []found{{reason: rules.MajorVersionUnknown, effect: policy.Refuses}}},
		"a bare minor":                          {c, To("4.19"), []found{{reason: rules.VersionInvalid, effect: policy.Refuses}}},
		"a new version over the old image":      {New("4.18.20", Offer("4.18.22"), Stored(To(Image("4.18.20")))), configv1.Update{Version: "4.18.22", Image: Image("4.18.20")}, []found{{reason: rules.VersionImageMismatch, effect: policy.Refuses}}},
		"the same, with the old force":          {New("4.18.20", Offer("4.19.7"), Stored(configv1.Update{Image: Image("4.18.20"), Force: true})), configv1.Update{Version: "4.19.7", Image: Image("4.18.20"), Force: true}, []found{{reason: rules.VersionImageMismatch, effect: policy.Refuses}}},
		"the same, but not an available update": {c, configv1.Update{Version: "4.18.22", Image: Image("4.18.20")}, []found{{reason: rules.VersionImageMismatch, effect: policy.Refuses}}},
		"an old version over the new image":     {c, configv1.Update{Version: "4.18.9", Image: Image("4.18.20")}, []found{{reason: rules.VersionImageMismatch, effect: policy.Refuses}}},
		"a forced digest":                       {c, configv1.Update{Image: Mirrored("?"), Force: true}, []found{{reason: rules.ImageVersionUnknown, effect: policy.Refuses}}},
		"no image at all":                       {c, To("a/b; reboot"), []found{{reason: rules.ImageVersionUnknown, effect: policy.Refuses}}},
	}.run(t, "unknown-target")
}
