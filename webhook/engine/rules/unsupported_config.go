package rules

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule unsupported-config finds settings with which the cluster cannot update to the target. OpenShift reports a
// removed feature only in the last minor version that supports it, which can be in the middle of a route.
// The rule only warns, because OpenShift itself refuses the update, and not-upgradeable reports that.
//
// Fields read:
//   - Network: status.networkType and status.migration.networkType
//   - Node (config.openshift.io): spec.cgroupMode
//   - FeatureGate: spec.featureSet
var unsupportedConfig = Rule{
	Name:      "unsupported-config",
	OnlyWarns: true,
	phases:    update.Requested | update.LaterHop,
	targets:   minorTargets,
	needs:     cluster.FeatureKinds,
	cannotRun: withoutCurrentVersion,
	find:      findUnsupportedConfig,
}

// These are the reasons of unsupported-config.
const (
	OpenShiftSDNRemoved        Reason = "OpenShiftSDNRemoved"
	NetworkMigrationUnfinished Reason = "NetworkMigrationUnfinished"
	CgroupV1Removed            Reason = "CgroupV1Removed"
	NoUpgradeFeatureSet        Reason = "NoUpgradeFeatureSet"
)

// removedFeatures has the wording for each feature. The message takes the first minor version without the feature.
var removedFeatures = map[release.Feature]struct {
	reason  Reason
	message string
	remedy  Step
}{
	release.OpenShiftSDN: {
		reason:  OpenShiftSDNRemoved,
		message: "The cluster uses the network plugin OpenShiftSDN, which OpenShift %s and later do not support.",
		remedy:  Step{Text: `Migrate to OVN-Kubernetes by following Red Hat's guide "Migrating from the OpenShift SDN network plugin". Every node will reboot at least twice.`},
	},
	release.NetworkMigration: {
		reason:  NetworkMigrationUnfinished,
		message: "The migration from OpenShiftSDN to OVN-Kubernetes has not finished. It must finish before the update to %s.",
		remedy:  Step{Text: `Finish the migration to OVN-Kubernetes by following Red Hat's guide "Migrating from the OpenShift SDN network plugin". Nodes may reboot.`},
	},
	release.CgroupV1: {
		reason:  CgroupV1Removed,
		message: "The nodes use cgroup v1, which OpenShift %s and later do not support.",
		remedy: Step{
			Text:    "Confirm that your workloads support cgroup v2, and then switch to it. Every node will reboot:",
			Command: `oc patch nodes.config.openshift.io cluster --type=merge -p '{"spec":{"cgroupMode":"v2"}}'`,
		},
	},
}

// RemedyFor returns what makes a cluster stop using a feature. No pool may be paused at that time.
func RemedyFor(feature release.Feature) Step { return removedFeatures[feature].remedy }

// DescribeNoUpgrade says why a cluster with a NoUpgrade feature set cannot update.
func DescribeNoUpgrade(featureSet string) string {
	return "The cluster has the feature set " + text.Short(featureSet) + ", which prevents every minor update and cannot be turned off."
}

func findUnsupportedConfig(in Input) []Finding {
	var findings []Finding
	if featureSet := in.Cluster.NoUpgradeFeatureSet(); featureSet != "" {
		findings = append(findings, Finding{
			Reason:  NoUpgradeFeatureSet,
			Message: DescribeNoUpgrade(featureSet),
			Fix:     Fix{{Text: "Install a new cluster with the version that you need, and move the workloads to it."}},
		})
	}
	features := in.Cluster.RemovedFeatures(update.Current(in.Stored).Minor(), in.Target.Minor())
	if in.Phase == update.LaterHop { // The cluster cannot have passed an earlier hop with a feature that was removed there.
		features = slices.DeleteFunc(features, func(f release.Feature) bool { return !in.Current.Minor().Before(f.RemovedIn()) })
	}
	for _, feature := range features {
		wording := removedFeatures[feature]
		findings = append(findings, Finding{
			Reason:  wording.reason,
			Message: fmt.Sprintf(wording.message, feature.RemovedIn()),
			Fix:     Fix{{Text: "Make sure that no MachineConfigPool is paused."}, wording.remedy},
		})
	}
	return findings
}
