// Package cluster builds the Snapshot that the rules read. Its input is listings of objects, which can come from
// watches, from a single read of a live cluster, or from files.
package cluster

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// Objects is the input from which a Snapshot is built.
type Objects struct {
	kind.Listings
	// FromDump is true if the objects were read from files, which can omit objects without any indication and can have
	// masked label values.
	FromDump bool
	// OfOneNamespace is true if the only question is whether one namespace would block a drain. That question can be
	// answered without reading nodes and pools.
	OfOneNamespace bool
	// Alerts is nil unless a command has tried to read the alerts. The server never reads them.
	Alerts *Alerts
}

// Exemption makes some rules ignore the selected nodes or the matching objects.
type Exemption struct {
	nodes.Exemption
	// Objects are patterns for path.Match.
	Objects []string
	// Expires is zero if the exemption never expires.
	Expires time.Time
}

// Snapshot is the state of the cluster that the rules read. All work that grows with the number of objects is done
// while the Snapshot is built. It is immutable after that, so concurrent requests can share it.
type Snapshot struct {
	Objects
	*nodes.Index
	Drains    *drain.Analysis
	Rollout   *drain.Rollout
	Webhooks  *Webhooks
	Operators *Operators
	// Hosted is true if the control plane runs outside the cluster and is updated from there.
	Hosted bool

	// exemptions holds the exemptions that have not expired. exemptionsExpire is when the first of them expires.
	exemptions       []Exemption
	exemptionsExpire time.Time
	// drainsNodes is false if the cluster updates its nodes without draining them.
	drainsNodes bool
	rollingOut  bool
	anonymous   bool
	cache       *resultCache
}

// noRollout is shared by all snapshots of clusters that are not updating.
var noRollout = &drain.Rollout{}

// NewSnapshot builds a Snapshot of the objects at the given time.
func NewSnapshot(objects Objects, exemptions []Exemption, now time.Time) *Snapshot {
	clock := calendar.Clock{Now: now}
	empty := &Snapshot{Drains: &drain.Analysis{}, Rollout: noRollout}
	for _, exemption := range exemptions {
		if exemption.Expires.IsZero() || !clock.HasPassed(exemption.Expires) {
			empty.exemptions = append(empty.exemptions, exemption)
		}
	}
	empty.exemptionsExpire = clock.Expires
	return empty.Next(objects, now)
}

// Next returns a Snapshot of newer objects, with the same exemptions. It rebuilds only the parts whose listings have
// changed or whose results have expired, and reuses the other parts.
func (s *Snapshot) Next(objects Objects, now time.Time) *Snapshot {
	if calendar.HasExpired(s.exemptionsExpire, now) {
		return NewSnapshot(objects, s.exemptions, now)
	}
	next := *s
	next.Objects = objects
	next.Hosted = next.Infrastructure().Topology == configv1.ExternalTopologyMode

	index := s.Index
	sameNodes := objects.SameAs(s.Listings, nodes.Kinds...) && objects.SameAs(s.Listings, nodes.ConfigKinds...)
	if index == nil || !sameNodes || calendar.HasExpired(index.Expires, now) {
		next.Index = nodes.NewIndex(objects.Listings, s.nodeExemptions(), objects.FromDump, now)
		if objects.OfOneNamespace && next.IsIncomplete() {
			next.Index = nodes.Assume()
		}
	}
	if s.Operators == nil || !objects.SameAs(s.Listings, OperatorKind.Resource) || calendar.HasExpired(s.Operators.expires, now) {
		next.Operators = newOperators(objects.Listings, now)
	}
	next.drainsNodes = !next.hasSingleControlPlaneNode() // Single-node OpenShift does not drain any node, including added workers.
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
	next.rollingOut = len(next.Working) > 0 || slices.ContainsFunc(next.Pools, func(pool nodes.Pool) bool { return pool.RollingOut })
	next.Rollout = next.nextRollout(now)
	if obstaclesChanged || !next.hasSameParts(s) {
		next.cache = newResultCache()
	}
	return &next
}

// nextRollout returns the Rollout that follows the one that the snapshot has inherited.
func (s *Snapshot) nextRollout(now time.Time) *drain.Rollout {
	switch {
	case !s.rollingOut && !s.Operators.awaitMachineConfig():
		return noRollout
	case !s.drainsNodes:
		return &drain.Rollout{Working: s.Working}
	default:
		return s.Rollout.Next(s.drainInput(), s.Drains, now)
	}
}

