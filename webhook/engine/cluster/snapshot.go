// Package cluster turns listings, from watches or from files, into the snapshot that rules read.
package cluster

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// Objects is what a Snapshot is built from.
type Objects struct {
	kind.Listings
	// FromDump is set for files, which can lack objects without saying so, and whose label values may be masked.
	FromDump bool
	// OfOneNamespace is set if only one namespace's drains are asked about. That takes no knowledge of the nodes and pools.
	OfOneNamespace bool
}

// Exemption hides the selected nodes, or the matching objects, from some rules.
type Exemption struct {
	nodes.Exemption
	// Objects are patterns for path.Match.
	Objects []string
	// Expires is zero for an exemption that does not.
	Expires time.Time
}

// Snapshot is the cluster as the rules see it. All work that grows with the number of objects
// is done in building it. It is never changed afterwards, so any number of requests may share it.
type Snapshot struct {
	Objects
	*nodes.Index
	Drains    *drain.Analysis
	Webhooks  *Webhooks
	Operators *Operators
	// Hosted is set if the control plane runs, and is updated, outside the cluster.
	Hosted bool

	// exemptions are those that have not expired, and exemptionsExpire is when the first of them will.
	exemptions       []Exemption
	exemptionsExpire time.Time
	// drainsNodes is set unless the cluster updates its nodes without draining them.
	drainsNodes bool
	anonymous   bool
	memo        *memo
}

// NewSnapshot builds the snapshot of the objects as they stand at now.
func NewSnapshot(objects Objects, exemptions []Exemption, now time.Time) *Snapshot {
	clock := calendar.Clock{Now: now}
	empty := &Snapshot{Drains: &drain.Analysis{}}
	for _, exemption := range exemptions {
		if exemption.Expires.IsZero() || !clock.HasPassed(exemption.Expires) {
			empty.exemptions = append(empty.exemptions, exemption)
		}
	}
	empty.exemptionsExpire = clock.Expires
	return empty.Next(objects, now)
}

// Next returns the snapshot of later objects, under the same exemptions.
// It builds only the parts whose listings have changed or whose time is up, and takes the others over.
func (s *Snapshot) Next(objects Objects, now time.Time) *Snapshot {
	if calendar.HasExpired(s.exemptionsExpire, now) {
		return NewSnapshot(objects, s.exemptions, now)
	}
	next := *s
	next.Objects = objects
	next.Hosted = next.Infrastructure().Topology == configv1.ExternalTopologyMode

	layout := s.Index
	if layout == nil || !objects.SameAs(s.Listings, nodes.Kinds...) || calendar.HasExpired(layout.Expires, now) {
		next.Index = nodes.NewIndex(objects.Listings, s.nodeExemptions(), objects.FromDump, now)
		if objects.OfOneNamespace && next.IsIncomplete() {
			next.Index = nodes.Assume()
		}
	}
	if s.Operators == nil || !objects.SameAs(s.Listings, OperatorKind.Resource) || calendar.HasExpired(s.Operators.expires, now) {
		next.Operators = newOperators(objects.Listings, now)
	}
	next.drainsNodes = !next.hasSingleControlPlaneNode() // Such a cluster drains no node, not even an added worker.
	sameWebhooks := next.Operators == s.Operators && next.drainsNodes == s.drainsNodes && objects.SameAs(s.Listings, WebhookKinds...)
	if !sameWebhooks || calendar.HasExpired(s.Webhooks.expires, now) {
		next.Webhooks = newWebhooks(objects, next.Operators, next.drainsNodes, now)
	}
	var obstaclesChanged bool
	if next.drainsNodes {
		next.Drains, obstaclesChanged = s.Drains.Next(next.drainInput(), now)
	} else {
		next.Drains = drain.NoDrains()
		obstaclesChanged = len(s.Drains.Obstacles) > 0
	}
	if obstaclesChanged || next.Index != s.Index {
		next.memo = newMemo()
	}
	return &next
}

func (s *Snapshot) drainInput() drain.Input {
	return drain.Input{
		Listings:         s.Listings,
		Index:            s.Index,
		EvictionWebhooks: s.Webhooks.onEvictions,
		WebhooksUnread:   s.Coverage(ValidatingWebhookKind.Resource).IsIncomplete(),
		FromDump:         s.FromDump,
	}
}

