package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestNotUpgradeable(t *testing.T) {
	gate := NotUpgradeable("IncompatibleOperators", "Update these first:\n* storage")
	cases{
		"a patch":                      {New("4.18.20", gate), To("4.18.22"), ""},
		"a patch of a minor under way": {New("4.18.20", Partial("4.19.7"), gate), To("4.19.8"), ""},
		"a minor": {New("4.18.20", gate), To("4.19.7"), `
			blocks: the cluster is not ready for 4.19.7: it reports Upgradeable=False (IncompatibleOperators): Update these first: * storage
			fix: resolve what the cluster reports, until this no longer shows Upgradeable=False:
			  oc adm upgrade`},
		"a missing acknowledgement": {New("4.18.20", NotUpgradeable("AdminAckRequired", "")), To("4.19.7"), `
			blocks: the cluster is not ready for 4.19.7: it reports Upgradeable=False (AdminAckRequired): no message given
			fix: do what each gate asks, then set its key to "true" in ConfigMap admin-acks of namespace openshift-config. To list the gates:
			  oc get configmap admin-gates -n openshift-config-managed -o yaml`},
	}.run(t, "not-upgradeable")
}
