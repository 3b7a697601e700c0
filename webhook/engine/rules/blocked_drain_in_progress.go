package rules

import (
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

const (
	// drainPeriod is how long a drain may take before an obstacle on its node is considered to block it.
	// After this time, the Machine Config Operator retries less often.
	drainPeriod = 10 * time.Minute
	// releasePeriod replaces drainPeriod for an obstacle that is expected to clear without help.
	// After this time, the Machine Config Operator reports that the drain has failed.
	releasePeriod = time.Hour
)

// findStoppedDrains returns a finding if the obstacle is blocking a drain that is in progress.
func findStoppedDrains(in Input, o drain.Obstacle) (Finding, bool) {
	var names []string
	for _, work := range in.Cluster.Working {
		certainty, blocks := o.CertaintyOn(work.Node)
		period := drainPeriod
		if certainty >= drain.MayEnd {
			period = releasePeriod
		}
		if blocks && work.HasDrainedFor(period, in.At) {
			names = append(names, work.Node)
		}
	}
	stopped := in.Cluster.Named(names).NotExemptFrom(in.rule)
	if len(stopped) == 0 {
		return Finding{}, false
	}
	return Finding{
		Reason:         obstacleReasons[o.Cause],
		Certain:        true,
		BlocksProgress: true,
		Message:        describeObstacle(o) + " " + describeDrain(stopped, "has stopped"),
		Fix:            fixObstacle(o),
		Nodes:          stopped,
		Objects:        objectsOf(o),
		Since:          in.Cluster.StuckSince(stopped),
	}, true
}

// findUnreleased finds the pods and VMs that a product should have released for a drain by now.
// It leaves out objects that already have a finding.
func findUnreleased(in Input, found []Finding) []Finding {
	isOverdue := func(work nodes.Work) bool { return work.HasDrainedFor(releasePeriod, in.At) }
	if !slices.ContainsFunc(in.Cluster.Working, isOverdue) {
		return nil
	}
	var findings []Finding
	for _, o := range in.Cluster.Drains.AwaitingRelease() {
		finding, blocks := findStoppedDrains(in, o)
		if blocks && !slices.ContainsFunc(found, func(f Finding) bool { return slices.Equal(f.Objects, finding.Objects) }) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// findTerminatingPods finds the pods that are stuck in Terminating on a node that is being drained or will be drained.
func findTerminatingPods(in Input) []Finding {
	if !in.Cluster.DrainsNodes() || len(in.drained(in.Cluster.Nodes)) == 0 {
		return nil
	}
	var findings []Finding
	for _, pod := range drain.TerminatingPods(in.Cluster.Listings, in.At) {
		node := in.drained(in.Cluster.Named([]string{pod.Node}))
		if len(node) == 0 {
			continue
		}
		draining := slices.ContainsFunc(in.Cluster.Working, func(w nodes.Work) bool { return w.Node == pod.Node && w.Phase == nodes.Draining })
		message, fix := describeTerminatingPod(pod, node, draining)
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
