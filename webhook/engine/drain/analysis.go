// Package drain finds what would block the drain of a node: PodDisruptionBudgets (PDBs), virtual machines (VMs) that
// cannot be migrated, and pods that are stuck in Terminating.
package drain

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// Kinds lists the resources that an Analysis is built from, in addition to the nodes.
var Kinds = []*kind.Resource{PDBKind.Resource, PodKind.Resource, VMKind.Resource, VolumeKind.Resource}

// Analysis holds the obstacles in all namespaces. It is immutable after it has been built.
type Analysis struct {
	// Obstacles are sorted by namespace.
	Obstacles []Obstacle
	// Unjudged lists the namespaces that exceed a limit, sorted by name.
	Unjudged []Unjudged
	// ReplacementNeeds has the PDBs in the namespaces of Input.PodsRefusedIn, sorted by namespace.
	ReplacementNeeds []ReplacementNeed
	// VolumesSkippedIn lists the namespaces in which PersistentVolumes could confine pods, if the check is allowed to go
	// on without PersistentVolumes and has none.
	VolumesSkippedIn []string
	CoverageByKind   kind.CoverageByKind
	// Expires is when the obstacles may change even if no object changes. It is zero if there is no such time.
	Expires time.Time

	inputs inputs
	// namespaces holds the namespaces that have PDBs or VMs, sorted by name.
	namespaces []*analyzedNamespace
	// notable holds those of the namespaces for which isNotable is true, sorted by name.
	notable []*analyzedNamespace
}

// inputs is everything that an Analysis depends on, except for the time.
type inputs struct {
	pdbs, pods, vms, volumes kind.Listing
	podsRefusedIn            Namespaces
	index                    *nodes.Index
	circumstances
}

// Unjudged is a namespace that was not fully checked because it exceeds a limit.
type Unjudged struct {
	Namespace string
	Why       error
}

// analyzedNamespace is a namespace together with those of its obstacles that affect the nodes in the Analysis's index.
type analyzedNamespace struct {
	name string
	*namespace
	located []Obstacle
	// searchLimitErr is set if a limit prevented the search for other nodes from finishing.
	searchLimitErr error
}

