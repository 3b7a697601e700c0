package drain

import (
	"maps"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// replicas is a group of pods that have the same template. The same PDBs select all of them.
type replicas struct {
	packed kind.PackedLabels
	// decoded is nil until labels is called. The labels of most pods are needed only once, to find their PDBs.
	decoded labels.Set
	pods    []*Pod
	pdbs    []*PDB
}

func (r *replicas) labels() labels.Set {
	if r.decoded == nil {
		r.decoded = r.packed.Set()
	}
	return r.decoded
}

// matches records which PDBs select which pods in one namespace.
type matches struct {
	replicas   []*replicas
	replicasOf map[unique.Handle[template]]*replicas
	podsOf     map[*PDB][]*Pod
}

// match finds the pods that each PDB selects. Every PDB must have a selector. It returns an error if the namespace
// exceeds a limit.
func match(pdbs []*PDB, pods []*Pod) (matches, error) {
	selectors := make([]labels.Requirements, len(pdbs))
	for i, pdb := range pdbs {
		selectors[i] = pdb.requirements()
	}
	index := kind.IndexSelectors(selectors)

	m := matches{podsOf: map[*PDB][]*Pod{}}
	m.groupByTemplate(pods)
	pairs := 0
	set := labels.Set{}
	for _, r := range m.replicas {
		shared := r.pods[0].template.Value()
		if shared.labelsTooLarge {
			return matches{}, errLargeLabels
		}
		r.packed = shared.labels
		clear(set)
		maps.Insert(set, shared.labels.All())
		candidates := index.Candidates(set)
		pairs += len(candidates) * len(r.pods)
		if pairs > maxPairs {
			return matches{}, errTooManyPairs
		}
		for _, i := range candidates {
			if pdb := pdbs[i]; pdb.selector.Matches(set) {
				r.pdbs = append(r.pdbs, pdb)
				m.podsOf[pdb] = append(m.podsOf[pdb], r.pods...)
			}
		}
	}
	return m, nil
}

func (m *matches) groupByTemplate(pods []*Pod) {
	m.replicasOf = map[unique.Handle[template]]*replicas{}
	for _, pod := range pods {
		group := m.replicasOf[pod.template]
		if group == nil {
			group = &replicas{}
			m.replicasOf[pod.template] = group
			m.replicas = append(m.replicas, group)
		}
		group.pods = append(group.pods, pod)
	}
}

// overlap is a set of two or more PDBs and the pods that all of them select.
type overlap struct {
	pdbs []*PDB
	pods []*Pod
}

// overlaps returns the overlaps that contain a pod that a drain would evict, sorted by the names of their PDBs.
func (m matches) overlaps() []*overlap {
	byNames := map[string]*overlap{}
	for _, r := range m.replicas {
		if len(r.pdbs) < 2 {
			continue
		}
		pods := where(r.pods, (*Pod).isSubjectToPDBs)
		if len(pods) == 0 {
			continue
		}
		var names strings.Builder
		for _, pdb := range r.pdbs {
			names.WriteString(pdb.Name)
			names.WriteByte(' ')
		}
		key := names.String()
		if byNames[key] == nil {
			byNames[key] = &overlap{pdbs: r.pdbs}
		}
		byNames[key].pods = append(byNames[key].pods, pods...)
	}
	var sorted []*overlap
	for _, key := range slices.Sorted(maps.Keys(byNames)) {
		sorted = append(sorted, byNames[key])
	}
	return sorted
}
