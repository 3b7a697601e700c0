package cluster

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	operatorv1alpha1 "github.com/openshift/api/operator/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// The Machine Config Operator reads these kinds to decide which admin gates to add.
var (
	bootImagesKind = kind.Declare(kind.Resource{
		GVR:      operatorv1.GroupVersion.WithResource("machineconfigurations"),
		Kind:     "MachineConfiguration",
		Only:     theCluster,
		Optional: true,
		Fields:   kind.Fields{"spec": {"managedBootImages": {"machineManagers": kind.FieldSet("resource")}}},
	}, bootImagesOf)

	digestMirrorsKind = declareMirrors("ImageDigestMirrorSet", configv1.GroupVersion.WithResource("imagedigestmirrorsets"))
	sourcePolicyKind  = declareMirrors("ImageContentSourcePolicy", operatorv1alpha1.GroupVersion.WithResource("imagecontentsourcepolicies"))
)

// declareMirrors declares a kind that configures registry mirrors. Only the existence of its objects matters.
func declareMirrors(name string, resource schema.GroupVersionResource) kind.Typed[struct{}] {
	return kind.Declare(kind.Resource{GVR: resource, Kind: name, Optional: true}, func(*metav1.PartialObjectMetadata) struct{} { return struct{}{} })
}

// machineConfiguration is a MachineConfiguration. Unlike the API's type, it keeps an empty list apart from an absent one.
type machineConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		ManagedBootImages struct {
			MachineManagers *[]operatorv1.MachineManager `json:"machineManagers,omitempty"`
		} `json:"managedBootImages"`
	} `json:"spec"`
}

// bootImages says whether the admin has chosen how boot images are updated: at all, and for MachineSets.
type bootImages struct{ chosen, chosenForMachineSets bool }

func bootImagesOf(config *machineConfiguration) bootImages {
	managers := config.Spec.ManagedBootImages.MachineManagers
	if managers == nil {
		return bootImages{}
	}
	isForMachineSets := func(manager operatorv1.MachineManager) bool { return manager.Resource == operatorv1.MachineSets }
	return bootImages{chosen: true, chosenForMachineSets: slices.ContainsFunc(*managers, isForMachineSets)}
}

// ExpectedGates returns the gates that the cluster will have when it runs a minor version, if its configuration stays the same.
func (s *Snapshot) ExpectedGates(minor release.Minor) []AdminGate {
	var gates []AdminGate
	for _, gate := range minor.AdminGates() {
		onPlatform := len(gate.Platforms) == 0 || slices.Contains(gate.Platforms, string(s.Infrastructure().Platform))
		if onPlatform && s.meets(gate.If) {
			gates = append(gates, AdminGate{Key: gate.Key})
		}
	}
	return gates
}

func (s *Snapshot) meets(condition release.GateCondition) bool {
	switch condition {
	case release.NoBootImageChoice:
		return !cmp.Or(bootImagesKind.In(s.Listings)...).chosen
	case release.NoMachineSetBootImageChoice:
		return !cmp.Or(bootImagesKind.In(s.Listings)...).chosenForMachineSets
	case release.HasARMNodes:
		return slices.ContainsFunc(s.Nodes, func(g *nodes.Group) bool { return g.Architecture == "arm64" })
	case release.HasRegistryMirrors:
		return len(digestMirrorsKind.In(s.Listings))+len(sourcePolicyKind.In(s.Listings)) > 0
	default:
		return true
	}
}