// hasSameParts reports whether two snapshots agree on everything that a cached result may depend on, except for the
// obstacles.
func (s *Snapshot) hasSameParts(other *Snapshot) bool {
	return s.Index == other.Index && s.Operators == other.Operators &&
		(s.Rollout == other.Rollout || s.Rollout.IsSameAs(other.Rollout)) &&
		(s.Webhooks == other.Webhooks ||
			(reflect.DeepEqual(s.Webhooks.Risky, other.Webhooks.Risky) && reflect.DeepEqual(s.Webhooks.OnTenantPods, other.Webhooks.OnTenantPods)))
}

// IsRollingOut reports whether any node is being updated, or has yet to apply the config of its pool.
func (s *Snapshot) IsRollingOut() bool { return s.rollingOut }

func (s *Snapshot) drainInput() drain.Input {
	return drain.Input{
		Listings:         s.Listings,
		Index:            s.Index,
		EvictionWebhooks: s.Webhooks.onEvictions,
		WebhooksUnread:   s.Coverage(ValidatingWebhookKind.Resource).IsIncomplete(),
		PodsRefusedIn:    s.Webhooks.podsRefusedIn(),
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

// Outdated reports whether the snapshot must be rebuilt because time has passed, for example because an exemption has
// expired.
func (s *Snapshot) Outdated(now time.Time) bool {
	index := s.Index
	ends := []time.Time{s.exemptionsExpire, index.Expires, s.Drains.Expires, s.Rollout.Expires, s.Operators.expires, s.Webhooks.expires}
	return slices.ContainsFunc(ends, func(end time.Time) bool { return calendar.HasExpired(end, now) })
}

// Coverage returns the worst coverage among the given kinds.
func (s *Snapshot) Coverage(resources ...*kind.Resource) kind.Coverage {
	var worst kind.Coverage
	for _, resource := range resources {
		worst = worst.Worse(s.coverageOf(resource))
	}
	return worst
}

// coverageOf returns the coverage of one kind. It prefers the answer of the part that was built from that kind, because
// that part may have detected something that the reader could not.
func (s *Snapshot) coverageOf(resource *kind.Resource) kind.Coverage {
	index := s.Index
	for _, byKind := range []kind.CoverageByKind{index.CoverageByKind, s.Drains.CoverageByKind, s.Webhooks.coverage} {
		if coverage, found := byKind[resource]; found {
			return coverage
		}
	}
	return s.Listings.Coverage(resource)
}

// Exempts reports whether an object, given as NAMESPACE/NAME or NAME, is exempt from a rule.
func (s *Snapshot) Exempts(rule, object string) bool {
	return s.hasPattern(rule, func(pattern string) bool { return matches(pattern, object) })
}

// ExemptsNamespace reports whether every possible object in a namespace is exempt from a rule.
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

// matches reports whether a name matches a pattern. An invalid pattern matches nothing.
func matches(pattern, name string) bool {
	matched, err := path.Match(pattern, name)
	return err == nil && matched
}

// DrainsNodes reports whether the cluster drains a node before it updates it.
func (s *Snapshot) DrainsNodes() bool { return s.drainsNodes }

// Infrastructure returns the cluster's Infrastructure, or the zero value if it was not read.
func (s *Snapshot) Infrastructure() Infrastructure {
	return cmp.Or(InfrastructureKind.In(s.Listings)...)
}

// hasSingleControlPlaneNode reports whether the cluster is single-node OpenShift. If the Infrastructure was not read,
// it counts the nodes in the master pool.
func (s *Snapshot) hasSingleControlPlaneNode() bool {
	if topology := s.Infrastructure().Topology; topology != "" {
		return topology == configv1.SingleReplicaTopologyMode
	}
	return s.Pool(nodes.MasterPool).Size == 1
}

// WithUnpaused returns a copy of the snapshot in which the given pools are unpaused and all other pools are paused. Its
// Nodes field contains only the nodes of the given pools.
func (s *Snapshot) WithUnpaused(pools []string) *Snapshot {
	unpaused := s.withIndex(s.Index.WithUnpaused(pools))
	unpaused.Rollout = &drain.Rollout{Terminating: s.Rollout.Terminating} // The drains of today will have ended.
	return unpaused
}

// Anonymous returns a copy of the snapshot that gives the same verdicts, but whose findings contain only information
// that is safe to show to an unverified caller.
func (s *Snapshot) Anonymous() *Snapshot {
	anonymous := s.withIndex(s.Index.Anonymous())
	anonymous.anonymous = true
	return anonymous
}

// IsAnonymous reports whether the snapshot was returned by Anonymous.
func (s *Snapshot) IsAnonymous() bool { return s.anonymous }

func (s *Snapshot) withIndex(index *nodes.Index) *Snapshot {
	changed := *s
	changed.Index = index
	changed.cache = newResultCache()
	return &changed
}
