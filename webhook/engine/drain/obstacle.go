package drain

import (
	"maps"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// Cause is the reason why an eviction would be refused.
type Cause int

// These are the possible causes of an obstacle.
const (
	Overlap              Cause = iota // More than one PDB selects the same pods.
	NoDisruptionsAllowed              // A PDB would allow no disruptions even if all its pods were healthy.
	Uncountable                       // The disruption controller cannot count a PDB's pods.
	AtLimit                           // A PDB allows no disruptions because some of its pods are unhealthy.
	PodsUnread                        // A PDB appears to allow no disruptions, but its pods could not be read.
	NoStandby                         // A database's primary has no standby to switch over to.
	CannotMigrate                     // A VM must be live migrated, but cannot be.
	NoOtherNode                       // No other node can run a VM, or enough of a PDB's pods.
	NotYetReleased                    // A product is expected to release the pod or VM when its node is drained.
)

// Certainty describes how certain it is that the eviction of a pod will stay blocked.
type Certainty int

// The values are ordered from the most certain to the least certain.
const (
	Certain            Certainty = iota // Nothing will release the pod.
	Unproven                            // It is not known whether the cause will last.
	OperatorMayRelease                  // An unknown operator owns the PDB or the pod, and may release the pod.
	OverlapMayEnd                       // An operator may remove one of the overlapping PDBs.
	MayEnd                              // The pod may finish, or the PDB may no longer be needed.
	ShouldBeReleased                    // A known product releases the pod during a drain.
)

// Confinement is a set of reasons why no other node can run a pod.
type Confinement int

// These are the reasons, in the order in which they are tested. Each pod has only the first that applies.
const (
	ByConstraints Confinement = 1 << iota // The pod's node selector, affinity or tolerations rule out the other nodes.
	ByVolumes                             // The remaining nodes cannot use the pod's PersistentVolumes.
	BySize                                // The remaining nodes have too few allocatable resources for the pod's requests.
)

// Obstacle is something that would block the drain of a node.
type Obstacle struct {
	Cause Cause
	// PDBs has more than one entry for an Overlap. It is empty if VM is set.
	PDBs []*PDB
	VM   *VM
	// Confined is set if the cause is NoOtherNode and the obstacle is about pods.
	Confined Confinement
	// Workload describes the pods. For an Overlap, these are the pods that the PDBs have in common. Otherwise, they are
	// all the pods that the PDB selects.
	Workload
	// Certainty and Product describe the pod that is least likely to be released. Product is nil if no product is
	// known.
	Certainty Certainty
	Product   *Product

	// Nodes are the nodes whose drain would be blocked, including nodes in paused pools. It is empty for PodsUnread,
	// because the nodes are not known.
	Nodes nodes.Set
	// CertainNodes is the subset of Nodes on which the obstacle is Certain.
	CertainNodes nodes.Set

	// certaintyByNode holds, for each node, the certainty of the pod that is least likely to be released. Nodes and
	// CertainNodes are calculated from it.
	certaintyByNode map[string]Certainty
}

// addBlockedPod records that the obstacle blocks the eviction of a pod from a node.
func (o *Obstacle) addBlockedPod(node string, certainty Certainty, product *Product) {
	isFirst := o.certaintyByNode == nil
	if isFirst {
		o.certaintyByNode = map[string]Certainty{}
	}
	if isFirst || certainty < o.Certainty {
		o.Certainty = certainty
		o.Product = product
	}
	if before, found := o.certaintyByNode[node]; !found || certainty < before {
		o.certaintyByNode[node] = certainty
	}
}

// CertaintyOn reports whether the obstacle blocks the eviction of a pod from a node, and how certain that is.
func (o *Obstacle) CertaintyOn(node string) (certainty Certainty, blocks bool) {
	certainty, blocks = o.certaintyByNode[node]
	return certainty, blocks
}

// locate sets Nodes and CertainNodes. It reports whether the obstacle may affect a node that an update drains.
func (o *Obstacle) locate(index *nodes.Index) bool {
	names := slices.Sorted(maps.Keys(o.certaintyByNode))
	blocked := where(names, func(name string) bool { return o.certaintyByNode[name] != ShouldBeReleased })
	certainlyBlocked := where(names, func(name string) bool { return o.certaintyByNode[name] == Certain })
	o.Nodes = index.Named(blocked).Where((*nodes.Group).MayBeDrained)
	o.CertainNodes = index.Named(certainlyBlocked).Where(func(g *nodes.Group) bool { return g.Placement == nodes.Pooled })
	return len(o.Nodes) > 0 || o.Cause == PodsUnread
}
