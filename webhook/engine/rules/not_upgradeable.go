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

// The rule not-upgradeable finds a minor update while the ClusterVersion or a cluster operator reports Upgradeable=False.
// The cluster would store the request, and start the update unattended when the condition clears. A forced update would not wait.
// The condition of the ClusterVersion is updated only every few minutes, so the rule only warns if the cause has cleared.
//
// Fields read:
//   - ClusterVersion: spec.overrides, status.history, and the condition Upgradeable
//   - ClusterOperator: the condition Upgradeable
//   - ConfigMaps admin-gates and admin-acks: data
var notUpgradeable = Rule{
	Name:      "not-upgradeable",
	phases:    update.Requested,
	targets:   minorTargets,
	needs:     kinds{cluster.OperatorKind.Resource},
	uses:      kinds{cluster.AdminGatesKind.Resource, cluster.AdminAcksKind.Resource},
	cannotRun: withoutCurrentVersion,
	find:      findNotUpgradeable,
}

// These are the reasons of not-upgradeable.
const (
	OperatorNotUpgradeable Reason = "OperatorNotUpgradeable"
	AdminAckRequired       Reason = "AdminAckRequired"
	ClusterNotUpgradeable  Reason = "ClusterNotUpgradeable"
	ConditionOutdated      Reason = "ConditionOutdated"
)

// maxGates limits the admin gates in one fix. It is several times as many as any release has had.
const maxGates = 10

func findNotUpgradeable(in Input) []Finding {
	var findings []Finding
	for _, operator := range in.Cluster.Operators.NotUpgradeable {
		findings = append(findings, operatorNotUpgradeable(in, operator))
	}
	condition := in.NotUpgradeable()
	switch {
	case in.IsNotUpgradeable(in.Cluster):
		return append(findings, clusterNotUpgradeable(in, condition))
	case condition != nil && len(findings) == 0:
		return []Finding{outdatedCondition(in, condition)}
	default:
		return findings
	}
}

func operatorNotUpgradeable(in Input, operator cluster.Operator) Finding {
	return Finding{
		Reason:  OperatorNotUpgradeable,
		Objects: []string{operator.Name},
		Certain: true,
		Message: fmt.Sprintf("Cluster operator %s is not ready for %s. It reports %s: %s",
			operator.Name, in.Target, upgradeableFalse(operator.NotUpgradeable.Reason), messageOrNone(operator.NotUpgradeable.Message)),
		Fix: Fix{{
			Text:    "Resolve the problem that the operator reports. To see whether Upgradeable=False has cleared, run:",
			Command: text.Command("oc", "describe", "clusteroperator", operator.Name),
		}},
	}
}

func clusterNotUpgradeable(in Input, condition *configv1.ClusterOperatorStatusCondition) Finding {
	pending, known := in.Cluster.PendingGates(in.Current.Minor())
	aboutGates := update.IsGateReason(condition.Reason)
	aboutCompletedUpdate := update.IsUpdatingReason(condition.Reason) && !in.IsUnfinished()
	onlyGatesRemain := len(pending) > 0 && (aboutGates || aboutCompletedUpdate)
	gatesUnread := !known && (aboutGates || strings.Contains(condition.Reason, "AdminAck"))
	finding := Finding{Reason: ClusterNotUpgradeable, Certain: true}
	if onlyGatesRemain || gatesUnread {
		finding.Reason = AdminAckRequired
	}

	// If only admin gates remain, the message of the condition repeats them or is out of date, so it is not quoted.
	explanation := ": " + messageOrNone(condition.Message)
	if onlyGatesRemain {
		explanation = ". " + describePendingGates(in, pending)
		if aboutCompletedUpdate {
			explanation = ". That reason is out of date, because the last update has completed" + explanation
		}
	}
	finding.Message = fmt.Sprintf("The cluster is not ready for %s. It reports %s%s", in.Target, upgradeableFalse(condition.Reason), explanation)
	switch {
	case onlyGatesRemain:
		finding.Fix = acknowledgeGates(pending)
	case gatesUnread:
		finding.Fix = Fix{{
			Text:    `Do what each admin gate asks. Then set its key to "true" in the ConfigMap openshift-config/admin-acks. To list the gates, run:`,
			Command: "oc get configmap admin-gates -n openshift-config-managed -o yaml",
		}}
	default:
		finding.Fix = append(acknowledgeGates(pending), Step{
			Text:    "Resolve the problem that the cluster reports. To see whether Upgradeable=False has cleared, run:",
			Command: "oc adm upgrade",
		})
	}
	return finding
}

func outdatedCondition(in Input, condition *configv1.ClusterOperatorStatusCondition) Finding {
	finding := Finding{
		Reason:  ConditionOutdated,
		Message: "The cluster still reports " + upgradeableFalse(condition.Reason) + ", but the cause has cleared. The cluster checks again when it receives a request.",
	}
	switch pending, _ := in.Cluster.PendingGates(in.Current.Minor()); {
	case len(pending) > 0:
		finding.Message += " " + describePendingGates(in, pending)
		finding.Fix = acknowledgeGates(pending)
	case in.Cluster.Coverage(cluster.OperatorKind.Resource).IsIncomplete():
		finding.Fix = Fix{{Text: "Make sure that no cluster operator reports Upgradeable=False:", Command: "oc describe clusteroperators"}}
	default:
		finding.Fix = Fix{{Text: "No action is needed. If the update has not started after a few minutes, look for the cause:", Command: "oc adm upgrade"}}
	}
	return finding
}

func upgradeableFalse(reason string) string {
	return "Upgradeable=False (" + cmp.Or(reason, "no reason given") + ")"
}

func messageOrNone(message string) string {
	return cmp.Or(strings.TrimSpace(message), "no message given")
}

func describePendingGates(in Input, gates []cluster.AdminGate) string {
	count := text.Count(len(gates), "admin acknowledgement")
	if why := in.Cluster.Coverage(cluster.AdminAcksKind.Resource).Why; why != "" {
		return "The cluster may be waiting for " + count + ". " + text.Sentence(why)
	}
	return "The cluster is waiting for " + count + "."
}

func acknowledgeGates(gates []cluster.AdminGate) Fix {
	var fix Fix
	for _, gate := range gates[:min(len(gates), maxGates)] {
		fix = append(fix, Step{
			Text:    fmt.Sprintf(`Admin gate %s says: "%s" Do what the gate asks, and then acknowledge it:`, gate.Key, sentence(text.Clip(gate.Text, maxMessageBytes/2))),
			Command: gate.Acknowledgement(),
		})
	}
	return fix
}
