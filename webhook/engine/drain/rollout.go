package drain

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// Rollout describes the drains that are in progress. It is immutable after it has been built. The zero value describes
// a cluster that is not updating.
type Rollout struct {
	// Working lists the nodes that are being updated. Unlike an Index, a Rollout keeps them for an unverified caller,
	// who must get the same verdict.
	Working []nodes.Work
	// Drains are sorted by node.
	Drains []NodeDrain
	// Terminating lists the pods on any node that are stuck in Terminating, sorted by namespace and name.
	Terminating []TerminatingPod
	// Unreleased lists the pods and VMs that a product has not released, although their node's drain is overdue.
	Unreleased []Obstacle
	// RecentlyEvicted is true if a drain started so recently that the pods it evicted may still be starting elsewhere.
	RecentlyEvicted bool
	// Expires is when the Rollout changes even if no object changes. It is zero if there is no such time.
	Expires time.Time

	pods podScan
}

// NodeDrain is the drain of one node.
type NodeDrain struct {
	Node string
	Age  nodes.DrainAge
	// Pods are the pods that the drain has yet to remove, sorted by namespace and name.
	Pods []RemainingPod
}

// RemainingPod is a pod that a drain has yet to remove.
type RemainingPod struct {
	types.NamespacedName
	// Evicted is true if the pod is already being deleted.
	Evicted bool
}

// Next returns the Rollout of the input at the given time. It visits the pods of a namespace only if they have changed,
// or if the set of draining nodes has changed.
func (r *Rollout) Next(input Input, analysis *Analysis, now time.Time) *Rollout {
	next := &Rollout{Working: input.Index.Working}
	clock := &calendar.Clock{Now: now}
	var draining []string
	for _, work := range input.Index.Working {
		next.RecentlyEvicted = next.RecentlyEvicted || work.IsRecent(clock)
		if work.Phase == nodes.Draining {
			draining = append(draining, work.Node)
			next.Drains = append(next.Drains, NodeDrain{Node: work.Node, Age: work.DrainAge(clock)})
		}
	}

	next.pods = r.pods.next(input.Listings[PodKind.Resource], draining)
	for i, d := range next.Drains {
		next.Drains[i].Pods = next.pods.remainingOn[d.Node]
	}
	next.Terminating = where(next.pods.deleted, func(pod TerminatingPod) bool { return clock.HasLasted(pod.Due, terminationTimeout) })

	if overdue := where(next.Drains, func(d NodeDrain) bool { return d.Age >= nodes.OverdueDrain }); len(overdue) > 0 {
		next.Unreleased = where(analysis.awaitingRelease(), func(o Obstacle) bool {
			return slices.ContainsFunc(overdue, func(d NodeDrain) bool {
				_, blocks := o.CertaintyOn(d.Node)
				return blocks
			})
		})
	}
	next.Expires = clock.Expires
	return next
}

// IsSameAs reports whether two Rollouts describe the same state.
func (r *Rollout) IsSameAs(other *Rollout) bool {
	return r.RecentlyEvicted == other.RecentlyEvicted && slices.Equal(r.Working, other.Working) && reflect.DeepEqual(r.Drains, other.Drains) &&
		reflect.DeepEqual(r.Terminating, other.Terminating) && reflect.DeepEqual(r.Unreleased, other.Unreleased)
}

// podScan holds the few pods that matter to a Rollout. None of its contents depends on the time.
type podScan struct {
	listing kind.Listing
	// draining holds the sorted names of the nodes that are being drained.
	draining []string
	// byNamespace has no entry for a namespace that has no pod of interest.
	byNamespace map[string][]namedPod

	remainingOn map[string][]RemainingPod
	deleted     []TerminatingPod
}

type namedPod struct {
	name types.NamespacedName
	*Pod
}

// next returns the scan of a newer listing, and reuses the result for each namespace that has not changed.
func (s podScan) next(listing kind.Listing, draining []string) podScan {
	if !slices.Equal(draining, s.draining) {
		s = podScan{}
	}
	if listing == s.listing {
		return s
	}
	next := podScan{listing: listing, draining: draining, byNamespace: map[string][]namedPod{}, remainingOn: map[string][]RemainingPod{}}
	maps.Copy(next.byNamespace, s.byNamespace)
	for _, namespace := range listing.ChangedSince(s.listing) {
		delete(next.byNamespace, namespace)
		if pods := next.podsOfInterest(listing.Part(namespace)); len(pods) > 0 {
			next.byNamespace[namespace] = pods
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(next.byNamespace)) {
		for _, pod := range next.byNamespace[namespace] {
			node := pod.node.Value()
			if next.isDraining(node) {
				next.remainingOn[node] = append(next.remainingOn[node], RemainingPod{NamespacedName: pod.name, Evicted: pod.deletion != nil})
			}
			if pod.deletion != nil {
				next.deleted = append(next.deleted, TerminatingPod{NamespacedName: pod.name, Deletion: pod.deletion, Node: node})
			}
		}
	}
	return next
}

// podsOfInterest returns the pods that a drain waits for, if they are being deleted or are on a draining node.
func (s podScan) podsOfInterest(part *kind.Part) []namedPod {
	var pods []namedPod
	for name, pod := range PodKind.EachInPart(part) {
		if (pod.deletion != nil || s.isDraining(pod.node.Value())) && !pod.template.Value().skippedByDrain {
			pods = append(pods, namedPod{name: name, Pod: pod})
		}
	}
	return pods
}

func (s podScan) isDraining(node string) bool {
	_, found := slices.BinarySearch(s.draining, node)
	return found
}
