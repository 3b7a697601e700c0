// Package cluster turns API objects, from watches or from files, into the plain values that rules read.
package cluster

import (
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Objects is what a Snapshot is built from, in any order.
type Objects struct {
	Nodes     []Node
	Pools     []Pool
	Operators []Operator
	Hosted    bool

	// WhyNoNodes and WhyNoPools explain an empty list, where the source knows the cause.
	WhyNoNodes, WhyNoPools string
	// MayBeMasked is set for dumps, whose label values may have been overwritten.
	MayBeMasked bool
}

// Add trims and adds a node, pool, operator or Infrastructure. It ignores other kinds.
func (o *Objects) Add(object runtime.Object) {
	switch object := object.(type) {
	case *corev1.Node:
		o.Nodes = append(o.Nodes, NodeOf(object))
	case *mcfgv1.MachineConfigPool:
		o.Pools = append(o.Pools, PoolOf(object))
	case *configv1.ClusterOperator:
		o.Operators = append(o.Operators, OperatorOf(object))
	case *configv1.Infrastructure:
		o.Hosted = o.Hosted || IsHosted(object)
	}
}

// Operator is a cluster operator and the release that it has finished updating to.
type Operator struct{ Name, Version string }

// OperatorOf trims an operator. Only the two that decide where kubelets and the API server stand are
// read: others can be leftovers that never move again. They trim to the zero Operator.
func OperatorOf(operator *configv1.ClusterOperator) Operator {
	if operator.Name != "kube-apiserver" && operator.Name != "machine-config" {
		return Operator{}
	}
	for _, operand := range operator.Status.Versions {
		if operand.Name == "operator" && operand.Version != "" {
			return Operator{operator.Name, operand.Version}
		}
	}
	return Operator{}
}

// IsHosted reports whether the control plane runs, and is updated, outside the cluster.
func IsHosted(infrastructure *configv1.Infrastructure) bool {
	return infrastructure.Name == "cluster" && infrastructure.Status.ControlPlaneTopology == configv1.ExternalTopologyMode
}