func (s *Snapshot) nodeExemptions() []nodes.Exemption {
	exemptions := make([]nodes.Exemption, len(s.exemptions))
	for i, exemption := range s.exemptions {
		exemptions[i] = exemption.Exemption
	}
	return exemptions
}

// Outdated reports whether time alone has changed what the snapshot would say, as by ending an exemption.
func (s *Snapshot) Outdated(now time.Time) bool {
	layout := s.Index
	ends := []time.Time{s.exemptionsExpire, layout.Expires, s.Drains.Expires, s.Operators.expires, s.Webhooks.expires}
	return slices.ContainsFunc(ends, func(end time.Time) bool { return calendar.HasExpired(end, now) })
}

// Coverage tells how much of some kinds is known: that of whichever is least known.
func (s *Snapshot) Coverage(resources ...*kind.Resource) kind.Coverage {
	var worst kind.Coverage
	for _, resource := range resources {
		worst = worst.Worse(s.coverageOf(resource))
	}
	return worst
}

// coverageOf asks the part that was built from the kind, since it may know more than the reader did.
func (s *Snapshot) coverageOf(resource *kind.Resource) kind.Coverage {
	layout := s.Index
	for _, gaps := range []kind.CoverageByKind{layout.CoverageByKind, s.Drains.CoverageByKind, s.Webhooks.gaps} {
		if coverage, found := gaps[resource]; found {
			return coverage
		}
	}
	return s.Listings.Coverage(resource)
}

// Exempts reports whether an object, given as NAMESPACE/NAME or NAME, is exempt from a rule.
func (s *Snapshot) Exempts(rule, object string) bool {
	return s.hasPattern(rule, func(pattern string) bool { return matches(pattern, object) })
}

// ExemptsNamespace reports whether every object that a namespace could hold is exempt from a rule.
func (s *Snapshot) ExemptsNamespace(rule, namespace string) bool {
	return s.hasPattern(rule, func(pattern string) bool {
		namespaces, coversAll := strings.CutSuffix(pattern, "/*")
		return coversAll && matches(namespaces, namespace)
	})
}

func (s *Snapshot) hasPattern(rule string, test func(pattern string) bool) bool {
	return slices.ContainsFunc(s.exemptions, func(e Exemption) bool {
		return slices.Contains(e.Rules, rule) && slices.ContainsFunc(e.Objects, test)
	})
}

// matches takes a bad pattern to match nothing.
func matches(pattern, name string) bool {
	matched, err := path.Match(pattern, name)
	return err == nil && matched
}

// DrainsNodes reports whether the cluster drains a node before it updates it.
func (s *Snapshot) DrainsNodes() bool { return s.drainsNodes }

// Infrastructure returns the cluster's, or the zero value if it was not read.
func (s *Snapshot) Infrastructure() Infrastructure {
	return cmp.Or(InfrastructureKind.In(s.Listings)...)
}

// hasSingleControlPlaneNode counts the nodes if the Infrastructure was not read.
func (s *Snapshot) hasSingleControlPlaneNode() bool {
	if topology := s.Infrastructure().Topology; topology != "" {
		return topology == configv1.SingleReplicaTopologyMode
	}
	return s.Pool(nodes.MasterPool).Size == 1
}

// WithUnpaused returns the cluster as those pools will meet it when they alone are unpaused. It has no other nodes.
func (s *Snapshot) WithUnpaused(pools []string) *Snapshot {
	return s.withLayout(s.Index.WithUnpaused(pools))
}

// Anonymous returns a copy that leads to the same verdicts, but whose findings say only what anyone may know.
func (s *Snapshot) Anonymous() *Snapshot {
	anonymous := s.withLayout(s.Index.Anonymous())
	anonymous.anonymous = true
	return anonymous
}

// IsAnonymous reports whether the snapshot came from Anonymous.
func (s *Snapshot) IsAnonymous() bool { return s.anonymous }

func (s *Snapshot) withLayout(layout *nodes.Index) *Snapshot {
	changed := *s
	changed.Index = layout
	changed.memo = newMemo()
	return &changed
}
