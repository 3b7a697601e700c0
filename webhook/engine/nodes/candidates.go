package nodes

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// labelIndex finds the nodes in service that have a label. Without it, each local volume would need a test of every node.
type labelIndex struct {
	mu sync.Mutex
	// byKey has an entry for each label key that a volume has used. The entry maps a value to its nodes.
	byKey map[string]map[string][]*Node
}

func (idx *Index) inServiceWith(key, value string) []*Node {
	x := idx.byLabel
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byKey == nil {
		x.byKey = map[string]map[string][]*Node{}
	}
	if x.byKey[key] == nil {
		x.byKey[key] = map[string][]*Node{}
		for _, node := range idx.inService {
			if labelled, found := node.labels[key]; found {
				x.byKey[key][labelled] = append(x.byKey[key][labelled], node)
			}
		}
	}
	return x.byKey[key][value]
}

// candidatesFor returns a list that includes every node in service that can use all the volumes. It may include other
// nodes, and may repeat a node. The list must not be modified.
func (idx *Index) candidatesFor(volumes []*corev1.NodeSelector) []*Node {
	fewest := idx.inService
	for _, volume := range volumes {
		var candidates []*Node
		for _, term := range volume.NodeSelectorTerms {
			candidates = append(candidates, idx.candidatesForTerm(term)...)
		}
		if len(candidates) < len(fewest) {
			fewest = candidates
		}
	}
	return fewest
}

func (idx *Index) candidatesForTerm(term corev1.NodeSelectorTerm) []*Node {
	i := slices.IndexFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Operator == corev1.NodeSelectorOpIn })
	if i < 0 {
		return idx.inService
	}
	var candidates []*Node
	for _, value := range term.MatchExpressions[i].Values {
		candidates = append(candidates, idx.inServiceWith(term.MatchExpressions[i].Key, value)...)
	}
	return candidates
}
