package cluster

import (
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// The kinds that several rules share. The others are declared beside their trimmed types.
var (
	VersionKind = Declare(Resource{
		GVR: configv1.GroupVersion.WithResource("clusterversions"), Kind: "ClusterVersion", Only: Selection{Name: "version"},
		Dump: DumpHints{ShortName: "cv", Insights: "version", IdentifyingField: []string{"spec", "clusterID"}, LastField: []string{"status", "versionHash"}},
	}, untrimmed[configv1.ClusterVersion])

	PolicyKind = Declare(Resource{
		GVR: v1alpha1.GroupVersion.WithResource("upgradepolicies"), Kind: "UpgradePolicy", Only: Selection{Name: v1alpha1.PolicyName}, Optional: true,
	}, untrimmed[v1alpha1.UpgradePolicy])

	InfrastructureKind = Declare(Resource{
		GVR: configv1.GroupVersion.WithResource("infrastructures"), Kind: "Infrastructure",
		Dump: DumpHints{Insights: "infrastructure", IdentifyingField: []string{"status", "infrastructureName"}},
	}, infrastructureOf)

	NodeKind = Declare(Resource{
		GVR: corev1.SchemeGroupVersion.WithResource("nodes"), Kind: "Node",
		Dump: DumpHints{Insights: "node", IdentifyingField: []string{"status", "nodeInfo"}, LastField: []string{"status", "nodeInfo", "osImage"}},
	}, NodeOf)

	PoolKind = Declare(Resource{
		GVR: mcfgv1.GroupVersion.WithResource("machineconfigpools"), Kind: "MachineConfigPool",
		Dump: DumpHints{ShortName: "mcp", Insights: "machineconfigpools", LastField: []string{"status", "configuration"}},
	}, PoolOf)

	OperatorKind = Declare(Resource{
		GVR: configv1.GroupVersion.WithResource("clusteroperators"), Kind: "ClusterOperator",
		Dump: DumpHints{ShortName: "co", Insights: "clusteroperator"},
	}, operatorStatusOf)

	// SignatureKind is never watched: it is read when a request needs it.
	SignatureKind = Declare(Resource{
		GVR: corev1.SchemeGroupVersion.WithResource("configmaps"), Kind: "ConfigMap", Namespaced: true,
		Only: Selection{Namespace: SignatureNamespace, Labels: SignatureLabel},
	}, func(signatures *corev1.ConfigMap) corev1.ConfigMap { return *signatures })
)

// untrimmed copies an object, so that it keeps no list that it came in from being freed.
func untrimmed[O any](object *O) *O { return new(*object) }

// Infrastructure is the cluster's name, and where its control plane runs.
type Infrastructure struct {
	Name     string
	Topology configv1.TopologyMode
}

func (i Infrastructure) isHosted() bool { return i.Topology == configv1.ExternalTopologyMode }

func infrastructureOf(infrastructure *configv1.Infrastructure) Infrastructure {
	if infrastructure.Name != "cluster" {
		return Infrastructure{}
	}
	return Infrastructure{infrastructure.Status.InfrastructureName, infrastructure.Status.ControlPlaneTopology}
}

// IsHosted reports whether the control plane runs, and is updated, outside the cluster.
func IsHosted(infrastructure *configv1.Infrastructure) bool {
	return infrastructureOf(infrastructure).isHosted()
}
