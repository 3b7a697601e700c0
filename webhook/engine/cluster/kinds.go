package cluster

import (
	"crypto/sha256"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Release signatures are stored in ConfigMaps that are in SignatureNamespace and have SignatureLabel.
const (
	SignatureNamespace = "openshift-config-managed"
	SignatureLabel     = "release.openshift.io/verification-signatures"
)

// Several rules use these kinds. Every other kind is declared next to its trimmed type.
var (
	VersionKind = kind.Declare(kind.Resource{
		GVR:      configv1.GroupVersion.WithResource("clusterversions"),
		Kind:     "ClusterVersion",
		Required: true,
		Only:     kind.Selection{Name: "version"},
		Fields: kind.Fields{
			"metadata": {"uid": nil, "annotations": kind.FieldSet(overrideAnnotations...)},
			"spec":     kind.FieldSet("clusterID", "channel", "upstream", "desiredUpdate", "overrides"),
			"status":   nil,
		},
		Redact: func(object metav1.Object) {
			spec := &object.(*configv1.ClusterVersion).Spec
			spec.Upstream = UpstreamDigest(spec.Upstream)
		},
		Dump: kind.DumpHints{
			ShortName:        "cv",
			Insights:         "version",
			IdentifyingField: []string{"spec", "clusterID"},
			LastField:        []string{"status", "versionHash"},
		},
	}, versionOf)

	PolicyKind = kind.Declare(kind.Resource{
		GVR:      v1alpha1.GroupVersion.WithResource("upgradepolicies"),
		Kind:     "UpgradePolicy",
		Only:     kind.Selection{Name: v1alpha1.PolicyName},
		Optional: true,
		Required: true,
		Fields: kind.Fields{
			"metadata": kind.FieldSet("uid", "generation"),
			"spec":     nil,
			"status":   kind.FieldSet("mode"),
		},
	}, policyOf)

	InfrastructureKind = kind.Declare(kind.Resource{
		GVR:  configv1.GroupVersion.WithResource("infrastructures"),
		Kind: "Infrastructure",
		Fields: kind.Fields{
			"metadata": kind.FieldSet("uid"),
			"status": kind.FieldSet("infrastructureName", "controlPlaneTopology").And(kind.Fields{
				"platformStatus": {"type": nil, "azure": kind.FieldSet("cloudName")},
			}),
		},
		Dump: kind.DumpHints{Insights: "infrastructure", IdentifyingField: []string{"status", "infrastructureName"}},
	}, infrastructureOf)

	// SignatureKind is not watched. It is read only when a request needs it.
	SignatureKind = kind.Declare(kind.Resource{
		GVR:        corev1.SchemeGroupVersion.WithResource("configmaps"),
		Kind:       "ConfigMap",
		Namespaced: true,
		Only:       kind.Selection{Namespace: SignatureNamespace, Labels: SignatureLabel},
		Fields:     kind.Fields{"metadata": {"labels": kind.FieldSet(SignatureLabel)}, "binaryData": nil},
	}, func(signatures *corev1.ConfigMap) corev1.ConfigMap {
		return corev1.ConfigMap{BinaryData: signatures.BinaryData}
	})
)

var overrideAnnotations = []string{
	v1alpha1.OverrideAnnotation,
	v1alpha1.OverrideFromAnnotation,
	v1alpha1.OverrideRulesAnnotation,
	v1alpha1.OverrideReasonAnnotation,
}

// UpstreamDigest replaces the URL of an update service with a value that shows only whether the URL has changed.
// The user, the password and the query are left out, so that they cannot be guessed from the digest.
func UpstreamDigest(upstream configv1.URL) configv1.URL {
	const prefix = "sha256:"
	if upstream == "" || strings.HasPrefix(string(upstream), prefix) {
		return upstream
	}
	return configv1.URL(fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(text.Redact(string(upstream))))))
}

func versionOf(cv *configv1.ClusterVersion) *configv1.ClusterVersion {
	override := map[string]string{}
	for _, key := range overrideAnnotations {
		if value, found := cv.Annotations[key]; found {
			override[key] = value
		}
	}
	return &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: cv.Name, UID: cv.UID, Annotations: override},
		Spec: configv1.ClusterVersionSpec{
			ClusterID:     cv.Spec.ClusterID,
			Channel:       cv.Spec.Channel,
			Upstream:      UpstreamDigest(cv.Spec.Upstream),
			DesiredUpdate: cv.Spec.DesiredUpdate,
			Overrides:     cv.Spec.Overrides,
		},
		Status: cv.Status,
	}
}

// policyOf trims an UpgradePolicy. It drops the history in the status, because the history contains user names.
func policyOf(p *v1alpha1.UpgradePolicy) *v1alpha1.UpgradePolicy {
	return &v1alpha1.UpgradePolicy{
		ObjectMeta: metav1.ObjectMeta{Name: p.Name, UID: p.UID, Generation: p.Generation},
		Spec:       p.Spec,
		Status:     v1alpha1.UpgradePolicyStatus{Mode: p.Status.Mode},
	}
}

// azureStackHub is the Platform of a cluster on Azure Stack Hub, which OpenShift reports as a variant of Azure.
const azureStackHub configv1.PlatformType = "AzureStackHub"

// Infrastructure holds the cluster's name, its platform and the topology of its control plane.
type Infrastructure struct {
	Name     string
	Platform configv1.PlatformType
	Topology configv1.TopologyMode
}

func infrastructureOf(infrastructure *configv1.Infrastructure) Infrastructure {
	if infrastructure.Name != "cluster" {
		return Infrastructure{}
	}
	status := infrastructure.Status
	return Infrastructure{Name: status.InfrastructureName, Platform: platformOf(status.PlatformStatus), Topology: status.ControlPlaneTopology}
}

func platformOf(status *configv1.PlatformStatus) configv1.PlatformType {
	switch {
	case status == nil:
		return ""
	case status.Azure != nil && status.Azure.CloudName == configv1.AzureStackCloud:
		return azureStackHub
	default:
		return status.Type
	}
}