func (n *analyzedNamespace) needs() []ReplacementNeed {
	if n.namespace == nil {
		return nil
	}
	return n.replacementNeeds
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
	// PodsRefusedIn holds the namespaces in which an unavailable webhook may refuse new pods. It may be nil.
	PodsRefusedIn Namespaces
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

// Next returns the Analysis of the input at the given time, and reports whether its findings may have changed. It reuses
// the receiver's results for each namespace that has not changed. To build the first Analysis, call Next on an empty
// one.
func (a *Analysis) Next(input Input, now time.Time) (next *Analysis, changed bool) {
	listings := input.Listings
	next = &Analysis{
		CoverageByKind: listings.CoverageByKind(Kinds...),
		inputs:         inputsOf(input),
		namespaces:     slices.Clone(a.namespaces),
		notable:        slices.Clone(a.notable),
	}
	for _, name := range a.outdatedNamespaces(next.inputs, now) {
		var before analyzedNamespace
		if i, found := search(a.namespaces, name); found {
			before = *a.namespaces[i]
		}
		in := next.inputs.contentsOf(name)
		after := before
		after.name = name
		isNeeded := in.pdbs != nil || in.vms != nil
		switch {
		case !isNeeded:
			after.namespace, after.located = nil, nil
		case before.namespace == nil || before.contents != in || calendar.HasExpired(before.clock.Expires, now):
			after.namespace = newNamespace(in, now)
			after.locate(input.Index)
		case input.Index != a.inputs.index:
			after.locate(input.Index)
		default:
			continue
		}
		changed = changed || !reflect.DeepEqual(after.located, before.located) || !reflect.DeepEqual(after.needs(), before.needs())
		next.namespaces = keepIf(isNeeded, next.namespaces, &after)
		next.notable = keepIf(isNeeded && after.isNotable(), next.notable, &after)
	}

	clock := calendar.Clock{Now: now}
	for _, n := range next.notable {
		next.report(n)
		clock.ExpireAt(n.clock.Expires)
	}
	next.Expires = clock.Expires
	if next.inputs.pdbs.NamespaceCount() == 0 {
		next.CoverageByKind[PodKind.Resource] = kind.Coverage{} // Pods are not needed if there are no PDBs.
	}
	next.reportVolumes(listings)
	if _, read := listings[VMKind.Resource]; !read && ShowsVMs(listings) {
		next.CoverageByKind.Add(VMKind.Resource, kind.Missing, "the cluster runs virtual machines, but the files contain no VirtualMachineInstances")
	}
	return next, changed
}

func inputsOf(input Input) inputs {
	webhooks := where(productWebhooks(), func(name string) bool { return slices.Contains(input.EvictionWebhooks, name) })
	return inputs{
		pdbs:          input.Listings[PDBKind.Resource],
		pods:          input.Listings[PodKind.Resource],
		vms:           input.Listings[VMKind.Resource],
		volumes:       input.Listings[VolumeKind.Resource],
		podsRefusedIn: input.PodsRefusedIn,
		index:         input.Index,
		circumstances: circumstances{
			podsUnread:       input.Listings.Coverage(PodKind.Resource).IsIncomplete(),
			fromDump:         input.FromDump,
			evictionWebhooks: strings.Join(webhooks, " "),
			webhooksUnread:   input.WebhooksUnread,
		},
	}
}

func (in inputs) contentsOf(name string) contents {
	return contents{
		pdbs:          in.pdbs.Part(name),
		pods:          in.pods.Part(name),
		vms:           in.vms.Part(name),
		volumes:       in.volumes.Part(name),
		podsRefused:   in.podsRefusedIn != nil && in.podsRefusedIn.Has(name),
		circumstances: in.circumstances,
	}
}

// outdatedNamespaces returns the sorted names of the namespaces whose results may be different with newer inputs.
func (a *Analysis) outdatedNamespaces(in inputs, now time.Time) []string {
	names := slices.Concat(
		in.pdbs.ChangedSince(a.inputs.pdbs), in.pods.ChangedSince(a.inputs.pods),
		in.vms.ChangedSince(a.inputs.vms), in.volumes.ChangedSince(a.inputs.volumes),
	)
	var others []*analyzedNamespace
	switch {
	case in.circumstances != a.inputs.circumstances, !reflect.DeepEqual(in.podsRefusedIn, a.inputs.podsRefusedIn):
		others = a.namespaces
	case in.index != a.inputs.index, calendar.HasExpired(a.Expires, now):
		others = a.notable
	}
	for _, n := range others {
		names = append(names, n.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func search(sorted []*analyzedNamespace, name string) (int, bool) {
	return slices.BinarySearchFunc(sorted, name, func(n *analyzedNamespace, name string) int { return cmp.Compare(n.name, name) })
}

// keepIf puts a namespace into a sorted slice, or removes it from the slice if keep is false.
func keepIf(keep bool, sorted []*analyzedNamespace, n *analyzedNamespace) []*analyzedNamespace {
	switch i, found := search(sorted, n.name); {
	case found && keep:
		sorted[i] = n
	case found:
		return slices.Delete(sorted, i, i+1)
	case keep:
		return slices.Insert(sorted, i, n)
	}
	return sorted
}

// report adds the results of a namespace to the exported fields.
func (a *Analysis) report(n *analyzedNamespace) {
	a.Obstacles = append(a.Obstacles, n.located...)
	a.ReplacementNeeds = append(a.ReplacementNeeds, n.replacementNeeds...)
	if why := cmp.Or(n.limitErr, n.searchLimitErr); why != nil {
		a.Unjudged = append(a.Unjudged, Unjudged{Namespace: n.name, Why: why})
	}
	if n.missingWebhooksFor != nil {
		why := fmt.Sprintf("the admission webhooks were not read, and one of them may release the pods of PodDisruptionBudget %s", n.missingWebhooksFor)
		a.CoverageByKind.Add(PDBKind.Resource, kind.Partial, why)
	}
	if n.missingPodsFor != nil {
		a.CoverageByKind.Add(PodKind.Resource, kind.Partial, fmt.Sprintf("PodDisruptionBudget %s counts pods that are missing from the files", n.missingPodsFor))
	}
}

// reportVolumes reports missing PersistentVolumes, but only if some pod needs them.
func (a *Analysis) reportVolumes(listings kind.Listings) {
	listing, read := listings[VolumeKind.Resource]
	a.CoverageByKind[VolumeKind.Resource] = kind.Coverage{}
	if (read && !listing.IsIncomplete()) || a.inputs.index.Assumed {
		return
	}
	for _, n := range a.notable {
		switch {
		case !n.needsVolumes:
		case read:
			a.CoverageByKind[VolumeKind.Resource] = listing.Coverage
		default:
			a.VolumesSkippedIn = append(a.VolumesSkippedIn, n.name)
		}
	}
}

// awaitingRelease returns the obstacles for pods and VMs that a product is expected to release when their node is
// drained, sorted by namespace.
func (a *Analysis) awaitingRelease() []Obstacle {
	var awaitingRelease []Obstacle
	for _, n := range a.notable {
		awaitingRelease = append(awaitingRelease, n.awaitingRelease...)
	}
	return awaitingRelease
}

// ShowsVMs reports whether any node, pod or PDB indicates that the cluster runs KubeVirt.
func ShowsVMs(listings kind.Listings) bool {
	return slices.ContainsFunc(nodes.NodeKind.In(listings), func(n nodes.Node) bool { return n.HasLabel(virtualizationLabel) }) ||
		slices.ContainsFunc(PodKind.In(listings), func(p *Pod) bool { return p.controller().isVM() }) ||
		slices.ContainsFunc(PDBKind.In(listings), func(pdb *PDB) bool { return pdb.product == kubeVirt })
}
