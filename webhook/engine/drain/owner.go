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

// Owner identifies an object that owns another object. The zero value means that there is no owner.
type Owner struct{ Group, Kind, Name string }

func ownerOf(reference metav1.OwnerReference) Owner {
	group := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).Group
	return Owner{Group: boundedCopy(group), Kind: boundedCopy(reference.Kind), Name: boundedCopy(reference.Name)}
}

// controllerOf returns the workload that controls a pod. For a pod of a Deployment, it returns the Deployment instead
// of the ReplicaSet, whose name is the Deployment's name followed by a hash. For a pod of a DeploymentConfig, it
// returns the DeploymentConfig instead of the ReplicationController.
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
		owner.Name = boundedCopy(name)
	}
	return owner
}

// IsCustom reports whether the owner is a custom resource. The API groups of the built-in Kubernetes workloads do not
// contain a dot.
func (o Owner) IsCustom() bool { return strings.Contains(o.Group, ".") }

// hasScale reports whether the owner is known to have a replica count that the disruption controller can read.
func (o Owner) hasScale() bool {
	return !o.IsCustom() && slices.Contains([]string{"Deployment", "DeploymentConfig", "ReplicaSet", "StatefulSet", "ReplicationController"}, o.Kind)
}
