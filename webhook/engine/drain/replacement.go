package drain

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// Namespaces is a set of namespaces. Two sets are taken to be the same if reflect.DeepEqual says so.
type Namespaces interface{ Has(name string) bool }

// ReplacementNeed describes a PDB that allows the eviction of all its pods only if some of them are replaced first.
type ReplacementNeed struct {
	PDB *PDB
	// NeverAllows is true if the PDB would allow no disruptions even if all the pods that it expects were healthy.
	NeverAllows bool

	// remaining is how many more pods can be evicted without a replacement.
	remaining int
	// pods are the pods that a drain evicts, and that a controller then replaces.
	pods []*Pod
}

// findReplacementNeed returns the PDB's need for replacement pods, and reports whether it has one.
func findReplacementNeed(pdb *PDB, pods []*Pod) (ReplacementNeed, bool) {
	need := ReplacementNeed{
		PDB:         pdb,
		NeverAllows: pdb.capacity(pods) <= pdb.desired,
		remaining:   max(count(pods, (*Pod).isLive)-pdb.desired, 0),
		pods:        where(pods, func(pod *Pod) bool { return pod.isSubjectToPDBs() && pod.isReplaced() }),
	}
	return need, pdb.desired > 0 && !pdb.product.releases() && len(need.pods) > need.remaining
}

// Nodes returns the sorted names of the nodes that run the pods.
func (r ReplacementNeed) Nodes() []string {
	names := map[string]bool{}
	for _, pod := range r.pods {
		names[pod.node.Value()] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// Stalls reports whether the PDB would refuse an eviction from the drained nodes, if the pods that match a selector were
// never replaced. The names of the nodes must be sorted.
func (r ReplacementNeed) Stalls(drained []string, notReplaced labels.Selector) bool {
	lost := count(r.pods, func(pod *Pod) bool {
		_, isEvicted := slices.BinarySearch(drained, pod.node.Value())
		return isEvicted && (notReplaced.Empty() || notReplaced.Matches(pod.template.Value().labels.Set()))
	})
	return lost > r.remaining
}
