package drain

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
)

const deploymentConfigName = "openshift.io/deployment-config.name"

var ownerFields = kind.Just("apiVersion", "kind", "name", "controller")

// PodKind is the pods. The right to list them shows literal environment values.
var PodKind = kind.Declare(kind.Resource{
	GVR:        corev1.SchemeGroupVersion.WithResource("pods"),
	Kind:       "Pod",
	Namespaced: true,
	Refresh:    kind.WatchOnly,
	Sensitive:  true,
	Fields: kind.Fields{
		"metadata": {
			"labels":            nil,
			"annotations":       kind.Just(corev1.MirrorPodAnnotationKey, deploymentConfigName),
			"ownerReferences":   ownerFields,
			"deletionTimestamp": nil,
		},
		"spec":   kind.Just("nodeName", "restartPolicy"),
		"status": {"phase": nil, "conditions": kind.Just("type", "status")},
	},
	Dump: kind.DumpHints{LastField: []string{"status", "phase"}, PlatformOnly: true},
}, podOf)

// Pod is what decides whether a pod can be evicted. The guard holds every pod of the cluster, so it is kept small.
type Pod struct {
	template unique.Handle[template]
	node     unique.Handle[string]
	ready    bool
	pending  bool
	// gone is set for a pod that has finished, or is being deleted.
	gone bool
	// terminating is set for a pod that is being deleted while it still runs. Its replacement may not exist yet.
	terminating bool
}

// template is what the replicas of a workload have in common. They share one copy of it.
type template struct {
	// labels holds each key and each value, followed by labelSeparator. Unlike a map, a string can be shared by its content.
	labels string
	// labelsTooLarge is set if the labels are past maxLabelBytes, and so were not kept.
	labelsTooLarge bool
	controller     Owner
	// leftAlone is set for the pods that a drain does not evict.
	leftAlone    bool
	endsByItself bool
}

const labelSeparator = "\x00"

func podOf(pod *corev1.Pod) *Pod {
	phase := pod.Status.Phase
	deleted := pod.DeletionTimestamp != nil
	return &Pod{
		template:    unique.Make(templateOf(pod)),
		node:        unique.Make(keep(pod.Spec.NodeName)),
		ready:       slices.ContainsFunc(pod.Status.Conditions, isReadyCondition),
		pending:     phase == corev1.PodPending,
		gone:        deleted || phase == corev1.PodSucceeded || phase == corev1.PodFailed,
		terminating: deleted && phase == corev1.PodRunning,
	}
}

func isReadyCondition(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}

func templateOf(pod *corev1.Pod) template {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	controller := controllerOf(pod)
	t := template{
		labelsTooLarge: bytesOf(pod.Labels) > maxLabelBytes,
		controller:     controller,
		leftAlone:      mirror || controller.Kind == "DaemonSet",
		endsByItself:   cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways,
	}
	if !t.labelsTooLarge {
		t.labels = packLabels(pod.Labels)
	}
	return t
}

func packLabels(set labels.Set) string {
	var packed strings.Builder
	for _, key := range slices.Sorted(maps.Keys(set)) {
		packed.WriteString(key + labelSeparator)
		packed.WriteString(set[key] + labelSeparator)
	}
	return packed.String()
}

func (t template) labelSet() labels.Set {
	parts := strings.Split(t.labels, labelSeparator)
	set := make(labels.Set, len(parts)/2)
	for i := 0; i+1 < len(parts); i += 2 {
		set[parts[i]] = parts[i+1]
	}
	return set
}

func (p *Pod) controller() Owner { return p.template.Value().controller }

func (p *Pod) endsByItself() bool { return p.template.Value().endsByItself }

func (p *Pod) isLive() bool { return !p.gone }

// meetsBudgets reports whether a drain of the pod's node would have to get past its budgets.
// A pod that is pending or gone is evicted whatever they say.
func (p *Pod) meetsBudgets() bool { return !p.template.Value().leftAlone && !p.pending && !p.gone }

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

// HasScale reports whether the owner is known to have a number of replicas, which a budget can count by.
func (o Owner) HasScale() bool {
	return !o.IsCustom() && slices.Contains([]string{"Deployment", "DeploymentConfig", "ReplicaSet", "StatefulSet", "ReplicationController"}, o.Kind)
}
