package nodes

import (
	"cmp"
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// The pools that the machine-config operator knows by name. Any other is a custom pool.
const (
	MasterPool = "master"
	WorkerPool = "worker"
)

const requiredLabel = "operator.machineconfiguration.openshift.io/required-for-upgrade"

// PoolKind is the MachineConfigPools.
var PoolKind = kind.Declare(kind.Resource{
	GVR:      mcfgv1.GroupVersion.WithResource("machineconfigpools"),
	Kind:     "MachineConfigPool",
	Required: true,
	Fields: kind.Fields{
		"metadata": {"uid": nil, "deletionTimestamp": nil, "labels": kind.FieldSet(requiredLabel)},
		"spec":     kind.FieldSet("nodeSelector", "paused", "maxUnavailable").And(kind.Fields{"configuration": kind.FieldSet("name")}),
		"status":   {"machineCount": nil, "conditions": kind.FieldSet("type", "status", "message", "lastTransitionTime")},
	},
	Dump: kind.DumpHints{ShortName: "mcp", Insights: "machineconfigpools", LastField: []string{"status", "configuration"}},
}, poolOf)

// Pool is what the rules read of a MachineConfigPool.
type Pool struct {
	Name     string
	Selector Selector
	// SelectorError says why the node selector does not parse.
	SelectorError string
	// Required pools must finish before the cluster's update can.
	Required bool
	Paused   bool
	// Deleted is set for a pool whose deletion has begun. The operator no longer updates its nodes.
	Deleted bool
	// EmptySelector is set for a pool with the selector {}. The operator passes it over, so it never says Updated.
	EmptySelector bool
	Updated       bool
	Degraded      bool
	// DegradedBy is the operator's explanation, if it gives one.
	DegradedBy    string
	DegradedSince time.Time

	// These two are set in a Layout. Size counts the pool's nodes, exempt ones too. RollingOut is set if some node is OffTarget.
	Size       int
	RollingOut bool

	// target is the rendered config that its nodes should run.
	target         string
	maxUnavailable intstr.IntOrString
	// machineCount is the operator's own count of the pool's nodes.
	machineCount int
}

func poolOf(pool *mcfgv1.MachineConfigPool) Pool {
	_, labelled := pool.Labels[requiredLabel]
	p := Pool{
		Name:           pool.Name,
		Required:       labelled || pool.Name == MasterPool || pool.Name == "arbiter",
		Paused:         pool.Spec.Paused,
		target:         pool.Spec.Configuration.Name,
		Deleted:        pool.DeletionTimestamp != nil,
		maxUnavailable: *intstr.ValueOrDefault(pool.Spec.MaxUnavailable, intstr.FromInt32(1)),
		machineCount:   int(pool.Status.MachineCount),
	}
	var err error
	if p.Selector, err = NewSelector(pool.Spec.NodeSelector); err != nil {
		p.SelectorError = err.Error()
	}
	p.EmptySelector = err == nil && pool.Spec.NodeSelector != nil && len(p.Selector.requirements) == 0
	for _, c := range pool.Status.Conditions {
		if c.Status != corev1.ConditionTrue {
			continue
		}
		switch c.Type {
		case mcfgv1.MachineConfigPoolUpdated:
			p.Updated = true
		case mcfgv1.MachineConfigPoolDegraded:
			p.Degraded = true
			p.DegradedSince = c.LastTransitionTime.UTC()
			p.DegradedBy = cmp.Or(p.DegradedBy, c.Message)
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
