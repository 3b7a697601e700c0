package nodes

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Resources holds amounts in the units that the scheduler uses: millicores for CPU, and whole units for all others.
type Resources map[corev1.ResourceName]int64

// ResourcesOf converts the requests of a pod, or the allocatable resources of a node.
func ResourcesOf(list corev1.ResourceList) Resources {
	amounts := make(Resources, len(list))
	for name, quantity := range list {
		if name == corev1.ResourceCPU {
			amounts[name] = quantity.MilliValue()
		} else {
			amounts[name] = quantity.Value()
		}
	}
	return amounts
}

func resourceNames(all []Node) sets.Set[corev1.ResourceName] {
	names := sets.New[corev1.ResourceName]()
	for i := range all {
		for name := range all[i].allocatable {
			names.Insert(name)
		}
	}
	return names
}

// isLargeEnough reports whether a node could meet the requests if it ran no other pod.
func (idx *Index) isLargeEnough(node *Node, requests Resources) bool {
	for name, requested := range requests {
		allocatable, reported := node.allocatable[name]
		// A node reports an extended resource, such as a GPU, only if it has one. If no node reports the resource, then
		// dynamic resource allocation or a scheduler extender provides it.
		lacksDevice := len(node.allocatable) > 0 && strings.Contains(string(name), "/") && idx.resources.Has(name)
		if (reported || lacksDevice) && requested > allocatable {
			return false
		}
	}
	return true
}
