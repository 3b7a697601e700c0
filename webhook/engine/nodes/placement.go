package nodes

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Placement describes whether a node belongs to a pool, and if it does not, why.
type Placement int

// These are the possible results of looking for a node's pool.
const (
	Pooled        Placement = iota // The node belongs to a pool.
	Unselected                     // No pool selects the node.
	MultiplePools                  // More than one custom pool selects the node.
	BadSelector                    // Some pool has an invalid selector, which makes the MCO's lookup fail for every node.
	NeedsNoPool                    // The node runs Windows, which the MCO does not manage.
	Undetermined                   // The pools are missing from the data, or a label value is masked.
)

// assignment is the result of looking for one node's pool.
type assignment struct {
	placement Placement
	pool      string
	// conflictingPools are the custom pools that select the node but do not manage it.
	conflictingPools []string
	// master is true if the master pool selects the node.
	master bool
}

// poolIndex finds the pool that a node belongs to.
type poolIndex struct {
	pools     []Pool
	selectors kind.SelectorIndex
	// hasInvalidSelector is true if some pool's selector cannot be parsed.
	hasInvalidSelector bool
	noMaster           bool
}

func indexPools(pools []Pool) poolIndex {
	selectors := make([]labels.Requirements, len(pools))
	for i, pool := range pools {
		selectors[i] = pool.Selector.requirements
	}
	return poolIndex{
		pools:              pools,
		selectors:          kind.IndexSelectors(selectors),
		hasInvalidSelector: slices.ContainsFunc(pools, func(pool Pool) bool { return pool.SelectorError != "" }),
		noMaster:           !hasMaster(pools),
	}
}

// place finds the pool of a Linux node, in the same way as the MCO in OpenShift 4.14 and later.
func (p poolIndex) place(set labels.Set, masked bool) assignment {
	if p.hasInvalidSelector {
		return assignment{placement: BadSelector}
	}
	selecting, known := p.poolsSelecting(set, masked)
	if !known || p.noMaster {
		return assignment{placement: Undetermined}
	}
	master := slices.Contains(selecting, MasterPool)
	worker := slices.Contains(selecting, WorkerPool)
	custom := slices.DeleteFunc(selecting, func(name string) bool { return name == MasterPool || name == WorkerPool })
	switch {
	case len(custom) > 1:
		return assignment{placement: MultiplePools, conflictingPools: custom, master: master}
	case master:
		return assignment{pool: MasterPool, conflictingPools: custom, master: true}
	case len(custom) == 1:
		return assignment{pool: custom[0]}
	case worker:
		return assignment{pool: WorkerPool}
	default:
		return assignment{placement: Unselected}
	}
}

// poolsSelecting returns the names of the pools that select the labels. The result known is false if the answer depends
// on a masked value.
func (p poolIndex) poolsSelecting(set labels.Set, masked bool) (names []string, known bool) {
	for _, i := range p.candidates(set, masked) {
		selected, known := p.pools[i].Selector.selects(set, masked)
		if !known {
			return nil, false
		}
		if selected {
			names = append(names, p.pools[i].Name)
		}
	}
	return names, true
}

func (p poolIndex) candidates(set labels.Set, masked bool) []int {
	if !masked {
		return p.selectors.Candidates(set)
	}
	// The real values are unknown, so every pool must be tested.
	all := make([]int, len(p.pools))
	for i := range all {
		all[i] = i
	}
	return all
}

// Remedy describes how to fix a node that has no pool, or a control-plane node that a custom pool also selects.
type Remedy struct {
	// Pool is the pool that the node should belong to. RunsItsConfig is true if the node already runs a rendered config
	// of that pool.
	Pool          string
	RunsItsConfig bool
	// Lost is true if the node runs the config of a custom pool that does not exist. Moving the node to another pool
	// would replace that config.
	Lost bool
	// Labels holds the space-separated arguments for oc label that move the node into Pool. It is empty if changing
	// role labels is not enough.
	Labels string
}

// remedy returns the fix for a node's placement. It proposes changes only to role labels, because the kubelet or a
// workload may depend on any other label. It verifies that the changed labels give the intended pool.
func (idx *Index) remedy(node Node, assigned assignment, pools poolIndex, masked bool) Remedy {
	if assigned.placement != Unselected && len(assigned.conflictingPools) == 0 {
		return Remedy{}
	}
	if pool := node.configPool; assigned.placement == Unselected && pool != "" && pool != WorkerPool && idx.Pool(pool).Name == "" {
		return Remedy{Pool: pool, Lost: true}
	}
	r := Remedy{Pool: idx.intendedPool(node, assigned)}
	r.RunsItsConfig = r.Pool == node.configPool
	changed := labels.Merge(node.labels, nil)
	var arguments []string
	if assigned.placement == Unselected {
		changed[RolePrefix+r.Pool] = ""
		arguments = []string{RolePrefix + r.Pool + "="}
	}
	for _, conflicting := range assigned.conflictingPools {
		if conflicting != r.Pool {
			delete(changed, RolePrefix+conflicting)
			arguments = append(arguments, RolePrefix+conflicting+"-")
		}
	}
	if result := pools.place(changed, masked); result.pool == r.Pool && len(result.conflictingPools) == 0 {
		r.Labels = strings.Join(arguments, " ")
	}
	return r
}

// intendedPool returns the pool that a node most likely belongs in. It prefers the pool whose config the node runs. The
// worker pool's config is weak evidence, because new nodes start with it.
func (idx *Index) intendedPool(node Node, assigned assignment) string {
	runs := idx.Pool(node.configPool).Name
	switch {
	case assigned.master:
		return MasterPool
	case slices.Contains(assigned.conflictingPools, runs):
		return runs
	case len(assigned.conflictingPools) > 0:
		return assigned.conflictingPools[0]
	case runs != "" && runs != WorkerPool:
		return runs
	case runs == "" && node.isControlPlane():
		return MasterPool
	}
	for _, key := range slices.Sorted(maps.Keys(node.labels)) { // A role label shows the intent, even if its value is wrong.
		if role, found := strings.CutPrefix(key, RolePrefix); found && role != WorkerPool && role != MasterPool && idx.Pool(role).Name != "" {
			return role
		}
	}
	return WorkerPool
}

func hasMaster(pools []Pool) bool {
	return slices.ContainsFunc(pools, func(pool Pool) bool { return pool.Name == MasterPool })
}
