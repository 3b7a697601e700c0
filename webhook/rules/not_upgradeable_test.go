package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestNotUpgradeable(t *testing.T) {
	gate := NotUpgradeable("IncompatibleOperators", "Update these first:\n* storage")
	gates := map[string]string{"ack-4.18-old-apis-in-4.19": "Check your callers first.", "ack-4.17-long-past": "This no longer applies."}
	open, acknowledged := AdminGates(gates, map[string]string{"ack-4.18-old-apis-in-4.19": "yes"}), AdminGates(gates, map[string]string{"ack-4.18-old-apis-in-4.19": "true"})
	both := func(reasons string) Option {
		return NotUpgradeable("MultipleReasons", "Cluster should not be upgraded between minor versions for multiple reasons: "+reasons+"\n* one\n* two")
	}
	cases{
		"an open gate": {New("4.18.20", open, NotUpgradeable("AdminAckRequired", "Check your callers first.")), To("4.19.7"), `
			blocks: the cluster is not ready for 4.19.7: it reports Upgradeable=False (AdminAckRequired): 1 admin gate is not acknowledged.
			fix: gate ack-4.18-old-apis-in-4.19 says: Check your callers first. Once that is done, acknowledge it:
			  oc patch configmap admin-acks -n openshift-config --type=merge -p '{"data":{"ack-4.18-old-apis-in-4.19":"true"}}'`},
		"a gate that was just acknowledged": {New("4.18.20", acknowledged, NotUpgradeable("AdminAckRequired", "")), To("4.19.7"), `
			warns: the cluster still reports Upgradeable=False (AdminAckRequired), but the cause has cleared. It looks again when a request is stored.
			fix: there is nothing to do. If the update has not begun after a few minutes, see why:
			  oc adm upgrade`},
		"an update that has just completed": {New("4.18.20", NotUpgradeable("UpdateInProgress", "")), To("4.19.7"), `
			warns: the cluster still reports Upgradeable=False (UpdateInProgress), but the cause has cleared. It looks again when a request is stored.
			fix: there is nothing to do. If the update has not begun after a few minutes, see why:
			  oc adm upgrade`},
		"the same, with a gate behind it": {New("4.18.20", open, NotUpgradeable("UpdateInProgress", "")), To("4.19.7"), `
			blocks: the cluster is not ready for 4.19.7: it reports Upgradeable=False (UpdateInProgress): that update has completed, but 1 admin gate is not acknowledged.
			fix: gate ack-4.18-old-apis-in-4.19 says: Check your callers first. Once that is done, acknowledge it:
			  oc patch configmap admin-acks -n openshift-config --type=merge -p '{"data":{"ack-4.18-old-apis-in-4.19":"true"}}'`},
		"two causes that have cleared": {New("4.18.20", acknowledged, both("AdminAckRequired,UpdateInProgress")), To("4.19.7"), `
			warns: the cluster still reports Upgradeable=False (MultipleReasons), but the cause has cleared. It looks again when a request is stored.
			fix: there is nothing to do. If the update has not begun after a few minutes, see why:
			  oc adm upgrade`},
		"one of two that has": {New("4.18.20", acknowledged, both("AdminAckRequired,DegradedPool")), To("4.19.7"), `
			blocks: the cluster is not ready for 4.19.7: it reports Upgradeable=False (MultipleReasons): Cluster should not be upgraded between minor versions for multiple reasons: AdminAckRequired,DegradedPool * one * two
			fix: resolve what the cluster reports, until this no longer shows Upgradeable=False:
			  oc adm upgrade`},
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
