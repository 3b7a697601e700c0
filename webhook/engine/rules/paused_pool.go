package rules

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// PausedPool is the rule paused-pool. It finds a paused MachineConfigPool whose nodes the update will skip.
// Pausing is the supported way to do a Control Plane Only (EUS-to-EUS) update, so the rule only warns.
// The finding says how long the pool can stay paused, and what will stop the pool after it is unpaused.
// A paused pool that the update requires is a finding of stalled-pool instead.
//
// Fields read:
//   - MachineConfigPool: spec.paused, spec.nodeSelector and the label required-for-upgrade
//   - Node: status.nodeInfo.kubeletVersion, and the fields that stalled-pool reads
//   - The objects that blocked-drain reads, if they are available
var PausedPool = Rule{
	Name:      "paused-pool",
	Exempts:   Nodes | Objects,
	OnlyWarns: true,
	phases:    update.Requested,
	needs:     nodes.Kinds,
	find:      findPausedPools,
}

// PoolPaused is the reason of paused-pool.
const PoolPaused Reason = "PoolPaused"

func findPausedPools(in Input) []Finding {
	var findings []Finding
	byPool := in.nodes.ByPool()
	for _, pool := range in.Cluster.Pools {
		if set := byPool[pool.Name]; pool.Paused && !pool.Required && len(set) > 0 {
			message, fix := describePausedPool(in, pool, set)
			findings = append(findings, Finding{Reason: PoolPaused, Nodes: set, Objects: []string{pool.Name}, Message: message, Fix: fix})
		}
	}
	return findings
}

// obstaclesIn returns what blocked-drain would find in a pool if the pool were not paused. The certain obstacles come first.
func obstaclesIn(in Input, pool string) []drain.Obstacle {
	in.rule = BlockedDrain.Name
	if slices.Contains(in.Disabled, in.rule) {
		return nil
	}
	var certain, others []drain.Obstacle
	for _, o := range in.Cluster.Drains.Obstacles {
		o.Nodes = o.Nodes.InPool(pool).NotExemptFrom(in.rule)
		o.CertainNodes = o.CertainNodes.InPool(pool).NotExemptFrom(in.rule)
		switch {
		case len(o.Nodes) == 0 || in.exemptsAll(objectsOf(o)):
		case len(o.CertainNodes) > 0:
			certain = append(certain, o)
		default:
			others = append(others, o)
		}
	}
	return append(certain, others...)
}

func describePausedPool(in Input, pool nodes.Pool, set nodes.Set) (string, Fix) {
	if pool.PausedBy != "" {
		return fmt.Sprintf("The %s has paused MachineConfigPool %s. The update to %s will not reach %s until the operator unpauses the pool.",
			pool.PausedBy, pool.Name, in.Target, set.Describe("")), Fix{leavePause(pool)}
	}
	limit := "No kubelet version can be read, so it is not known how long the pool can stay paused."
	deadline := "at a suitable time"
	if oldest := set.OldestKubelet(); oldest != 0 {
		last := oldest.LastSupportedBy()
		limit = fmt.Sprintf("With kubelet %s, the pool can stay paused up to and including OpenShift %s.", oldest, last)
		deadline = "before you update past " + last.String()
		if last.Before(in.Target.Minor()) {
			limit = fmt.Sprintf("The pool cannot stay paused, because the last version that supports its kubelet %s is OpenShift %s.", oldest, last)
			deadline = "before this update"
		}
	}
	message := fmt.Sprintf("MachineConfigPool %s is paused, so %s will not be updated to %s. %s", pool.Name, set.Describe(""), in.Target, limit)

	var fix Fix
	if stuck := set.Where(staysStuck); len(stuck) > 0 {
		var states string
		states, fix = describeStuck(stuck)
		message += " After you unpause the pool, it will not finish updating, because " + states + "."
	}
	if obstacles := obstaclesIn(in, pool.Name); len(obstacles) > 0 {
		message += " " + describeLaterObstacles(obstacles)
		fix = slices.Concat(fix, Fix{{Text: "Before you unpause the pool, fix the problem that would stop the drain."}}, fixObstacle(obstacles[0]))
	}
	verb := "Unpause"
	if len(fix) > 0 {
		verb = "Then unpause"
	}
	return message, append(fix, unpause(verb+" the pool "+deadline+". Its nodes will reboot", pool.Name))
}

// describeLaterObstacles describes the first obstacle in full, and only names the others.
func describeLaterObstacles(obstacles []drain.Obstacle) string {
	first := obstacles[0]
	verb := "may"
	if len(first.CertainNodes) > 0 {
		verb = "will"
	}
	message := describeObstacle(first) + " That " + verb + " stop the drain of a node after you unpause the pool."
	var others []string
	for _, o := range obstacles[1:] {
		others = append(others, objectsOf(o)...)
	}
	if len(others) > 0 {
		message += " These PodDisruptionBudgets or virtual machines may also block drains: " + text.List(others, len(others)) + "."
	}
	return message
}
