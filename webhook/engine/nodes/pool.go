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

// The MCO treats these two pools specially. Every other pool is a custom pool.
const (
	MasterPool = "master"
	WorkerPool = "worker"
)

const requiredLabel = "operator.machineconfiguration.openshift.io/required-for-upgrade"

// PoolKind declares the MachineConfigPool resource.
var PoolKind = kind.Declare(kind.Resource{
	GVR:      mcfgv1.GroupVersion.WithResource("machineconfigpools"),
	Kind:     "MachineConfigPool",
	Required: true,
	Fields: kind.Fields{
		"metadata": {"uid": nil, "deletionTimestamp": nil, "labels": nil},
		"spec":     kind.FieldSet("nodeSelector", "paused", "maxUnavailable").And(kind.Fields{"configuration": kind.FieldSet("name")}),
		"status":   {"machineCount": nil, "degradedMachineCount": nil, "conditions": kind.FieldSet("type", "status", "message", "lastTransitionTime")},
	},
	Dump: kind.DumpHints{ShortName: "mcp", Insights: "machineconfigpools", LastField: []string{"status", "configuration"}},
}, poolOf)

// Pool holds the parts of a MachineConfigPool that the rules read.
type Pool struct {
	Name     string
	Selector Selector
	// SelectorError explains why the node selector is invalid. It is empty if the selector is valid.
	SelectorError string
	// Required is true if the cluster update cannot complete until this pool has updated.
	Required bool
	Paused   bool
	// Deleted is true if the pool is being deleted. The MCO no longer updates its nodes.
	Deleted bool
	// EmptySelector is true if the node selector is {}. The MCO skips such a pool, so it never reports Updated.
	EmptySelector bool
	Updated       bool
	// UpdatedChanged is when the condition Updated last changed. It is zero if the time is unknown.
	UpdatedChanged time.Time
	Degraded       bool
	// DegradedBy is the MCO's explanation of why the pool is degraded, if it gives one.
	DegradedBy    string
	DegradedSince time.Time

	// The other exported fields are set only for a pool in an Index.

	// Size is the number of nodes in the pool, including exempt nodes.
	Size int
	// RollingOut is true if any node is OffTarget. HasNodeOnTarget is true if any node runs the pool's config.
	RollingOut      bool
	HasNodeOnTarget bool
	// Recovering is true if the pool is Degraded only for failures that are over.
	Recovering bool
	// StaysDegraded is true if the pool has been Degraded for ten minutes, and is not Recovering.
	StaysDegraded bool
	// PausedBy names the operator that has paused the pool, if any. PauseOverdue is true if that pause is known to be an hour old.
	PausedBy     string
	PauseOverdue bool
	// Configs select the pool, or may select it, and have not been processed successfully.
	Configs []Config
	// FailedBuild is nil unless the OS image for the pool's config has failed to build.
	FailedBuild *Build

	labels map[string]string
	// target is the name of the rendered config that the pool's nodes should run.
	target         string
	maxUnavailable intstr.IntOrString
	// machineCount is the number of nodes that the MCO reports in the pool's status.
	machineCount int
	// degradedCount is the number of those nodes that the MCO reports as Degraded.
	degradedCount int
	// degradedItself is true if the pool is Degraded for a cause other than its nodes.
	degradedItself bool
}

func poolOf(pool *mcfgv1.MachineConfigPool) Pool {
	_, labelled := pool.Labels[requiredLabel]
	p := Pool{
		Name:           pool.Name,
		Required:       labelled || isControlPlanePool(pool.Name),
		Paused:         pool.Spec.Paused,
		target:         pool.Spec.Configuration.Name,
		Deleted:        pool.DeletionTimestamp != nil,
		maxUnavailable: *intstr.ValueOrDefault(pool.Spec.MaxUnavailable, intstr.FromInt32(1)),
		labels:         interned(pool.Labels),
		degradedCount:  int(pool.Status.DegradedMachineCount),
		machineCount:   int(pool.Status.MachineCount),
	}
	var err error
	if p.Selector, err = NewSelector(pool.Spec.NodeSelector); err != nil {
		p.SelectorError = err.Error()
	}
	p.EmptySelector = err == nil && pool.Spec.NodeSelector != nil && len(p.Selector.requirements) == 0
	for _, c := range pool.Status.Conditions {
		if c.Type == mcfgv1.MachineConfigPoolUpdated {
			p.UpdatedChanged = c.LastTransitionTime.UTC()
		}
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
			p.degradedItself = p.degradedItself || c.Type != mcfgv1.MachineConfigPoolNodeDegraded
		default:
		}
	}
	return p
}

// MaxUnavailable returns how many of the pool's nodes may be unavailable at the same time. It returns an error if the
// setting is invalid, which prevents the MCO from updating any node.
func (p Pool) MaxUnavailable() (int, error) {
	n, err := intstr.GetScaledValueFromIntOrPercent(&p.maxUnavailable, p.Size, false)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("maxUnavailable %q is neither a count nor a percentage", p.maxUnavailable.String())
	}
	return max(n, 1), nil
}

// IsControlPlane reports whether the pool is one that every update requires, with or without a label.
func (p Pool) IsControlPlane() bool { return isControlPlanePool(p.Name) }

func isControlPlanePool(name string) bool { return name == MasterPool || name == "arbiter" }
