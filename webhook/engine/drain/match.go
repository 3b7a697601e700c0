package drain

import (
	"maps"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// replicas are the pods that share a template, and so have the same budgets.
type replicas struct {
	labels  labels.Set
	pods    []*Pod
	budgets []*PDB
}

// matches tells which of a namespace's budgets select which of its pods.
type matches struct {
	replicas   []*replicas
	replicasOf map[unique.Handle[template]]*replicas
	podsOf     map[*PDB][]*Pod
}

// match matches pods to budgets, each of which has a selector. It fails if the namespace is past a limit.
func match(budgets []*PDB, pods []*Pod) (matches, error) {
	selectors := make([]labels.Requirements, len(budgets))
	for i, b := range budgets {
		selectors[i] = b.requirements()
	}
	index := kind.IndexSelectors(selectors)

	m := matches{podsOf: map[*PDB][]*Pod{}}
	m.groupByTemplate(pods)
	pairs := 0
	for _, r := range m.replicas {
		shared := r.pods[0].template.Value()
		if shared.labelsTooLarge {
			return matches{}, errLargeLabels
		}
		r.labels = shared.labels.Set()
		candidates := index.Candidates(r.labels)
		pairs += len(candidates) * len(r.pods)
		if pairs > maxPairs {
			return matches{}, errTooManyPairs
		}
		for _, i := range candidates {
			if b := budgets[i]; b.selector.Matches(r.labels) {
				r.budgets = append(r.budgets, b)
				m.podsOf[b] = append(m.podsOf[b], r.pods...)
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

// overlap is the pods that are under the same several budgets.
type overlap struct {
	budgets []*PDB
	pods    []*Pod
}

// overlaps returns the overlaps that a drain would meet, sorted by their budgets' names.
func (m matches) overlaps() []*overlap {
	byNames := map[string]*overlap{}
	for _, r := range m.replicas {
		if len(r.budgets) < 2 {
			continue
		}
		pods := where(r.pods, (*Pod).meetsBudgets)
		if len(pods) == 0 {
			continue
		}
		var names strings.Builder
		for _, b := range r.budgets {
			names.WriteString(b.Name)
			names.WriteByte(' ')
		}
		key := names.String()
		if byNames[key] == nil {
			byNames[key] = &overlap{budgets: r.budgets}
		}
		byNames[key].pods = append(byNames[key].pods, pods...)
	}
	var sorted []*overlap
	for _, key := range slices.Sorted(maps.Keys(byNames)) {
		sorted = append(sorted, byNames[key])
	}
	return sorted
}
