package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

const (
	// drainPeriod is how long a drain may take before an obstacle on its node is taken to hold it. The operator then slows its retries.
	drainPeriod = 10 * time.Minute
	// releasePeriod is the same for an obstacle that should give way by itself. The operator then reports a failure.
	releasePeriod = time.Hour
)

// findHeldDrains returns the finding of an obstacle that holds some drain under way, if it does.
func findHeldDrains(in Input, o drain.Obstacle) (Finding, bool) {
	var names []string
	for _, work := range in.Cluster.Working {
		doubt, holds := o.CertaintyOn(work.Node)
		period := drainPeriod
		if doubt >= drain.MayEnd {
			period = releasePeriod
		}
		if holds && work.HasDrainedFor(period, in.At) {
			names = append(names, work.Node)
		}
	}
	held := in.Cluster.Named(names).NotExemptFrom(in.rule)
	if len(held) == 0 {
		return Finding{}, false
	}
	objects := objectsOf(o)
	return Finding{
		Certain: true,
		Message: fmt.Sprintf("%s, so %s has stopped at the drain of %s.", describeObstacle(o, objects), eachPoolOf(held), held.Describe("")),
		Fix:     clearObstacle(o),
		Nodes:   held,
		Objects: objects,
		Since:   in.Cluster.StuckSince(held),
	}, true
}

// eachPoolOf names the nodes' pools in words that take a singular verb.
func eachPoolOf(set nodes.Set) string {
	if len(set.ByPool()) > 1 {
		return "each of " + poolsOf(set)
	}
	return poolsOf(set)
}

// findUnreleased finds what a product should have freed, and has not. It leaves out objects that already have a finding.
func findUnreleased(in Input, found []Finding) []Finding {
	isOverdue := func(work nodes.Work) bool { return work.HasDrainedFor(releasePeriod, in.At) }
	if !slices.ContainsFunc(in.Cluster.Working, isOverdue) {
		return nil
	}
	var findings []Finding
	for _, o := range in.Cluster.Drains.AwaitingRelease() {
		finding, holds := findHeldDrains(in, o)
		if holds && !slices.ContainsFunc(found, func(f Finding) bool { return slices.Equal(f.Objects, finding.Objects) }) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// findUndyingPods finds the pods that a drain waits for, or will, although they were deleted long ago.
func findUndyingPods(in Input) []Finding {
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
		cause := "It has no finalizer, so its kubelet cannot stop it, or cannot unmount its volumes."
		instruction := "see what keeps the kubelet from stopping it:"
		if len(pod.Finalizers) > 0 {
			cause = "It is held by " + pick(len(pod.Finalizers), "the finalizer ", "the finalizers ") + strings.Join(pod.Finalizers, ", ") + "."
			instruction = "get the controller that owns the finalizer to finish its work. Removing it by hand can lose data. To see the pod:"
		}
		verb := "will stop"
		if draining {
			verb = "has stopped"
		}
		findings = append(findings, Finding{
			Certain: draining,
			Message: fmt.Sprintf("pod %s was deleted and is still there, so %s %s at the drain of %s. %s", pod.NamespacedName, poolsOf(node), verb, node.Describe(""), cause),
			Fix:     Fix{{Text: instruction, Command: onObject("describe", "pod", pod.Namespace, pod.Name)}},
			Nodes:   node,
			Objects: []string{pod.String()},
			Since:   pod.Due,
		})
	}
	return findings
}
