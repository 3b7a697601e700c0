package cluster

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// PodKind is the pods that a suspect budget selects. The right to list them shows literal environment values.
var PodKind = Declare(Resource{
	GVR: corev1.SchemeGroupVersion.WithResource("pods"), Kind: "Pod", Namespaced: true,
	Scopes: suspectPods, ScopedBy: []*Resource{BudgetKind.Resource}, Polled: true, Sensitive: true,
	Dump: DumpHints{LastField: []string{"status", "phase"}, PlatformOnly: true},
}, podOf)

// Pod is what decides whether a pod can be evicted.
type Pod struct {
	namespace, node string
	labels          labels.Set
	controller      Owner
	ready           bool
	// pending and gone pods are evicted whatever a budget says. A gone one has finished, or is being deleted.
	pending, gone bool
	// terminating is set for a pod that is being deleted while it still runs. Its replacement may not exist yet.
	terminating bool
	// leftAlone is set for the pods that a drain does not evict.
	leftAlone    bool
	endsByItself bool
}

func podOf(pod *corev1.Pod) *Pod {
	phase := pod.Status.Phase
	p := &Pod{
		namespace: pod.Namespace, node: pod.Spec.NodeName, labels: interned(pod.Labels), controller: controllerOf(pod),
		ready: slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}),
		pending:      phase == corev1.PodPending,
		gone:         phase == corev1.PodSucceeded || phase == corev1.PodFailed || pod.DeletionTimestamp != nil,
		terminating:  pod.DeletionTimestamp != nil && phase == corev1.PodRunning,
		endsByItself: cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways,
	}
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	p.leftAlone = mirror || p.controller.Kind == "DaemonSet"
	return p
}

func (p *Pod) isLive() bool { return !p.gone }

// meetsBudgets reports whether a drain of the pod's node would have to get past its budgets.
func (p *Pod) meetsBudgets() bool { return !p.leftAlone && !p.pending && !p.gone }

// isReplica reports whether the pod is a standby instance of a CloudNativePG cluster.
func (p *Pod) isReplica(database string) bool {
	role := cmp.Or(p.labels[postgresRole], p.labels["role"])
	return p.isLive() && p.labels[postgresCluster] == database && role != "" && role != "primary"
}

// Owner is an object that owns another. The zero Owner stands for none.
type Owner struct{ Group, Kind, Name string }

func ownerOf(reference metav1.OwnerReference) Owner {
	return Owner{schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).Group, reference.Kind, reference.Name}
}

// controllerOf looks through a Deployment's ReplicaSet, whose name is the Deployment's and a hash, and likewise for a DeploymentConfig.
func controllerOf(pod *corev1.Pod) Owner {
	reference := metav1.GetControllerOfNoCopy(pod)
	if reference == nil {
		return Owner{}
	}
	owner := ownerOf(*reference)
	if name, found := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); found && owner.Kind == "ReplicaSet" {
		owner.Kind, owner.Name = "Deployment", name
	} else if name := pod.Annotations["openshift.io/deployment-config.name"]; name != "" && owner.Kind == "ReplicationController" {
		owner.Kind, owner.Name = "DeploymentConfig", name
	}
	return owner
}

// IsCustom reports whether the owner is a custom resource. The groups of Kubernetes' own workloads have no domain.
func (o Owner) IsCustom() bool { return strings.Contains(o.Group, ".") }

// HasScale reports whether the owner is known to have a number of replicas, which a budget can count by.
func (o Owner) HasScale() bool {
	return !o.IsCustom() && slices.Contains([]string{"Deployment", "DeploymentConfig", "ReplicaSet", "StatefulSet", "ReplicationController"}, o.Kind)
}
