package nodes

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Placement tells whether a node has a pool, and if not, why.
type Placement int

// The outcomes of looking for a node's pool.
const (
	Pooled        Placement = iota
	Unselected              // no pool selects it
	MultiplePools           // several custom pools do
	BadSelector             // some pool's selector does not parse, which fails the lookup for every node
	NeedsNoPool             // it runs Windows
	Undetermined            // the pools are missing, or a label is masked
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
	pools     []Pool
	selectors kind.SelectorIndex
	// broken is set if some pool's selector does not parse.
	broken   bool
	noMaster bool
}

func indexPools(pools []Pool) poolIndex {
	selectors := make([]labels.Requirements, len(pools))
	for i, pool := range pools {
		selectors[i] = pool.Selector.requirements
	}
	return poolIndex{
		pools:     pools,
		selectors: kind.IndexSelectors(selectors),
		broken:    slices.ContainsFunc(pools, func(p Pool) bool { return p.SelectorError != "" }),
		noMaster:  !hasMaster(pools),
	}
}

// place finds the pool of a Linux node as the machine-config operator does from 4.14.
func (x poolIndex) place(set labels.Set, masked bool) assignment {
	if x.broken {
		return assignment{placement: BadSelector}
	}
	selecting, known := x.poolsSelecting(set, masked)
	if !known || x.noMaster {
		return assignment{placement: Undetermined}
	}
	master := slices.Contains(selecting, MasterPool)
	worker := slices.Contains(selecting, WorkerPool)
	custom := slices.DeleteFunc(selecting, func(name string) bool { return name == MasterPool || name == WorkerPool })
	switch {
	case len(custom) > 1:
		return assignment{placement: MultiplePools, rivals: custom, master: master}
	case master:
		return assignment{pool: MasterPool, rivals: custom, master: true}
	case len(custom) == 1:
		return assignment{pool: custom[0]}
	case worker:
		return assignment{pool: WorkerPool}
	default:
		return assignment{placement: Unselected}
	}
}

// poolsSelecting returns the names of the pools that select the labels, unless a masked value hides that.
func (x poolIndex) poolsSelecting(set labels.Set, masked bool) (names []string, known bool) {
	for _, i := range x.candidates(set, masked) {
		selected, known := x.pools[i].Selector.selects(set, masked)
		if !known {
			return nil, false
		}
		if selected {
			names = append(names, x.pools[i].Name)
		}
	}
	return names, true
}

func (x poolIndex) candidates(set labels.Set, masked bool) []int {
	if !masked {
		return x.selectors.Candidates(set)
	}
	// Any value may be behind a mask, so every pool has to be tried.
	all := make([]int, len(x.pools))
	for i := range all {
		all[i] = i
	}
	return all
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
func (l *Index) remedy(node Node, at assignment, index poolIndex, masked bool) Remedy {
	if at.placement != Unselected && len(at.rivals) == 0 {
		return Remedy{}
	}
	if pool := node.configPool; at.placement == Unselected && pool != "" && pool != WorkerPool && l.Pool(pool).Name == "" {
		return Remedy{Pool: pool, Lost: true}
	}
	r := Remedy{Pool: l.rightfulPool(node, at)}
	r.RunsItsConfig = r.Pool == node.configPool
	changed := labels.Merge(node.labels, nil)
	var arguments []string
	if at.placement == Unselected {
		changed[RolePrefix+r.Pool] = ""
		arguments = []string{RolePrefix + r.Pool + "="}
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
func (l *Index) rightfulPool(node Node, at assignment) string {
	runs := l.Pool(node.configPool).Name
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
		if role, found := strings.CutPrefix(key, RolePrefix); found && role != WorkerPool && role != MasterPool && l.Pool(role).Name != "" {
			return role
		}
	}
	return WorkerPool
}

func hasMaster(pools []Pool) bool {
	return slices.ContainsFunc(pools, func(p Pool) bool { return p.Name == MasterPool })
}
