package rules

import (
	"cmp"
	"fmt"
	"strings"
)

// notUpgradeable finds a minor update while the cluster says Upgradeable=False. The cluster would store
// the request and hold it, to start unattended whenever the condition clears; with force it would not even wait.
var notUpgradeable = Rule{Name: "not-upgradeable", find: findNotUpgradeable}

func findNotUpgradeable(in Input) []Finding {
	condition := in.NotUpgradeable()
	if condition == nil || !in.IsMinor() {
		return nil
	}
	fix := Step{"resolve what the cluster reports, until this no longer shows Upgradeable=False:", "oc adm upgrade"}
	if strings.Contains(condition.Reason, "AdminAck") {
		fix = Step{
			`do what each gate asks, then set its key to "true" in ConfigMap admin-acks of namespace openshift-config. To list the gates:`,
			"oc get configmap admin-gates -n openshift-config-managed -o yaml",
		}
	}
	return []Finding{{
		Blocks: true,
		Message: fmt.Sprintf("the cluster is not ready for %s: it reports Upgradeable=False (%s): %s",
			in.Target, cmp.Or(condition.Reason, "no reason given"), cmp.Or(strings.TrimSpace(condition.Message), "no message given")),
		Fix: Fix{fix},
	}}
}
