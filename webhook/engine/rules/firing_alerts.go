package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// FiringAlerts is the rule firing-alerts. It finds the alerts that should be resolved before an update. It is not in
// All, because only the commands query the cluster's monitoring, and it runs only on a snapshot that has Alerts.
//
// Fields read: the labels alertname, severity, namespace and openShiftUpdatePrecheck of each firing alert.
var FiringAlerts = Rule{
	Name:        "firing-alerts",
	Exempts:     Objects,
	OnlyWarns:   true,
	NeverStrict: true,
	phases:      update.Requested,
	targets:     allTargets,
	leavesOut:   unreadAlerts,
	find:        findFiringAlerts,
}

// These are the reasons of firing-alerts.
const (
	CriticalAlertFiring Reason = "CriticalAlertFiring"
	PrecheckAlertFiring Reason = "PrecheckAlertFiring"
)

// alertsOfOtherRules are about subjects that other rules judge in more detail, and with the policy's exemptions.
var alertsOfOtherRules = []string{
	"PodDisruptionBudgetAtLimit", "PodDisruptionBudgetLimit", "VMCannotBeEvicted", // blocked-drain
	"MCCDrainError", "MCDDrainError", "KubeNodeNotReady", // stalled-pool
	"ClusterOperatorDegraded", "ClusterOperatorDown", // unhealthy-operators
	"ClusterNotUpgradeable",                                           // not-upgradeable
	"APIRemovedInNextReleaseInUse", "APIRemovedInNextEUSReleaseInUse", // removed-apis
}

func unreadAlerts(in Input) MissingData {
	if why := in.Cluster.Alerts.WhyNotRead; why != "" {
		return MissingData{Cause: NotRead, detail: why}
	}
	return MissingData{}
}

func findFiringAlerts(in Input) []Finding {
	var findings []Finding
	reported := map[string]bool{}
	for _, alert := range in.Cluster.Alerts.Firing {
		object, subject := text.Short(alert.Name), text.Short(alert.Name)
		if namespace := text.Short(alert.Namespace); namespace != "" {
			object = namespace + "/" + object
			subject += " in namespace " + namespace
		}
		finding := Finding{
			Objects: []string{text.Line(object)},
			Fix:     Fix{{Text: "Resolve the alert before you update. The web console describes it under Observe > Alerting."}},
		}
		switch {
		case reported[object] || slices.Contains(alertsOfOtherRules, alert.Name):
			continue
		case alert.Severity == "critical" && hasPlatformAlerts(alert.Namespace):
			finding.Reason = CriticalAlertFiring
			finding.Message = fmt.Sprintf("The critical alert %s is firing.", subject)
		case alert.Precheck:
			finding.Reason = PrecheckAlertFiring
			finding.Message = fmt.Sprintf("The alert %s is firing. Its label %s marks it as a risk for updates.", subject, cluster.PrecheckLabel)
		default:
			continue
		}
		reported[object] = true
		findings = append(findings, finding)
	}
	return findings
}

// hasPlatformAlerts reports whether OpenShift reserves a namespace for itself and for its add-ons.
func hasPlatformAlerts(namespace string) bool {
	return namespace == "default" || namespace == "openshift" || strings.HasPrefix(namespace, "openshift-") || strings.HasPrefix(namespace, "kube-")
}
