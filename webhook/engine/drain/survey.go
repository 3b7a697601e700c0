// Package drain finds what would stop the drain of a node: disruption budgets, virtual machines and pods that will not die.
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

// Kinds are what a Survey is built from, beside the nodes.
var Kinds = []*kind.Resource{PDBKind.Resource, PodKind.Resource, VMKind.Resource}

// Analysis is the obstacles of all namespaces. It never changes once it is built.
type Analysis struct {
	// Obstacles are sorted by namespace.
	Obstacles []Obstacle
	// Unjudged are the namespaces that are past a limit, sorted.
	Unjudged       []Unjudged
	CoverageByKind kind.CoverageByKind
	// Expires is when time alone may change the obstacles. It is zero if it will not.
	Expires time.Time

	layout     *nodes.Index
	namespaces map[string]surveyed
}

// Unjudged is a namespace whose budgets were not looked at.
type Unjudged struct {
	Namespace string
	Why       error
}

// surveyed is a namespace, and its obstacles on the nodes of the Survey's layout.
type surveyed struct {
	*namespace
	located []Obstacle
	// searchPastLimit is set if a limit kept the search for other nodes from finishing.
	searchPastLimit error
}

// locate finds the obstacles that stand on a node that a pool drains.
func (n *surveyed) locate(layout *nodes.Index) {
	var pinned []Obstacle
	pinned, n.searchPastLimit = n.nowhereToGo(layout)
	n.located = nil
	for _, o := range slices.Concat(n.obstacles, pinned) {
		if o.locate(layout) {
			n.located = append(n.located, o)
		}
	}
}

// Input is what a Survey is built from.
type Input struct {
	Listings kind.Listings
	Index    *nodes.Index
	// EvictionWebhooks are the names of the admission webhooks that see evictions, unless WebhooksUnread is set.
	EvictionWebhooks []string
	WebhooksUnread   bool
	// FromDump is set if pods can be missing without the reader's knowing.
	FromDump bool
}

// NoDrains returns the survey of a cluster that drains no node. It needs no data, and so has no gap.
func NoDrains() *Analysis {
	gaps := kind.CoverageByKind{}
	for _, resource := range Kinds {
		gaps[resource] = kind.Coverage{}
	}
	return &Analysis{CoverageByKind: gaps}
}

// Next returns the survey of the listings at now. It takes over from s each namespace that has not changed,
// and reports whether the obstacles differ from those of s. The first survey follows from an empty one.
func (s *Analysis) Next(input Input, now time.Time) (next *Analysis, changed bool) {
	listings := input.Listings
	layout := input.Index
	next = &Analysis{CoverageByKind: listings.CoverageByKind(Kinds...), layout: layout, namespaces: map[string]surveyed{}}
	budgets := listings[PDBKind.Resource]
	pods := listings[PodKind.Resource]
	machines := listings[VMKind.Resource]
	podsUnread := next.CoverageByKind[PodKind.Resource].IsIncomplete()
	webhooks := where(productWebhooks(), func(name string) bool { return slices.Contains(input.EvictionWebhooks, name) })
	clock := calendar.Clock{Now: now}

	names := slices.Concat(budgets.Namespaces(), machines.Namespaces())
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		in := contents{
			budgets:          budgets.Part(name),
			pods:             pods.Part(name),
			machines:         machines.Part(name),
			podsUnread:       podsUnread,
			fromDump:         input.FromDump,
			evictionWebhooks: strings.Join(webhooks, " "),
			webhooksUnread:   input.WebhooksUnread,
		}
		before := s.namespaces[name]
		after := before
		if before.namespace == nil || before.contents != in || calendar.HasExpired(before.clock.Expires, now) {
			after.namespace = newNamespace(in, now)
		}
		if after.namespace != before.namespace || layout != s.layout {
			after.locate(layout)
			changed = changed || !reflect.DeepEqual(after.located, before.located)
		}
		next.add(name, after)
		clock.ExpireAt(after.clock.Expires)
	}
	next.Expires = clock.Expires

	if len(budgets.Namespaces()) == 0 {
		next.CoverageByKind[PodKind.Resource] = kind.Coverage{} // With no budget, no pod can be held.
	}
	if _, read := listings[VMKind.Resource]; !read && ShowsVMs(listings) {
		next.CoverageByKind.Add(VMKind.Resource, kind.Missing, "the cluster runs virtual machines, but the files hold no VirtualMachineInstances")
	}
	// The counts differ if a namespace with obstacles has gone.
	return next, changed || len(next.Obstacles) != len(s.Obstacles)
}

func (s *Analysis) add(name string, n surveyed) {
	s.namespaces[name] = n
	s.Obstacles = append(s.Obstacles, n.located...)
	if why := cmp.Or(n.pastLimit, n.searchPastLimit); why != nil {
		s.Unjudged = append(s.Unjudged, Unjudged{Namespace: name, Why: why})
	}
	if n.lacksWebhooksOf != nil {
		why := fmt.Sprintf("an admission webhook may release disruption budget %s, and the webhooks were not read", n.lacksWebhooksOf)
		s.CoverageByKind.Add(PDBKind.Resource, kind.Partial, why)
	}
	if n.lacksPodsOf != nil {
		s.CoverageByKind.Add(PodKind.Resource, kind.Partial, fmt.Sprintf("disruption budget %s counts pods that the files lack", n.lacksPodsOf))
	}
}

// AwaitingRelease returns the pods and virtual machines that a product should free when their node is drained, sorted by namespace.
func (s *Analysis) AwaitingRelease() []Obstacle {
	var awaited []Obstacle
	for _, name := range slices.Sorted(maps.Keys(s.namespaces)) {
		awaited = append(awaited, s.namespaces[name].awaited...)
	}
	return awaited
}

// ShowsVMs reports whether a node, a pod or a budget is one of KubeVirt's.
func ShowsVMs(listings kind.Listings) bool {
	return slices.ContainsFunc(nodes.NodeKind.In(listings), func(n nodes.Node) bool { return n.HasLabel(virtualizationLabel) }) ||
		slices.ContainsFunc(PodKind.In(listings), func(p *Pod) bool { return p.controller().isMachine() }) ||
		slices.ContainsFunc(PDBKind.In(listings), func(b *PDB) bool { return b.product == kubeVirt })
}
