package nodes

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// conditionTaintPrefix is the prefix of the taints that Kubernetes adds and removes automatically, based on a node's
// conditions and whether it is cordoned.
const conditionTaintPrefix = "node.kubernetes.io/"

var cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// Needs is what a pod needs from a node.
type Needs struct {
	// Spec holds the pod's node selector, required node affinity and tolerations.
	Spec *corev1.PodSpec
	// Volumes holds the node affinity of each of the pod's PersistentVolumes.
	Volumes  []*corev1.NodeSelector
	Requests Resources
}

// Hosts describes the nodes on which the scheduler could place a pod.
type Hosts struct {
	// Tried is the number of nodes that were tested.
	Tried int

	// names holds the first two suitable nodes. Two are enough to know whether an alternative to any given node exists.
	names           []string
	toleratesCordon bool
}

// HostsFor looks for nodes that could run a pod. It does not consider the other pods on a node.
func (idx *Index) HostsFor(needs Needs) Hosts {
	spec := needs.Spec
	const numericOperators = true // The API server accepts these operators only if the cluster supports them.
	hosts := Hosts{toleratesCordon: scheduling.TolerationsTolerateTaint(logr.Discard(), spec.Tolerations, &cordonTaint, numericOperators)}
	affinity := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	var volumes []*nodeaffinity.LazyErrorNodeSelector
	for _, volume := range needs.Volumes {
		volumes = append(volumes, nodeaffinity.NewLazyErrorNodeSelector(volume))
	}
	var candidate corev1.Node
	for _, node := range idx.candidatesFor(needs.Volumes) {
		hosts.Tried++
		if slices.Contains(hosts.names, node.name) || !idx.isLargeEnough(node, needs.Requests) || !node.canUse(volumes) {
			continue
		}
		candidate.Name = node.name
		candidate.Labels = node.labels
		if matches, _ := affinity.Match(&candidate); !matches { // As in the scheduler, an invalid term matches nothing.
			continue
		}
		if _, untolerated := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.taints, spec.Tolerations, nil, numericOperators); untolerated {
			continue
		}
		hosts.names = append(hosts.names, node.name)
		if len(hosts.names) == 2 {
			break
		}
	}
	return hosts
}

// canUse reports whether a node matches the affinity of every volume. As in the scheduler, only its labels are compared.
func (n *Node) canUse(volumes []*nodeaffinity.LazyErrorNodeSelector) bool {
	for _, volume := range volumes {
		if matches, _ := volume.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: n.labels}}); !matches {
			return false
		}
	}
	return true
}

// HasOneWhileDraining reports whether the pod can be scheduled somewhere while the given node is cordoned.
func (h Hosts) HasOneWhileDraining(node string) bool {
	return slices.ContainsFunc(h.names, func(name string) bool { return name != node || h.toleratesCordon })
}

// LabelsOf returns a node's labels, or nil if the node is unknown. The caller must not modify them.
func (idx *Index) LabelsOf(name string) labels.Set { return idx.node(name).labels }

// isInService reports whether a node accepts Linux pods, or will soon accept them again.
func (n Node) isInService(health Health) bool {
	staysUnavailable := health.IsLasting() && (n.cordoned || n.notReady)
	return n.os != Windows && !n.leaving && !staysUnavailable
}

// schedulingTaints returns the taints that prevent scheduling until someone removes them. It omits PreferNoSchedule
// taints and the taints that Kubernetes manages automatically.
func schedulingTaints(node *corev1.Node) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, conditionTaintPrefix) {
			taints = append(taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	return taints
}
