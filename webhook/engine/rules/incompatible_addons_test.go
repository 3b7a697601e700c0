package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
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
		"the limit is passed": {New("4.18.20", Addon(csi, `"4.18"`)), To("4.19.7"), `
			warns: operator storage/array-csi.v1.6.0 supports OpenShift only up to 4.18, so not 4.19.7.
			fix: update the operator to a version that supports 4.19, or uninstall it. To see its channel:
			  oc get subscriptions.operators.coreos.com -n storage`},
		"it was passed already": {New("4.18.20", Addon(csi, `"v4.17.0"`)), To("4.18.22"), `
			warns: operator storage/array-csi.v1.6.0 supports OpenShift only up to 4.17, so not 4.18.22.
			fix: update the operator to a version that supports 4.18, or uninstall it. To see its channel:
			  oc get subscriptions.operators.coreos.com -n storage`},
		"a patch is no limit": {New("4.18.20", Addon(csi, `"4.20.3"`)), To("4.19.7"), `
			warns: operator storage/array-csi.v1.6.0 has no valid olm.maxOpenShiftVersion ("4.20.3" is not a minor version), so OLM holds back every minor update.
			fix: update the operator to a version that supports 4.19, or uninstall it. To see its channel:
			  oc get subscriptions.operators.coreos.com -n storage`},
		"a bad limit holds no patch": {New("4.18.20", Addon(csi, `"next"`)), To("4.18.22"), ""},
		"two limits": {New("4.18.20", Addon(csi, `"4.20"`, `"4.21"`)), To("4.19.7"), `
			warns: operator storage/array-csi.v1.6.0 has no valid olm.maxOpenShiftVersion (it has two), so OLM holds back every minor update.
			fix: update the operator to a version that supports 4.19, or uninstall it. To see its channel:
			  oc get subscriptions.operators.coreos.com -n storage`},
		"bad JSON": {annotated("operatorframework.io/properties", "{"), To("4.19.7"), `
			warns: operator storage/array-csi.v1.6.0 has no valid olm.maxOpenShiftVersion (its annotation operatorframework.io/properties does not parse), so OLM holds back every minor update.
			fix: update the operator to a version that supports 4.19, or uninstall it. To see its channel:
			  oc get subscriptions.operators.coreos.com -n storage`},
		"the limit is reached":      {New("4.18.20", Addon(csi, `"4.19"`)), To("4.19.7"), ""},
		"4.20 is not 4.2":           {New("4.19.7", Addon(csi, "4.20")), To("4.20.2"), ""},
		"4.23 is 5.0":               {New("4.22.1", Addon(csi, `"4.23"`)), To("5.0.1"), ""},
		"a far limit":               {New("4.18.20", Addon(csi, `"100.0"`)), To("4.19.7"), ""},
		"no limit":                  {New("4.18.20", Addon(csi)), To("4.19.7"), ""},
		"a copy, by its label":      {copied, To("4.19.7"), ""},
		"a copy, by its annotation": {annotated("olm.operatorNamespace", "elsewhere"), To("4.19.7"), ""},
		"it is exempt":              {New("4.18.20", Addon(csi, `"4.18"`), Exempting(ExemptObjects("storage/*", "incompatible-addons"))), To("4.19.7"), ""},
	}.run(t, "incompatible-addons")
}
