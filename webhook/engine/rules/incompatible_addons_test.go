package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestIncompatibleAddons(t *testing.T) {
	const csi = "storage/array-csi.v1.6.0"
	annotated := func(key, value string) *Cluster {
		c := New("4.18.20", Addon(csi, `"4.18"`))
		annotations := c.Others[0].GetAnnotations()
		annotations[key] = value
		c.Others[0].SetAnnotations(annotations)
		return c
	}
	copied := New("4.18.20", Addon(csi, `"4.18"`))
	copied.Others[0].SetLabels(map[string]string{"olm.copiedFrom": "elsewhere"})
	cases{
		"the limit is passed":        {New("4.18.20", Addon(csi, `"4.18"`)), To("4.19.7"), []found{{reason: rules.MaxVersionExceeded, effect: policy.Warns, objects: []string{csi}}}},
		"it was passed already":      {New("4.18.20", Addon(csi, `"v4.17.0"`)), To("4.18.22"), []found{{reason: rules.MaxVersionExceeded, effect: policy.Warns, objects: []string{csi}}}},
		"a patch is no limit":        {New("4.18.20", Addon(csi, `"4.20.3"`)), To("4.19.7"), []found{{reason: rules.MaxVersionInvalid, effect: policy.Warns, objects: []string{csi}}}},
		"a bad limit holds no patch": {New("4.18.20", Addon(csi, `"next"`)), To("4.18.22"), nil},
		"two limits":                 {New("4.18.20", Addon(csi, `"4.20"`, `"4.21"`)), To("4.19.7"), []found{{reason: rules.MaxVersionInvalid, effect: policy.Warns, objects: []string{csi}}}},
		"bad JSON":                   {annotated("operatorframework.io/properties", "{"), To("4.19.7"), []found{{reason: rules.MaxVersionInvalid, effect: policy.Warns, objects: []string{csi}}}},
		"the limit is reached":       {New("4.18.20", Addon(csi, `"4.19"`)), To("4.19.7"), nil},
		"4.20 is not 4.2":            {New("4.19.7", Addon(csi, "4.20")), To("4.20.2"), nil},
		"4.23 is 5.0":                {New("4.22.1", Addon(csi, `"4.23"`)), To("5.0.1"), nil},
		"a far limit":                {New("4.18.20", Addon(csi, `"100.0"`)), To("4.19.7"), nil},
		"no limit":                   {New("4.18.20", Addon(csi)), To("4.19.7"), nil},
		"a copy, by its label":       {copied, To("4.19.7"), nil},
		"a copy, by its annotation":  {annotated("olm.operatorNamespace", "elsewhere"), To("4.19.7"), nil},
		"it has failed":              {New("4.18.20", Addon(csi), AddonPhase(csi, "Failed")), To("4.18.22"), []found{{reason: rules.AddonFailed, effect: policy.Warns, objects: []string{csi}}}},
		"it is installing":           {New("4.18.20", Addon(csi), AddonPhase(csi, "Installing")), To("4.19.7"), nil},
		"it has failed and passed its limit": {New("4.18.20", Addon(csi, `"4.18"`), AddonPhase(csi, "Failed")), To("4.19.7"), []found{
			{reason: rules.AddonFailed, effect: policy.Warns, objects: []string{csi}}, {reason: rules.MaxVersionExceeded, effect: policy.Warns, objects: []string{csi}},
		}},
		"it is exempt": {New("4.18.20", Addon(csi, `"4.18"`), Exempting(ExemptObjects("storage/*", "incompatible-addons"))), To("4.19.7"), nil},
	}.run(t, "incompatible-addons")
}
