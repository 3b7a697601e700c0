package drain

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const deploymentConfigName = "openshift.io/deployment-config.name"

var ownerFields = kind.FieldSet("apiVersion", "kind", "name", "controller")

// Owner is an object that owns another. The zero Owner stands for none.
type Owner struct{ Group, Kind, Name string }

func ownerOf(reference metav1.OwnerReference) Owner {
	group := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).Group
	return Owner{Group: keep(group), Kind: keep(reference.Kind), Name: keep(reference.Name)}
}

// controllerOf looks through a Deployment's ReplicaSet, whose name is the Deployment's and a hash, and likewise for a DeploymentConfig.
func controllerOf(pod *corev1.Pod) Owner {
	reference := metav1.GetControllerOfNoCopy(pod)
	if reference == nil {
		return Owner{}
	}
	owner := ownerOf(*reference)
	if name, found := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); found && owner.Kind == "ReplicaSet" {
		owner.Kind = "Deployment"
		owner.Name = name
	} else if name := pod.Annotations[deploymentConfigName]; name != "" && owner.Kind == "ReplicationController" {
		owner.Kind = "DeploymentConfig"
		owner.Name = keep(name)
	}
	return owner
}

// IsCustom reports whether the owner is a custom resource. The groups of Kubernetes' own workloads have no domain.
func (o Owner) IsCustom() bool { return strings.Contains(o.Group, ".") }

// hasScale reports whether the owner is known to have a number of replicas, which a budget can count by.
func (o Owner) hasScale() bool {
	return !o.IsCustom() && slices.Contains([]string{"Deployment", "DeploymentConfig", "ReplicaSet", "StatefulSet", "ReplicationController"}, o.Kind)
}
