package rules

import (
	"cmp"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// maxGates is several times as many as any release has had.
const maxGates = 10

// notUpgradeable finds a minor update while the ClusterVersion or any cluster operator says Upgradeable=False. The cluster
// would store the request and hold it, to start unattended whenever that clears; with force it would not even wait.
// The ClusterVersion's condition lags by minutes and the operators' do not, so it only warns if no cause is left.
var notUpgradeable = Rule{
	Name:      "not-upgradeable",
	phases:    update.Requested,
	targets:   minorTargets,
	needs:     kinds{cluster.OperatorKind.Resource},
	uses:      kinds{cluster.AdminGatesKind.Resource, cluster.AdminAcksKind.Resource},
	cannotRun: withoutCurrentVersion,
	find:      findNotUpgradeable,
}

func findNotUpgradeable(in Input) []Finding {
	var findings []Finding
	for _, operator := range in.Cluster.Operators.NotUpgradeable {
		findings = append(findings, objection(in, operator))
	}
	condition := in.NotUpgradeable()
	switch {
	case in.IsNotUpgradeable(in.Cluster):
		return append(findings, standingCondition(in, condition))
	case condition != nil && len(findings) == 0:
		return []Finding{laggingCondition(in, condition)}
	default:
		return findings
	}
}

func objection(in Input, operator cluster.Operator) Finding {
	return Finding{
		Certain: true,
		Message: fmt.Sprintf("cluster operator %s is not ready for %s: it reports %s: %s",
			operator.Name, in.Target, upgradeableFalse(operator.NotUpgradeable.Reason), messageOrNone(operator.NotUpgradeable.Message)),
		Fix: Fix{{
			Text:    "resolve what the operator reports, until this no longer shows Upgradeable=False:",
			Command: text.Command("oc", "describe", "clusteroperator", operator.Name),
		}},
		Objects: []string{operator.Name},
	}
}

func upgradeableFalse(reason string) string {
	return "Upgradeable=False (" + cmp.Or(reason, "no reason given") + ")"
}

func messageOrNone(message string) string {
	return cmp.Or(strings.TrimSpace(message), "no message given")
}

func laggingCondition(in Input, condition *configv1.ClusterOperatorStatusCondition) Finding {
	message := "the cluster still reports " + upgradeableFalse(condition.Reason) + ", but the cause has cleared. It looks again when a request is stored."
	if open, _ := in.Cluster.PendingGates(in.Current.Minor()); len(open) > 0 {
		return Finding{Message: message + " Also, " + notAcknowledged(in, open), Fix: acknowledge(open)}
	}
	if in.Cluster.Coverage(cluster.OperatorKind.Resource).IsIncomplete() {
		return Finding{
			Message: message,
			Fix:     Fix{{Text: "make sure that no operator reports Upgradeable=False meanwhile:", Command: "oc describe clusteroperators"}},
		}
	}
	return Finding{
		Message: message,
		Fix: Fix{{
			Text:    "there is nothing to do. If the update has not begun after a few minutes, see why:",
			Command: "oc adm upgrade",
		}},
	}
}

func standingCondition(in Input, condition *configv1.ClusterOperatorStatusCondition) Finding {
	open, known := in.Cluster.PendingGates(in.Current.Minor())
	fix := acknowledge(open)
	explanation := messageOrNone(condition.Message)
	switch {
	case update.IsGateReason(condition.Reason) && len(open) > 0: // Its message only repeats the gates, or some that are no longer open.
		explanation = notAcknowledged(in, open)
	case update.IsUpdatingReason(condition.Reason) && len(open) > 0 && !in.IsUnfinished():
		explanation = "that update has completed, but " + notAcknowledged(in, open)
	case (update.IsGateReason(condition.Reason) || strings.Contains(condition.Reason, "AdminAck")) && !known:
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
	return Finding{
		Certain: true,
		Message: fmt.Sprintf("the cluster is not ready for %s: it reports %s: %s", in.Target, upgradeableFalse(condition.Reason), explanation),
		Fix:     fix,
	}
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
