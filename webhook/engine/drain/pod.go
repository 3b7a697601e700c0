package drain

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// PodKind declares the Pod resource. It is Sensitive because permission to list pods also reveals the literal values of
// their environment variables.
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
		"spec":   kind.FieldSet("nodeName", "restartPolicy").And(constraintFields).And(demandFields),
		"status": {"phase": nil, "conditions": kind.FieldSet("type", "status", "message")},
	},
	Redact: redactPod,
	Dump:   kind.DumpHints{LastField: []string{"status", "phase"}, PlatformOnly: true},
}, podOf)

// Pod holds the data that determines whether a pod can be evicted. This type must stay small, because the guard keeps
// every pod of the cluster in memory.
type Pod struct {
	template unique.Handle[template]
	node     unique.Handle[string]
	// deletion is nil unless the pod is being deleted.
	deletion *Deletion
	ready    bool
	pending  bool
	// gone is true if the pod has finished or is being deleted.
	gone bool
	// terminating is true if the pod is being deleted but is still running. Its replacement may not exist yet.
	terminating bool
}

// template holds the data that all replicas of a workload have in common. The replicas share one copy in memory.
type template struct {
	labels kind.PackedLabels
	// labelsTooLarge is true if the labels exceed maxLabelBytes. The labels are not stored in that case.
	labelsTooLarge bool
	controller     Owner
	// constraints is not stored if skippedByDrain is true. The pods of a DaemonSet have different constraints on each
	// node, which would prevent them from sharing a template.
	constraints constraints
	// demands is also not stored if skippedByDrain is true.
	demands unique.Handle[demands]
	// skippedByDrain is true for mirror pods and DaemonSet pods, which a drain does not evict.
	skippedByDrain bool
	// endsByItself is true if the pod's restart policy allows it to run to completion, as the pods of a Job do.
	endsByItself bool
	// unschedulable is the scheduler's reason why no node can run the pod. It is empty for nearly every pod, and is
	// stored here so that it does not make Pod larger.
	unschedulable string
}

func podOf(pod *corev1.Pod) *Pod {
	phase := pod.Status.Phase
	deleted := pod.DeletionTimestamp != nil
	return &Pod{
		template:    unique.Make(templateOf(pod)),
		node:        unique.Make(boundedCopy(pod.Spec.NodeName)),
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
		skippedByDrain: mirror || controller.Kind == "DaemonSet",
		endsByItself:   cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways,
		unschedulable:  schedulerMessageOf(pod),
	}
	if !t.labelsTooLarge {
		t.labels = kind.PackLabels(pod.Labels)
	}
	if !t.skippedByDrain {
		t.constraints = constraintsOf(pod.Spec.NodeSelector, pod.Spec.Affinity, pod.Spec.Tolerations)
		t.demands = unique.Make(demandsOf(pod))
	}
	return t
}

// schedulerMessageOf returns why the scheduler has not placed a pod. It omits the part about preemption, which is long
// and only repeats that no node fits.
func schedulerMessageOf(pod *corev1.Pod) string {
	i := slices.IndexFunc(pod.Status.Conditions, isUnscheduledCondition)
	if i < 0 {
		return ""
	}
	message, _, _ := strings.Cut(pod.Status.Conditions[i].Message, " preemption: ")
	return boundedCopy(message)
}

func isUnscheduledCondition(c corev1.PodCondition) bool {
	return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
}

// redactPod keeps only the scheduler's message. Any controller can add a condition with a message of its own.
func redactPod(object metav1.Object) {
	if pod, isPod := object.(*corev1.Pod); isPod {
		for i, c := range pod.Status.Conditions {
			if !isUnscheduledCondition(c) {
				pod.Status.Conditions[i].Message = ""
			}
		}
	}
}

func (p *Pod) controller() Owner { return p.template.Value().controller }

func (p *Pod) endsByItself() bool { return p.template.Value().endsByItself }

func (p *Pod) isLive() bool { return !p.gone }

// isSubjectToPDBs reports whether PDBs can block this pod's eviction during a drain. The Eviction API ignores PDBs for
// a pod that is pending, finished or already being deleted.
func (p *Pod) isSubjectToPDBs() bool {
	return !p.template.Value().skippedByDrain && !p.pending && !p.gone
}

// isReplaced reports whether the pod's controller starts a replacement after the pod is evicted.
func (p *Pod) isReplaced() bool { return p.controller() != (Owner{}) && !p.endsByItself() }
