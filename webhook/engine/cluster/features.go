package cluster

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// theCluster selects the only object of a cluster-wide configuration kind.
var theCluster = kind.Selection{Name: "cluster"}

// FeatureKinds lists the resources that show whether the cluster uses a feature that prevents a minor update.
var FeatureKinds = []*kind.Resource{networkKind.Resource, nodeConfigKind.Resource, featureGateKind.Resource}

var (
	networkKind = kind.Declare(kind.Resource{
		GVR:      configv1.GroupVersion.WithResource("networks"),
		Kind:     "Network",
		Only:     theCluster,
		Optional: true,
		Fields:   kind.Fields{"status": {"networkType": nil, "migration": kind.FieldSet("networkType")}},
		Dump:     kind.DumpHints{Insights: "network", IdentifyingField: []string{"status", "networkType"}, AmbiguousName: true},
	}, networkOf)

	nodeConfigKind = kind.Declare(kind.Resource{
		GVR:      configv1.GroupVersion.WithResource("nodes"),
		Kind:     "Node",
		Only:     theCluster,
		Optional: true,
		Fields:   kind.Fields{"spec": kind.FieldSet("cgroupMode")},
		Dump:     kind.DumpHints{AmbiguousName: true},
	}, func(config *configv1.Node) configv1.CgroupMode { return config.Spec.CgroupMode })

	featureGateKind = kind.Declare(kind.Resource{
		GVR:      configv1.GroupVersion.WithResource("featuregates"),
		Kind:     "FeatureGate",
		Only:     theCluster,
		Optional: true,
		Fields:   kind.Fields{"spec": kind.FieldSet("featureSet")},
		Dump:     kind.DumpHints{Insights: "featuregate", IdentifyingField: []string{"spec", "featureSet"}},
	}, func(gate *configv1.FeatureGate) string { return string(gate.Spec.FeatureSet) })
)

// networkOf returns the feature that the network plugin depends on, or an empty one.
func networkOf(network *configv1.Network) release.Feature {
	switch migration := network.Status.Migration; {
	case network.Status.NetworkType == string(release.OpenShiftSDN):
		return release.OpenShiftSDN
	case migration != nil && migration.NetworkType != "":
		return release.NetworkMigration
	default:
		return ""
	}
}

// RemovedFeatures returns the features that the cluster uses and that the target does not support. Current is the
// minor version that the cluster runs today.
func (s *Snapshot) RemovedFeatures(current, target release.Minor) []release.Feature {
	var used []release.Feature
	if feature := cmp.Or(networkKind.In(s.Listings)...); feature != "" {
		used = append(used, feature)
	}
	for _, mode := range nodeConfigKind.In(s.Listings) {
		if mode == "v1" || (mode == "" && current.Before(release.FirstToDefaultToCgroupV2)) {
			used = append(used, release.CgroupV1)
		}
	}
	return slices.DeleteFunc(used, func(feature release.Feature) bool { return target.Before(feature.RemovedIn()) })
}

// NoUpgradeFeatureSet returns the cluster's feature set if it prevents every minor update, and otherwise an empty string.
func (s *Snapshot) NoUpgradeFeatureSet() string {
	if set := cmp.Or(featureGateKind.In(s.Listings)...); strings.HasSuffix(set, "NoUpgrade") {
		return set
	}
	return ""
}
