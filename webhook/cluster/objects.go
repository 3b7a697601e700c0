// Package cluster declares the kinds that are read, and turns their objects, from watches
// or from files, into the plain values that rules read.
package cluster

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Extent tells how much of a kind is known.
type Extent int

// The extents. Where a rule needs several kinds, the latest in this list explains its gap.
const (
	Whole   Extent = iota // all objects are known, even if there are none
	Partial               // some are known, and others are known to be missing
	Missing               // the dump lacks the kind, or the user may not read it
	Stale                 // the running guard cannot show that its view of the kind is current
	NoAPI                 // the cluster does not serve the kind
)

// Coverage tells whether all objects of a kind are known, and if not, why.
type Coverage struct {
	Extent Extent
	Why    string
}

// Listing is what was read of one kind.
type Listing struct {
	Coverage
	Items []Item
	// Scopes, if not nil, has the only scopes that have been read so far. Others may be due.
	Scopes map[Selection]bool
}

// Objects is what a Snapshot is built from. A reader calls Set for each kind.
type Objects struct {
	// These four hold what Set or Add was given of their kinds, in any order.
	Nodes     []Node
	Pools     []Pool
	Operators []Operator
	Hosted    bool

	// WhyNoNodes and WhyNoPools explain an empty list of a kind that was not Set.
	WhyNoNodes, WhyNoPools string
	// MayBeMasked is set for dumps, whose label values may have been overwritten.
	MayBeMasked bool
	// MayBePartial is set for dumps, which can lack objects without saying so.
	MayBePartial bool

	listings map[*Resource]Listing
}

// Set records what was read of a kind.
func (o *Objects) Set(kind *Resource, listing Listing) {
	switch kind {
	case NodeKind.Resource:
		o.Nodes = NodeKind.Values(listing.Items)
	case PoolKind.Resource:
		o.Pools = PoolKind.Values(listing.Items)
	case OperatorKind.Resource:
		o.Operators = nil
		for _, operator := range OperatorKind.Values(listing.Items) {
			o.Operators = append(o.Operators, operator.progress)
		}
	case InfrastructureKind.Resource:
		o.Hosted = cmp.Or(InfrastructureKind.Values(listing.Items)...).isHosted()
	}
	if o.listings == nil {
		o.listings = map[*Resource]Listing{}
	}
	o.listings[kind] = listing
}

// Listing returns what was Set for a kind.
func (o *Objects) Listing(kind *Resource) Listing { return o.listings[kind] }

// Add trims and adds a node, pool, operator or Infrastructure. It ignores other kinds, which need Set.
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
