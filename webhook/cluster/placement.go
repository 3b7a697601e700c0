package cluster

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Placement tells whether a node has a pool, and if not, why.
type Placement int

// The outcomes of looking for a node's pool.
const (
	Pooled       Placement = iota
	Unselected             // no pool selects it
	Contested              // several custom pools do
	BadSelector            // some pool's selector does not parse, which fails the lookup for every node
	NeedsNoPool            // it runs Windows
	Undetermined           // the pools are missing, or a label is masked
)

// assignment is the outcome of looking for one node's pool.
type assignment struct {
	placement Placement
	pool      string
	// rivals are the custom pools that select the node and do not get it.
	rivals []string
	master bool
}

// poolIndex finds the pools of nodes.
type poolIndex struct {
	pools            []Pool
	selectors        selectorIndex
	broken, noMaster bool
}

func indexPools(pools []Pool) poolIndex {
	index, selectors := poolIndex{pools: pools, noMaster: !hasMaster(pools)}, make([]Selector, len(pools))
	for i, pool := range pools {
		selectors[i], index.broken = pool.Selector, index.broken || pool.SelectorError != ""
	}
	index.selectors = indexSelectors(selectors)
	return index
}

// place finds the pool of a Linux node as the machine-config operator does from 4.14.
func (x poolIndex) place(set labels.Set, masked bool) assignment {
	if x.broken {
		return assignment{placement: BadSelector}
	}
	var s assignment
	worker, undetermined := false, x.noMaster
	x.eachCandidate(set, masked, func(pool *Pool) {
		switch selected, known := pool.Selector.selects(set, masked); {
		case !known:
			undetermined = true
		case !selected:
		case pool.Name == MasterPool:
			s.master = true
		case pool.Name == WorkerPool:
			worker = true
		default:
			s.rivals = append(s.rivals, pool.Name)
		}
	})
	switch {
	case undetermined:
		return assignment{placement: Undetermined}
	case len(s.rivals) > 1:
		s.placement = Contested
	case s.master:
		s.pool = MasterPool
	case len(s.rivals) == 1:
		s.pool, s.rivals = s.rivals[0], nil
	case worker:
		s.pool = WorkerPool
	default:
		s.placement = Unselected
	}
	return s
}

func (x poolIndex) eachCandidate(set labels.Set, masked bool, visit func(*Pool)) {
	if masked { // Any value may be behind a mask.
		for i := range x.pools {
			visit(&x.pools[i])
		}
		return
	}
	for _, i := range x.selectors.candidates(set) {
		visit(&x.pools[i])
	}
}

// Remedy is how to settle a node that has no pool, or a master that a custom pool selects too.
type Remedy struct {
	// Pool is where the node belongs, and RunsItsConfig is set if the node already runs a config of that pool.
	Pool          string
	RunsItsConfig bool
	// Lost is set if it runs the config of a custom pool that is not there. Another pool would replace that config.
	Lost bool
	// Labels are the arguments of oc label that put it there, with spaces between. It is empty if no change of roles does.
	Labels string
}

// remedy changes only role labels, since the kubelet or a workload may depend on any other. It tries the change out.
func (s *Snapshot) remedy(node Node, at assignment, index poolIndex, masked bool) Remedy {
	if at.placement != Unselected && len(at.rivals) == 0 {
		return Remedy{}
	}
	if pool := node.configPool; at.placement == Unselected && pool != "" && pool != WorkerPool && s.Pool(pool).Name == "" {
		return Remedy{Pool: pool, Lost: true}
	}
	r := Remedy{Pool: s.rightfulPool(node, at)}
	r.RunsItsConfig = r.Pool == node.configPool
	changed := labels.Merge(node.labels, nil)
	var arguments []string
	if at.placement == Unselected {
		changed[RolePrefix+r.Pool], arguments = "", []string{RolePrefix + r.Pool + "="}
	}
	for _, rival := range at.rivals {
		if rival != r.Pool {
			delete(changed, RolePrefix+rival)
			arguments = append(arguments, RolePrefix+rival+"-")
		}
	}
	if then := index.place(changed, masked); then.pool == r.Pool && len(then.rivals) == 0 {
		r.Labels = strings.Join(arguments, " ")
	}
	return r
}

// rightfulPool prefers the pool whose config the node runs. The worker pool's config counts for little, since every node starts on it.
func (s *Snapshot) rightfulPool(node Node, at assignment) string {
	runs := s.Pool(node.configPool).Name
	switch {
	case at.master:
		return MasterPool
	case slices.Contains(at.rivals, runs):
		return runs
	case len(at.rivals) > 0:
		return at.rivals[0]
	case runs != "" && runs != WorkerPool:
		return runs
	case runs == "" && node.isControlPlane():
		return MasterPool
	}
	for _, key := range slices.Sorted(maps.Keys(node.labels)) { // A role with the wrong value shows what was meant.
		if role, found := strings.CutPrefix(key, RolePrefix); found && role != WorkerPool && role != MasterPool && s.Pool(role).Name != "" {
			return role
		}
	}
	return WorkerPool
}

func hasMaster(pools []Pool) bool {
	return slices.ContainsFunc(pools, func(p Pool) bool { return p.Name == MasterPool })
}
