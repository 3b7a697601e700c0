// Package drain finds what would block the drain of a node: PodDisruptionBudgets (PDBs), virtual machines (VMs) that
// cannot be migrated, and pods that are stuck in Terminating.
package drain

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// Kinds lists the resources that an Analysis is built from, in addition to the nodes.
var Kinds = []*kind.Resource{PDBKind.Resource, PodKind.Resource, VMKind.Resource}

// Analysis holds the obstacles in all namespaces. It is immutable after it has been built.
type Analysis struct {
	// Obstacles are sorted by namespace.
	Obstacles []Obstacle
	// Unjudged lists the namespaces that exceed a limit, sorted by name.
	Unjudged       []Unjudged
	CoverageByKind kind.CoverageByKind
	// Expires is when the obstacles may change even if no object changes. It is zero if there is no such time.
	Expires time.Time

	index      *nodes.Index
	namespaces map[string]analyzedNamespace
}

// Unjudged is a namespace that was not fully checked because it exceeds a limit.
type Unjudged struct {
	Namespace string
	Why       error
}

// analyzedNamespace is a namespace together with those of its obstacles that affect the nodes in the Analysis's index.
type analyzedNamespace struct {
	*namespace
	located []Obstacle
	// searchLimitErr is set if a limit prevented the search for other nodes from finishing.
	searchLimitErr error
}

// locate finds the obstacles that affect a node that an update drains.
func (n *analyzedNamespace) locate(index *nodes.Index) {
	var pinned []Obstacle
	pinned, n.searchLimitErr = n.noOtherNodeObstacles(index)
	n.located = nil
	for _, o := range slices.Concat(n.obstacles, pinned) {
		if o.locate(index) {
			n.located = append(n.located, o)
		}
	}
}

// Input is the data that an Analysis is built from.
type Input struct {
	Listings kind.Listings
	Index    *nodes.Index
	// EvictionWebhooks are the names of the admission webhooks that intercept evictions. The list may be incomplete if
	// WebhooksUnread is true.
	EvictionWebhooks []string
	WebhooksUnread   bool
	// FromDump is true if the objects were read from files, which can omit pods without any indication.
	FromDump bool
}

// NoDrains returns the Analysis for a cluster that does not drain its nodes. It needs no data, so it never reports
// missing data.
func NoDrains() *Analysis {
	coverage := kind.CoverageByKind{}
	for _, resource := range Kinds {
		coverage[resource] = kind.Coverage{}
	}
	return &Analysis{CoverageByKind: coverage}
}

// Next returns the Analysis of the input at the given time, and reports whether the obstacles have changed. It reuses
// the receiver's results for each namespace that has not changed. To build the first Analysis, call Next on an empty
// one.
func (a *Analysis) Next(input Input, now time.Time) (next *Analysis, changed bool) {
	listings := input.Listings
	index := input.Index
	next = &Analysis{CoverageByKind: listings.CoverageByKind(Kinds...), index: index, namespaces: map[string]analyzedNamespace{}}
	pdbs := listings[PDBKind.Resource]
	pods := listings[PodKind.Resource]
	vms := listings[VMKind.Resource]
	podsUnread := next.CoverageByKind[PodKind.Resource].IsIncomplete()
	webhooks := where(productWebhooks(), func(name string) bool { return slices.Contains(input.EvictionWebhooks, name) })
	clock := calendar.Clock{Now: now}

	names := slices.Concat(pdbs.Namespaces(), vms.Namespaces())
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		in := contents{
			pdbs:             pdbs.Part(name),
			pods:             pods.Part(name),
			vms:              vms.Part(name),
			podsUnread:       podsUnread,
			fromDump:         input.FromDump,
			evictionWebhooks: strings.Join(webhooks, " "),
			webhooksUnread:   input.WebhooksUnread,
		}
		before := a.namespaces[name]
		after := before
		if before.namespace == nil || before.contents != in || calendar.HasExpired(before.clock.Expires, now) {
			after.namespace = newNamespace(in, now)
		}
		if after.namespace != before.namespace || index != a.index {
			after.locate(index)
			changed = changed || !reflect.DeepEqual(after.located, before.located)
		}
		next.add(name, after)
		clock.ExpireAt(after.clock.Expires)
	}
	next.Expires = clock.Expires

	if len(pdbs.Namespaces()) == 0 {
		next.CoverageByKind[PodKind.Resource] = kind.Coverage{} // Pods are not needed if there are no PDBs.
	}
	if _, read := listings[VMKind.Resource]; !read && ShowsVMs(listings) {
		next.CoverageByKind.Add(VMKind.Resource, kind.Missing, "the cluster runs virtual machines, but the files contain no VirtualMachineInstances")
	}
	// The loop does not visit a namespace that no longer has PDBs or VMs. Comparing the counts detects that case.
	return next, changed || len(next.Obstacles) != len(a.Obstacles)
}

func (a *Analysis) add(name string, n analyzedNamespace) {
	a.namespaces[name] = n
	a.Obstacles = append(a.Obstacles, n.located...)
	if why := cmp.Or(n.limitErr, n.searchLimitErr); why != nil {
		a.Unjudged = append(a.Unjudged, Unjudged{Namespace: name, Why: why})
	}
	if n.missingWebhooksFor != nil {
		why := fmt.Sprintf("the admission webhooks were not read, and one of them may release the pods of PodDisruptionBudget %s", n.missingWebhooksFor)
		a.CoverageByKind.Add(PDBKind.Resource, kind.Partial, why)
	}
	if n.missingPodsFor != nil {
		a.CoverageByKind.Add(PodKind.Resource, kind.Partial, fmt.Sprintf("PodDisruptionBudget %s counts pods that are missing from the files", n.missingPodsFor))
	}
}

// awaitingRelease returns the obstacles for pods and VMs that a product is expected to release when their node is
// drained, sorted by namespace.
func (a *Analysis) awaitingRelease() []Obstacle {
	var awaitingRelease []Obstacle
	for _, name := range slices.Sorted(maps.Keys(a.namespaces)) {
		awaitingRelease = append(awaitingRelease, a.namespaces[name].awaitingRelease...)
	}
	return awaitingRelease
}

// ShowsVMs reports whether any node, pod or PDB indicates that the cluster runs KubeVirt.
func ShowsVMs(listings kind.Listings) bool {
	return slices.ContainsFunc(nodes.NodeKind.In(listings), func(n nodes.Node) bool { return n.HasLabel(virtualizationLabel) }) ||
		slices.ContainsFunc(PodKind.In(listings), func(p *Pod) bool { return p.controller().isVM() }) ||
		slices.ContainsFunc(PDBKind.In(listings), func(pdb *PDB) bool { return pdb.product == kubeVirt })
}
