package cluster

import (
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
)

// Release signatures are kept in the ConfigMaps of this namespace that have this label.
const (
	SignatureNamespace = "openshift-config-managed"
	SignatureLabel     = "release.openshift.io/verification-signatures"
)

// The kinds that several rules share. The others are declared beside their trimmed types.
var (
	VersionKind = kind.Declare(kind.Resource{
		GVR:   configv1.GroupVersion.WithResource("clusterversions"),
		Kind:  "ClusterVersion",
		Vital: true,
		Only:  kind.Selection{Name: "version"},
		Dump: kind.DumpHints{
			ShortName:        "cv",
			Insights:         "version",
			IdentifyingField: []string{"spec", "clusterID"},
			LastField:        []string{"status", "versionHash"},
		},
	}, untrimmed[configv1.ClusterVersion])

	PolicyKind = kind.Declare(kind.Resource{
		GVR:      v1alpha1.GroupVersion.WithResource("upgradepolicies"),
		Kind:     "UpgradePolicy",
		Only:     kind.Selection{Name: v1alpha1.PolicyName},
		Optional: true,
		Vital:    true,
	}, untrimmed[v1alpha1.UpgradePolicy])

	InfrastructureKind = kind.Declare(kind.Resource{
		GVR:  configv1.GroupVersion.WithResource("infrastructures"),
		Kind: "Infrastructure",
		Dump: kind.DumpHints{Insights: "infrastructure", IdentifyingField: []string{"status", "infrastructureName"}},
	}, infrastructureOf)

	// SignatureKind is never watched: it is read when a request needs it.
	SignatureKind = kind.Declare(kind.Resource{
		GVR:        corev1.SchemeGroupVersion.WithResource("configmaps"),
		Kind:       "ConfigMap",
		Namespaced: true,
		Only:       kind.Selection{Namespace: SignatureNamespace, Labels: SignatureLabel},
	}, func(signatures *corev1.ConfigMap) corev1.ConfigMap { return *signatures })
)

// untrimmed copies an object, so that it keeps no list that it came in from being freed.
func untrimmed[O any](object *O) *O { return new(*object) }

// Infrastructure is the cluster's name, and where its control plane runs.
type Infrastructure struct {
	Name     string
	Topology configv1.TopologyMode
}

func infrastructureOf(infrastructure *configv1.Infrastructure) Infrastructure {
	if infrastructure.Name != "cluster" {
		return Infrastructure{}
	}
	return Infrastructure{Name: infrastructure.Status.InfrastructureName, Topology: infrastructure.Status.ControlPlaneTopology}
}
