package cluster

import (
	"cmp"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The pools that the machine-config operator knows by name. Any other is a custom pool.
const (
	MasterPool = "master"
	WorkerPool = "worker"
)

const requiredLabel = "operator.machineconfiguration.openshift.io/required-for-upgrade"

// Pool is what the rules read of a MachineConfigPool.
type Pool struct {
	Name     string
	Selector Selector
	// SelectorError says why the node selector does not parse.
	SelectorError string
	// Required pools must finish before the cluster's update can.
	Required bool
	Paused   bool
	Degraded bool
	// DegradedBy is the operator's explanation, if it gives one.
	DegradedBy string
	// Size counts the pool's nodes, exempt ones too. It is set in a Snapshot.
	Size int

	maxUnavailable intstr.IntOrString
	// machineCount is the operator's own count of the pool's nodes.
	machineCount int
}

// PoolOf trims a pool.
func PoolOf(pool *mcfgv1.MachineConfigPool) Pool {
	_, labelled := pool.Labels[requiredLabel]
	p := Pool{
		Name:           pool.Name,
		Required:       labelled || pool.Name == MasterPool || pool.Name == "arbiter",
		Paused:         pool.Spec.Paused,
		maxUnavailable: *intstr.ValueOrDefault(pool.Spec.MaxUnavailable, intstr.FromInt32(1)),
		machineCount:   int(pool.Status.MachineCount),
	}
	var err error
	if p.Selector, err = NewSelector(pool.Spec.NodeSelector); err != nil {
		p.SelectorError = err.Error()
	}
	for _, c := range pool.Status.Conditions {
		if c.Status != corev1.ConditionTrue {
			continue
		}
		switch c.Type {
		case mcfgv1.MachineConfigPoolDegraded:
			p.Degraded, p.DegradedBy = true, cmp.Or(p.DegradedBy, c.Message)
		case mcfgv1.MachineConfigPoolNodeDegraded, mcfgv1.MachineConfigPoolRenderDegraded, mcfgv1.MachineConfigPoolImageBuildDegraded:
			p.DegradedBy = cmp.Or(c.Message, p.DegradedBy)
		default:
		}
	}
	return p
}

// MaxUnavailable returns how many of the pool's nodes may be unavailable at once,
// or an error if the setting keeps the operator from updating any.
func (p Pool) MaxUnavailable() (int, error) {
	n, err := intstr.GetScaledValueFromIntOrPercent(&p.maxUnavailable, p.Size, false)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("maxUnavailable %q is neither a count nor a percentage", p.maxUnavailable.String())
	}
	return max(n, 1), nil
}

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

// place finds a node's pool as the machine-config operator does. It returns the one pool
// of a Pooled node, or the rival pools of a Contested one.
func place(node Node, pools []Pool, masked bool) (Placement, []string) {
	if node.os == Windows {
		return NeedsNoPool, nil
	}
	var master, worker, undetermined bool
	var custom []string
	for i := range pools {
		pool := &pools[i]
		if pool.SelectorError != "" {
			return BadSelector, nil
		}
		switch selected, known := pool.Selector.selects(node.labels, masked); {
		case !known:
			undetermined = true
		case !selected:
		case pool.Name == MasterPool:
			master = true
		case pool.Name == WorkerPool:
			worker = true
		default:
			custom = append(custom, pool.Name)
		}
	}
	switch {
	case undetermined || !hasMaster(pools):
		return Undetermined, nil
	case len(custom) > 1:
		return Contested, custom
	case master:
		return Pooled, []string{MasterPool}
	case len(custom) == 1:
		return Pooled, custom
	case worker:
		return Pooled, []string{WorkerPool}
	default:
		return Unselected, nil
	}
}

func hasMaster(pools []Pool) bool {
	return slices.ContainsFunc(pools, func(p Pool) bool { return p.Name == MasterPool })
}
