package rules

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// blockedWrites returns the writes that an unavailable webhook refuses, and that the update in progress still needs.
func blockedWrites(in Input, hook cluster.RiskyWebhook) []cluster.Dependent {
	// A Service has no endpoints and no timestamp between the eviction of its only pod and the start of the replacement.
	if hook.OutageUntimed && in.Cluster.Rollout.RecentlyEvicted {
		return nil
	}
	var blocked []cluster.Dependent
	for _, d := range hook.Dependents {
		d.Writes = slices.DeleteFunc(slices.Clone(d.Writes), func(w *cluster.Write) bool { return !in.stillNeeds(w, d) })
		if len(d.Writes) > 0 {
			blocked = append(blocked, d)
		}
	}
	return blocked
}

// stillNeeds reports whether the update in progress is certain to need a write in the namespaces of a Dependent.
func (in Input) stillNeeds(write *cluster.Write, d cluster.Dependent) bool {
	switch d.Scope {
	case cluster.OnNodes:
		return in.nodesLeft().Count() > 0 || in.nodesInPhase(func(nodes.Phase) bool { return true }).Count() > 0
	case cluster.InPlatform:
		return in.IsUnfinished() || (write.StartsPod() && in.drainAwaitsPodIn(d))
	default:
		// A node stays in nodesLeft after its drain, until it has rebooted.
		started := in.nodesInPhase(func(p nodes.Phase) bool { return p != nodes.Starting }).Where(in.isLeft)
		return (d.Certain && in.nodesLeft().Count() > started.Count()) || in.drainHasPod(func(pod drain.RemainingPod) bool {
			return d.Covers(pod.Namespace) && (!pod.Evicted || !write.EvictsPod())
		})
	}
}

// nodesLeft returns the nodes that the update has yet to finish, without those of paused pools.
func (in Input) nodesLeft() nodes.Set { return Awaited(in.Cluster.Nodes).Where(in.isLeft) }

func (in Input) isLeft(g *nodes.Group) bool {
	pool := in.Cluster.Pool(g.Pool)
	return g.Placement == nodes.Pooled && !pool.Paused && in.HasYetToReach(g, pool)
}

// nodesInPhase returns the awaited nodes that are being updated and are in one of some phases.
// Pausing a pool does not stop the update of these nodes.
func (in Input) nodesInPhase(test func(nodes.Phase) bool) nodes.Set {
	var names []string
	for _, work := range in.Cluster.Rollout.Working {
		if test(work.Phase) {
			names = append(names, work.Node)
		}
	}
	return Awaited(in.Cluster.Named(names))
}

// drainHasPod reports whether a drain in progress has yet to remove a pod for which test returns true.
func (in Input) drainHasPod(test func(drain.RemainingPod) bool) bool {
	return slices.ContainsFunc(in.Cluster.Rollout.Drains, func(d drain.NodeDrain) bool {
		return slices.ContainsFunc(d.Pods, test) && len(Awaited(in.Cluster.Named([]string{d.Node}))) > 0
	})
}

// drainAwaitsPodIn reports whether a drain has stopped at a PodDisruptionBudget that lacks pods, in the namespaces of a Dependent.
func (in Input) drainAwaitsPodIn(d cluster.Dependent) bool {
	return slices.ContainsFunc(in.Cluster.Drains.Obstacles, func(o drain.Obstacle) bool {
		return o.Cause == drain.AtLimit && d.Covers(o.PDBs[0].Namespace) && len(in.drainsStoppedBy(o)) > 0
	})
}
