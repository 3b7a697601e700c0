package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// maxGates is several times as many as any release has had.
const maxGates = 10

// notUpgradeable finds a minor update while the cluster says Upgradeable=False. The cluster would store
// the request and hold it, to start unattended whenever the condition clears; with force it would not even wait.
// It only warns if the cause has cleared and the condition has yet to catch up.
var notUpgradeable = Rule{
	Name:   "not-upgradeable",
	phases: update.Requested,
	uses:   kinds{cluster.AdminGatesKind.Resource, cluster.AdminAcksKind.Resource},
	find:   findNotUpgradeable,
}

func findNotUpgradeable(in Input) []Finding {
	condition := in.NotUpgradeable()
	if condition == nil || !in.IsMinor() {
		return nil
	}
	reports := fmt.Sprintf("Upgradeable=False (%s)", cmp.Or(condition.Reason, "no reason given"))
	open, known := in.Cluster.OpenGates(in.Current.Minor())
	if in.GateLags(in.Cluster) {
		message := "the cluster still reports " + reports + ", but the cause has cleared. It looks again when a request is stored."
		if len(open) > 0 {
			return []Finding{{Message: message + " Also, " + notAcknowledged(in, open), Fix: acknowledge(open)}}
		}
		return []Finding{{
			Message: message,
			Fix: Fix{{
				Text:    "there is nothing to do. If the update has not begun after a few minutes, see why:",
				Command: "oc adm upgrade",
			}},
		}}
	}
	fix := acknowledge(open)
	explanation := cmp.Or(strings.TrimSpace(condition.Message), "no message given")
	switch {
	case condition.Reason == "AdminAckRequired" && len(open) > 0: // Its message only repeats the gates, or some that are no longer open.
		explanation = notAcknowledged(in, open)
	case condition.Reason == "UpdateInProgress" && len(open) > 0 && !in.IsUnfinished():
		explanation = "that update has completed, but " + notAcknowledged(in, open)
	case strings.Contains(condition.Reason, "AdminAck") && !known:
		fix = Fix{{
			Text:    `do what each gate asks, then set its key to "true" in ConfigMap admin-acks of namespace openshift-config. To list the gates:`,
			Command: "oc get configmap admin-gates -n openshift-config-managed -o yaml",
		}}
	default:
		fix = append(fix, Step{
			Text:    "resolve what the cluster reports, until this no longer shows Upgradeable=False:",
			Command: "oc adm upgrade",
		})
	}
	return []Finding{{
		Blocks:  true,
		Message: fmt.Sprintf("the cluster is not ready for %s: it reports %s: %s", in.Target, reports, explanation),
		Fix:     fix,
	}}
}

func notAcknowledged(in Input, gates []cluster.AdminGate) string {
	if why := in.Cluster.Coverage(cluster.AdminAcksKind.Resource).Why; why != "" {
		return text.Count(len(gates), "admin gate") + " may not be acknowledged; " + why + "."
	}
	return text.Count(len(gates), "admin gate") + pick(len(gates), " is", " are") + " not acknowledged."
}

func acknowledge(gates []cluster.AdminGate) Fix {
	var fix Fix
	for _, gate := range gates[:min(len(gates), maxGates)] {
		fix = append(fix, Step{
			Text:    fmt.Sprintf("gate %s says: %s Once that is done, acknowledge it:", gate.Key, sentence(text.Clip(gate.Text, maxMessageBytes/2))),
			Command: gate.Acknowledgement(),
		})
	}
	return fix
}
