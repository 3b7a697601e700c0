package drain

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// crowd is a budget that has slack, but more of whose pods are on one node than the slack allows to be away at once.
// A drain gets past it only if some of their replacements can start on another node.
type crowd struct {
	budget   *PDB
	workload Workload
	slack    int
	// podsOn holds only the nodes that have more pods than slack.
	podsOn map[string][]*Pod
}

// crowdOf returns the crowd among a budget's pods, if there is one.
func crowdOf(b *PDB, pods []*Pod) (crowd, bool) {
	capacity := b.capacity(pods)
	c := crowd{budget: b, slack: capacity - b.desired, podsOn: map[string][]*Pod{}}
	if c.slack <= 0 || b.desired == 0 {
		return crowd{}, false
	}
	for _, pod := range pods {
		if pod.meetsBudgets() && pod.isReplaced() {
			c.podsOn[pod.node.Value()] = append(c.podsOn[pod.node.Value()], pod)
		}
	}
	maps.DeleteFunc(c.podsOn, func(_ string, pods []*Pod) bool { return len(pods) <= c.slack })
	if len(c.podsOn) == 0 {
		return crowd{}, false
	}
	c.workload = workloadOf(pods, capacity)
	return c, true
}

// hostSearch looks for other nodes for the pods and virtual machines of one namespace.
type hostSearch struct {
	layout *nodes.Index
	found  map[hostQuery]nodes.Hosts
	tries  int
	// pastLimit is set once some question could not be answered.
	pastLimit error
}

// hostQuery is all that is asked of a node.
type hostQuery struct {
	constraints constraints
	labels      kind.PackedLabels
}

// nowhereToGo returns the obstacles that come from there being no other node. An autoscaler may add one, so none is certain.
func (n *namespace) nowhereToGo(layout *nodes.Index) ([]Obstacle, error) {
	if layout.Assumed || layout.CoverageByKind[nodes.NodeKind.Resource].IsIncomplete() {
		return nil, nil // The other node may be one that was not read. The report tells of that.
	}
	s := hostSearch{layout: layout, found: map[hostQuery]nodes.Hosts{}}
	var obstacles []Obstacle
	for _, c := range n.crowds {
		o := Obstacle{Cause: NoOtherNode, PDBs: []*PDB{c.budget}, Workload: c.workload}
		for _, node := range slices.Sorted(maps.Keys(c.podsOn)) {
			isPinned := func(pod *Pod) bool { return s.hasNoOtherHost(node, pod.template.Value().constraints, nil) }
			if count(c.podsOn[node], isPinned) > c.slack {
				o.hold(node, Unproven, c.budget.product)
			}
		}
		obstacles = append(obstacles, o)
	}
	for _, machine := range n.migrating {
		if s.hasNoOtherHost(machine.node, machine.constraints, machine.labelsOfTarget(layout.LabelsOf(machine.node))) {
			o := Obstacle{Cause: NoOtherNode, VM: machine}
			o.hold(machine.node, Unproven, nil)
			obstacles = append(obstacles, o)
		}
	}
	return obstacles, s.pastLimit
}

// hasNoOtherHost reports whether it is known that no node but this one meets the constraints and has the labels.
func (s *hostSearch) hasNoOtherHost(node string, c constraints, required labels.Set) bool {
	key := hostQuery{constraints: c, labels: kind.PackLabels(required)}
	hosts, asked := s.found[key]
	if !asked {
		if s.tries > maxNodeTries {
			s.pastLimit = errTooManyTries
			return false
		}
		spec, err := specOf(c)
		if err != nil {
			s.pastLimit = err
			return false
		}
		spec.NodeSelector = labels.Merge(spec.NodeSelector, required)
		hosts = s.layout.HostsFor(spec)
		s.found[key] = hosts
		s.tries += hosts.Tried
	}
	return !hosts.HasOneWhileDraining(node)
}
