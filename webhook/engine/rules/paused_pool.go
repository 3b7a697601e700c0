package rules

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// PausedPool notes a paused pool that the update will pass by. That is the supported way from one
// extended-support release to the next, so it only warns, and says how long it can go on.
var PausedPool = Rule{
	Name:      "paused-pool",
	Exempts:   Nodes | Objects,
	OnlyWarns: true,
	phases:    update.Requested,
	needs:     nodes.Kinds,
	find:      findPausedPools,
}

func findPausedPools(in Input) []Finding {
	paused := slices.DeleteFunc(slices.Clone(in.Cluster.Pools), func(pool nodes.Pool) bool { return !pool.Paused || pool.Required })
	findings := make([]Finding, 0, len(paused))
	byPool := in.nodes.ByPool()
	for _, pool := range paused {
		set := byPool[pool.Name]
		if len(set) == 0 {
			continue
		}
		limit := "With no readable kubelet version, how long it may stay paused is not known."
		when := "when its nodes may reboot"
		if oldest := set.OldestKubelet(); oldest != 0 {
			last := oldest.LastSupportedBy()
			limit = fmt.Sprintf("With kubelet %s it may stay paused through %s.", oldest, last)
			when = "before going past " + last.String() + ", at a time when its nodes may reboot"
		}
		var repair Fix
		if stuck := set.Where(staysStuck); len(stuck) > 0 {
			var states string
			states, repair = describeStuck(stuck)
			limit += " Once unpaused it will stall, because " + states + "."
		}
		if waiting := obstaclesIn(in, pool.Name); len(waiting) > 0 {
			limit += " Once it is unpaused, " + describeWaiting(waiting)
			repair = append(repair, clearObstacle(waiting[0])...)
		}
		unpausing := "unpause the pool "
		if len(repair) > 0 {
			unpausing = "Then " + unpausing
		}
		findings = append(findings, Finding{
			Message: fmt.Sprintf("pool %s is paused, so %s will not be updated to %s. %s", pool.Name, set.Describe(""), in.Target, limit),
			Fix:     append(repair, unpause(unpausing+when, pool.Name)),
			Nodes:   set,
			Objects: []string{pool.Name},
		})
	}
	return findings
}

// obstaclesIn returns what blocked-drain would find in a pool, were it not paused. Those that are certain come first.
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

// describeWaiting tells of the first obstacle in full, and names the others.
func describeWaiting(obstacles []drain.Obstacle) string {
	first := obstacles[0]
	verb := "may"
	if len(first.CertainNodes) > 0 {
		verb = "will"
	}
	words := "a drain " + verb + " stop, because " + describeObstacle(first, objectsOf(first)) + "."
	var others []string
	for _, o := range obstacles[1:] {
		others = append(others, objectsOf(o)...)
	}
	if len(others) > 0 {
		words += " Also in the way: " + text.List(others, len(others)) + "."
	}
	return words
}
