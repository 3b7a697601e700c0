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
	storage := Objecting("storage", "OldDriver", "Update the driver.")
	const storageObjects = `
		blocks: cluster operator storage is not ready for 4.19.7: it reports Upgradeable=False (OldDriver): Update the driver.
		fix: resolve what the operator reports, until this no longer shows Upgradeable=False:
		  oc describe clusteroperator storage`
	const unnamed = "RiskNameNotCompatibleWithReasonProperty"
	gateOf5 := func(acknowledged string) Option {
		return AdminGates(map[string]string{"ack-5.0-notes": "Read the notes."}, map[string]string{"ack-5.0-notes": acknowledged})
	}
	lags := func(reason string) string {
		return `
			warns: the cluster still reports Upgradeable=False (` + reason + `), but the cause has cleared. It looks again when a request is stored.
			fix: there is nothing to do. If the update has not begun after a few minutes, see why:
			  oc adm upgrade`
	}
	cases{
		"an operator, before the cluster says so": {New("4.18.20", storage), To("4.19.7"), storageObjects},
		"an operator behind a lagging condition":  {New("4.18.20", storage, NotUpgradeable("UpdateInProgress", "")), To("4.19.7"), storageObjects},
		"an operator that the cluster repeats":    {New("4.18.20", storage, NotUpgradeable("OldDriver", "")), To("4.19.7"), storageObjects},
		"an operator, on a patch":                 {New("4.18.20", storage), To("4.18.22"), ""},
		"an operator and a gate": {New("4.18.20", storage, open, both("AdminAckRequired,OldDriver")), To("4.19.7"), storageObjects + `
			blocks: the cluster is not ready for 4.19.7: it reports Upgradeable=False (MultipleReasons): Cluster should not be upgraded between minor versions for multiple reasons: AdminAckRequired,OldDriver * one * two
			fix: gate ack-4.18-old-apis-in-4.19 says: Check your callers first. Once that is done, acknowledge it:
			  oc patch configmap admin-acks -n openshift-config --type=merge -p '{"data":{"ack-4.18-old-apis-in-4.19":"true"}}'
			resolve what the cluster reports, until this no longer shows Upgradeable=False:
			  oc adm upgrade`},
		"just completed, on 5.0":     {New("5.0.2", NotUpgradeable("ClusterVersionUpdating", "")), To("5.1.0"), lags("ClusterVersionUpdating")},
		"just acknowledged, on 5.0":  {New("5.0.2", gateOf5("true"), NotUpgradeable(unnamed, "")), To("5.1.0"), lags(unnamed)},
		"no list of reasons, on 5.0": {New("5.0.2", gateOf5("true"), NotUpgradeable("MultipleReasons", "")), To("5.1.0"), lags("MultipleReasons")},
		"an open gate, on 5.0": {New("5.0.2", gateOf5(""), NotUpgradeable(unnamed, "")), To("5.1.0"), `
			blocks: the cluster is not ready for 5.1.0: it reports Upgradeable=False (` + unnamed + `): 1 admin gate is not acknowledged.
			fix: gate ack-5.0-notes says: Read the notes. Once that is done, acknowledge it:
			  oc patch configmap admin-acks -n openshift-config --type=merge -p '{"data":{"ack-5.0-notes":"true"}}'`},
		"no gate accounts for it, on 5.0": {New("5.0.2", acknowledged, NotUpgradeable(unnamed, "Something else.")), To("5.1.0"), `
			blocks: the cluster is not ready for 5.1.0: it reports Upgradeable=False (` + unnamed + `): Something else.
			fix: resolve what the cluster reports, until this no longer shows Upgradeable=False:
			  oc adm upgrade`},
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
