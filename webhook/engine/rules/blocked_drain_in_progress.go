package rules

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// drainsStoppedBy returns the drains in progress that an obstacle is blocking.
// An obstacle that is expected to clear without help gets more time.
func (in Input) drainsStoppedBy(o drain.Obstacle) []drain.NodeDrain {
	var stopped []drain.NodeDrain
	for _, d := range in.Cluster.Rollout.Drains {
		certainty, blocks := o.CertaintyOn(d.Node)
		age := nodes.LongDrain
		if certainty >= drain.MayEnd {
			age = nodes.OverdueDrain
		}
		if blocks && d.Age >= age && len(in.nodesOf(d)) > 0 {
			stopped = append(stopped, d)
		}
	}
	return stopped
}

// nodesOf returns the nodes of some drains, except for those that are exempt.
func (in Input) nodesOf(drains ...drain.NodeDrain) nodes.Set {
	names := make([]string, len(drains))
	for i, d := range drains {
		names[i] = d.Node
	}
	return in.Cluster.Named(names).NotExemptFrom(in.rule)
}

// findStoppedDrains returns a finding if the obstacle is blocking a drain that is in progress.
func findStoppedDrains(in Input, o drain.Obstacle) (Finding, bool) {
	drains := in.drainsStoppedBy(o)
	if len(drains) == 0 {
		return Finding{}, false
	}
	stopped, objects := in.nodesOf(drains...), objectsOf(o)
	return Finding{
		Reason:         obstacleReasons[o.Cause],
		Certain:        true,
		BlocksProgress: true,
		Message:        describeObstacle(o) + describeUnschedulable(o) + " " + describeDrain(stopped, "has stopped") + describeRemainingPods(drains, objects[0]),
		Fix:            slices.Concat(fixUnschedulable(o), fixObstacle(o)),
		Nodes:          stopped,
		Objects:        objects,
		Since:          in.Cluster.StuckSince(stopped),
	}, true
}

// findUnreleased finds the pods and VMs that a product should have released for a drain by now.
// It leaves out objects that already have a finding.
func findUnreleased(in Input, found []Finding) []Finding {
	var findings []Finding
	for _, o := range in.Cluster.Rollout.Unreleased {
		finding, blocks := findStoppedDrains(in, o)
		if blocks && !slices.ContainsFunc(found, finding.hasSameSubjects) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// findTerminatingPods finds the pods that are stuck in Terminating on a node that is being drained or will be drained.
func findTerminatingPods(in Input) []Finding {
	var findings []Finding
	drains := in.Cluster.Rollout.Drains
	for _, pod := range in.Cluster.Rollout.Terminating {
		node := in.drained(in.Cluster.Named([]string{pod.Node}))
		if len(node) == 0 {
			continue
		}
		i := slices.IndexFunc(drains, func(d drain.NodeDrain) bool { return d.Node == pod.Node })
		draining := i >= 0
		message, fix := describeTerminatingPod(pod, node, draining)
		if draining && len(drains[i].Pods) > 1 {
			message += describeRemainingPods(drains[i:i+1], pod.String())
		}
		findings = append(findings, Finding{
			Reason:         PodStuckTerminating,
			Certain:        draining,
			BlocksProgress: draining,
			Message:        message,
			Fix:            fix,
			Nodes:          node,
			Objects:        []string{pod.String()},
			Since:          pod.Due,
		})
	}
	return findings
}

// findUnexplainedDrains finds the overdue drains that no other finding explains. For example, an admission webhook may refuse an eviction.
func findUnexplainedDrains(in Input, found []Finding) []Finding {
	var explained []string
	for _, f := range found {
		if f.BlocksProgress {
			explained = append(explained, f.Nodes.Names(f.Nodes.Count())...)
		}
	}
	var findings []Finding
	for _, d := range in.Cluster.Rollout.Drains {
		node := in.nodesOf(d)
		if d.Age < nodes.OverdueDrain || len(d.Pods) == 0 || len(node) == 0 || slices.Contains(explained, d.Node) {
			continue
		}
		pods := make([]string, len(d.Pods))
		for i, pod := range d.Pods {
			pods[i] = pod.String()
		}
		failed := d.Age == nodes.FailedDrain
		message, fix := describeUnexplainedDrain(d, node, failed)
		findings = append(findings, Finding{
			Reason:         DrainTimedOut,
			Certain:        failed,
			BlocksProgress: failed,
			Message:        message,
			Fix:            fix,
			Nodes:          node,
			Objects:        pods,
			Since:          in.Cluster.StuckSince(node),
		})
	}
	return findings
}
