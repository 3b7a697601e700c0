package drain

import (
	"cmp"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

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
			"annotations":       kind.FieldSet(corev1.MirrorPodAnnotationKey, deploymentConfigName),
			"ownerReferences":   ownerFields,
			"deletionTimestamp": nil,
			"finalizers":        nil,
		},
		"spec":   kind.FieldSet("nodeName", "restartPolicy").And(constraintFields),
		"status": {"phase": nil, "conditions": kind.FieldSet("type", "status")},
	},
	Dump: kind.DumpHints{LastField: []string{"status", "phase"}, PlatformOnly: true, Bulky: true},
}, podOf)

// Pod is what decides whether a pod can be evicted. The guard holds every pod of the cluster, so it is kept small.
type Pod struct {
	template unique.Handle[template]
	node     unique.Handle[string]
	// deletion is nil unless the pod is being deleted.
	deletion *Deletion
	ready    bool
	pending  bool
	// gone is set for a pod that has finished, or is being deleted.
	gone bool
	// terminating is set for a pod that is being deleted while it still runs. Its replacement may not exist yet.
	terminating bool
}

// template is what the replicas of a workload have in common. They share one copy of it.
type template struct {
	labels kind.PackedLabels
	// labelsTooLarge is set if the labels are past maxLabelBytes, and so were not kept.
	labelsTooLarge bool
	controller     Owner
	// constraints are not kept of a pod that is left alone: a DaemonSet's differ from node to node.
	constraints constraints
	// leftAlone is set for the pods that a drain does not evict.
	leftAlone    bool
	endsByItself bool
}

func podOf(pod *corev1.Pod) *Pod {
	phase := pod.Status.Phase
	deleted := pod.DeletionTimestamp != nil
	return &Pod{
		template:    unique.Make(templateOf(pod)),
		node:        unique.Make(keep(pod.Spec.NodeName)),
		deletion:    deletionOf(pod),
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
		t.labels = kind.PackLabels(pod.Labels)
	}
	if !t.leftAlone {
		t.constraints = constraintsOf(pod.Spec.NodeSelector, pod.Spec.Affinity, pod.Spec.Tolerations)
	}
	return t
}

func (p *Pod) controller() Owner { return p.template.Value().controller }

func (p *Pod) endsByItself() bool { return p.template.Value().endsByItself }

func (p *Pod) isLive() bool { return !p.gone }

// meetsBudgets reports whether a drain of the pod's node would have to get past its budgets.
// A pod that is pending or gone is evicted whatever they say.
func (p *Pod) meetsBudgets() bool { return !p.template.Value().leftAlone && !p.pending && !p.gone }

// isReplaced reports whether an evicted pod's controller starts another in its place.
func (p *Pod) isReplaced() bool { return p.controller() != (Owner{}) && !p.endsByItself() }
