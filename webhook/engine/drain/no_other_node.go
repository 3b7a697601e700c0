package drain

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// colocatedPods describes a PDB that allows disruptions, but has more pods on one node than it allows to be unavailable
// at the same time. The drain of that node finishes only if some replacement pods can start on another node.
type colocatedPods struct {
	pdb                *PDB
	workload           Workload
	allowedDisruptions int
	// podsOn maps a node's name to its pods. It contains only the nodes that have more pods than allowedDisruptions.
	podsOn map[string][]*Pod
}

// findColocatedPods returns the PDB's colocated pods, and reports whether there are any.
func findColocatedPods(pdb *PDB, pods []*Pod) (colocatedPods, bool) {
	capacity := pdb.capacity(pods)
	c := colocatedPods{pdb: pdb, allowedDisruptions: capacity - pdb.desired, podsOn: map[string][]*Pod{}}
	if c.allowedDisruptions <= 0 || pdb.desired == 0 {
		return colocatedPods{}, false
	}
	for _, pod := range pods {
		if pod.isSubjectToPDBs() && pod.isReplaced() {
			c.podsOn[pod.node.Value()] = append(c.podsOn[pod.node.Value()], pod)
		}
	}
	maps.DeleteFunc(c.podsOn, func(_ string, pods []*Pod) bool { return len(pods) <= c.allowedDisruptions })
	if len(c.podsOn) == 0 {
		return colocatedPods{}, false
	}
	c.workload = workloadOf(pods, capacity)
	return c, true
}

// hostSearch looks for other nodes that can run the pods and VMs of one namespace. It caches its results.
type hostSearch struct {
	index *nodes.Index
	found map[hostQuery]nodes.Hosts
	tries int
	// limitErr is set if a limit prevented any search from running.
	limitErr error
}

// hostQuery is the set of requirements that a node must meet.
type hostQuery struct {
	constraints constraints
	labels      kind.PackedLabels
	volumes     volumeAffinity
	requests    kind.PackedLabels
}

// noOtherNodeObstacles returns the obstacles for pods and VMs that no other node can run. These obstacles are never
// Certain, because an autoscaler may add a node.
func (n *namespace) noOtherNodeObstacles(index *nodes.Index) ([]Obstacle, error) {
	if index.Assumed || index.CoverageByKind[nodes.NodeKind.Resource].IsIncomplete() {
		return nil, nil // A suitable node may be among those that were not read. The missing data is reported separately.
	}
	s := hostSearch{index: index, found: map[hostQuery]nodes.Hosts{}}
	var obstacles []Obstacle
	for _, c := range n.colocated {
		o := Obstacle{Cause: NoOtherNode, PDBs: []*PDB{c.pdb}, Workload: c.workload}
		for _, node := range slices.Sorted(maps.Keys(c.podsOn)) {
			var pinned int
			var reasons Confinement
			for _, pod := range c.podsOn[node] {
				if reason := s.confinementOf(pod, n.affinityOf[pod]); reason != 0 {
					pinned++
					reasons |= reason
				}
			}
			if pinned > c.allowedDisruptions {
				o.Confined |= reasons
				o.addBlockedPod(node, Unproven, c.pdb.product)
			}
		}
		obstacles = append(obstacles, o)
	}
	for _, vm := range n.migrating {
		if s.hasNoOtherHost(vm.node, hostQuery{constraints: vm.constraints, labels: kind.PackLabels(vm.labelsOfTarget(index.LabelsOf(vm.node)))}) {
			o := Obstacle{Cause: NoOtherNode, VM: vm}
			o.addBlockedPod(vm.node, Unproven, nil)
			obstacles = append(obstacles, o)
		}
	}
	return obstacles, s.limitErr
}

// confinementOf returns why no other node can run a pod, or zero if another node may be able to.
func (s *hostSearch) confinementOf(pod *Pod, volumes volumeAffinity) Confinement {
	node, c := pod.node.Value(), pod.template.Value().constraints
	switch {
	case s.hasNoOtherHost(node, hostQuery{constraints: c}):
		return ByConstraints
	case s.hasNoOtherHost(node, hostQuery{constraints: c, volumes: volumes}):
		return ByVolumes
	case s.hasNoOtherHost(node, hostQuery{constraints: c, volumes: volumes, requests: pod.demands().requests}):
		return BySize
	default:
		return 0
	}
}

// hasNoOtherHost reports whether the given node is known to be the only one that can meet the requirements. It returns
// false if a limit prevents the search.
func (s *hostSearch) hasNoOtherHost(node string, key hostQuery) bool {
	hosts, cached := s.found[key]
	if !cached {
		if s.tries > maxNodeTries {
			s.limitErr = errTooManyTries
			return false
		}
		needs, err := key.needs()
		if err != nil {
			s.limitErr = err
			return false
		}
		hosts = s.index.HostsFor(needs)
		s.found[key] = hosts
		s.tries += hosts.Tried
	}
	return !hosts.HasOneWhileDraining(node)
}

// needs decodes the requirements.
func (q hostQuery) needs() (nodes.Needs, error) {
	spec, err := specOf(q.constraints)
	if err != nil {
		return nodes.Needs{}, err
	}
	spec.NodeSelector = labels.Merge(spec.NodeSelector, q.labels.Set())
	volumes, err := selectorsOf(q.volumes)
	return nodes.Needs{Spec: spec, Volumes: volumes, Requests: resourcesOf(q.requests)}, err
}
