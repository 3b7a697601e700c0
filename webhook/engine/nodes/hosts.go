package nodes

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// conditionTaintPrefix starts the taints that follow a node's cordon and its conditions, and come and go with them.
const conditionTaintPrefix = "node.kubernetes.io/"

var cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// Hosts tells where the scheduler could put a pod, going by its selector, its required affinity and its tolerations.
type Hosts struct {
	// Tried is how many nodes had to be looked at.
	Tried int

	// names are the first two such nodes, which is enough to tell whether there is another than any given one.
	names           []string
	toleratesCordon bool
}

// HostsFor looks for nodes that would take a pod. Volumes, free capacity and other pods are not looked at.
func (l *Index) HostsFor(spec *corev1.PodSpec) Hosts {
	const numericOperators = true // The API server refuses them in a toleration unless the cluster supports them.
	hosts := Hosts{toleratesCordon: scheduling.TolerationsTolerateTaint(logr.Discard(), spec.Tolerations, &cordonTaint, numericOperators)}
	affinity := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	var candidate corev1.Node
	for _, node := range l.inService {
		hosts.Tried++
		candidate.Name = node.name
		candidate.Labels = node.labels
		if matches, _ := affinity.Match(&candidate); !matches { // For the scheduler too, a term that does not parse matches nothing.
			continue
		}
		if _, repelled := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.taints, spec.Tolerations, nil, numericOperators); repelled {
			continue
		}
		hosts.names = append(hosts.names, node.name)
		if len(hosts.names) == 2 {
			break
		}
	}
	return hosts
}

// HasOneWhileDraining reports whether the pod has a host while that node is cordoned.
func (h Hosts) HasOneWhileDraining(node string) bool {
	return slices.ContainsFunc(h.names, func(name string) bool { return name != node || h.toleratesCordon })
}

// LabelsOf returns a node's labels, which must not be changed. It returns nil for an unknown node.
func (l *Index) LabelsOf(name string) labels.Set { return l.node(name).labels }

// isInService reports whether a node takes Linux pods, or soon will again.
func (n Node) isInService(health Health) bool {
	outForGood := health.IsLasting() && (n.cordoned || n.notReady)
	return n.os != Windows && !n.leaving && !outForGood
}

// barriersOf returns the taints that keep pods off a node for as long as someone wants them to.
func barriersOf(node *corev1.Node) []corev1.Taint {
	var barriers []corev1.Taint
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, conditionTaintPrefix) {
			barriers = append(barriers, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	return barriers
}
