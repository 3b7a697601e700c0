package cluster

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"

	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// RolePrefix starts the label that gives a node a role.
const RolePrefix = "node-role.kubernetes.io/"

// Exemption hides the selected nodes, or the matching objects, from some rules.
type Exemption struct {
	Selector Selector
	// Objects are patterns for path.Match.
	Objects []string
	Rules   []string
	// Expires is zero for an exemption that does not.
	Expires time.Time
}

// Snapshot is the cluster as the rules see it. All work that grows with the number of nodes
// is done in building it. It is never changed afterwards, so any number of requests may share it.
type Snapshot struct {
	Hosted    bool
	Nodes     Nodes
	Pools     []Pool
	Operators []Operator

	// WhyNoNodes and WhyNoPools say why the nodes, or their pools, are not known. They are empty if they are.
	WhyNoNodes, WhyNoPools string
	// MaskedFor lists the rules with an exemption that needs a masked label.
	MaskedFor []string
	// Stale is set when no kind at all can be trusted, and says why. Coverage tells of each kind.
	Stale string

	obstacles []Obstacle
	webhooks  []PodWebhook
	unwell    []OperatorStatus
	// exemptions are those that have not expired.
	exemptions []Exemption
	expires    time.Time
	anonymous  bool
	listings   map[*Resource]Listing
	// values holds each kind's sorted slice, from the first time that it is asked for.
	values *sync.Map
	memo   memo
}

// NewSnapshot sorts the nodes into groups as they stand at now.
func NewSnapshot(objects Objects, exemptions []Exemption, now time.Time) *Snapshot {
	s := &Snapshot{
		Hosted: objects.Hosted,
		Pools:  slices.SortedFunc(slices.Values(objects.Pools), func(a, b Pool) int { return cmp.Compare(a.Name, b.Name) }),
		Operators: slices.DeleteFunc(
			slices.SortedFunc(slices.Values(objects.Operators), func(a, b Operator) int { return cmp.Compare(a.Name, b.Name) }),
			func(o Operator) bool { return o == Operator{} }),
		listings: map[*Resource]Listing{}, values: &sync.Map{},
	}
	s.memo = memo{s, lru.New(memoSize)}
	maps.Copy(s.listings, objects.listings)
	s.exemptions = slices.DeleteFunc(slices.Clone(exemptions), func(e Exemption) bool { return !e.Expires.IsZero() && s.hasPassed(e.Expires, now) })
	s.group(objects, now)
	sizes := map[string]int{}
	for _, group := range s.Nodes {
		sizes[group.Pool] += group.count
	}
	for i := range s.Pools {
		s.Pools[i].Size = sizes[s.Pools[i].Name]
	}
	s.checkNodesAndPools(objects)
	s.surveyDrains(objects, now)
	s.surveyWebhooks(objects)
	s.surveyOperators(now)
	return s
}

// NewStaleSnapshot stands in for a cluster of which nothing can be read. A control plane never stops being hosted.
func NewStaleSnapshot(cause string, hosted bool) *Snapshot {
	return &Snapshot{Hosted: hosted, Stale: cause, WhyNoNodes: cause, WhyNoPools: cause}
}

// Outdated reports whether time alone has changed what the snapshot would say, as by ending an exemption.
func (s *Snapshot) Outdated(now time.Time) bool { return !s.expires.IsZero() && !now.Before(s.expires) }

// NodesFor returns the nodes that are not exempt from a rule.
func (s *Snapshot) NodesFor(rule string) Nodes { return s.Nodes.NotExemptFrom(rule) }

// Exempts reports whether an object, given as NAMESPACE/NAME or NAME, is exempt from a rule.
func (s *Snapshot) Exempts(rule, object string) bool {
	return slices.ContainsFunc(s.exemptions, func(e Exemption) bool {
		return slices.Contains(e.Rules, rule) && slices.ContainsFunc(e.Objects, func(pattern string) bool {
			matches, _ := path.Match(pattern, object) // A bad pattern matches nothing.
			return matches
		})
	})
}

// Infrastructure returns the cluster's, or the zero value if it was not read.
func (s *Snapshot) Infrastructure() Infrastructure { return cmp.Or(InfrastructureKind.In(s)...) }

// hasSingleControlPlaneNode counts the nodes if the Infrastructure was not read.
func (s *Snapshot) hasSingleControlPlaneNode() bool {
	if topology := s.Infrastructure().Topology; topology != "" {
		return topology == configv1.SingleReplicaTopologyMode
	}
	return s.Pool(MasterPool).Size == 1
}

// Pool returns the pool of that name, or the zero Pool.
func (s *Snapshot) Pool(name string) Pool {
	if i, found := slices.BinarySearchFunc(s.Pools, name, func(p Pool, name string) int { return cmp.Compare(p.Name, name) }); found {
		return s.Pools[i]
	}
	return Pool{}
}

// Resuming returns the cluster as those pools will meet it when they alone are unpaused. It has no other nodes.
func (s *Snapshot) Resuming(pools []string) *Snapshot {
	resumed, unpaused := *s, sets.New(pools...)
	resumed.Nodes = s.Nodes.Where(func(g *Group) bool { return g.Placement == Pooled && unpaused.Has(g.Pool) })
	resumed.Pools = slices.Clone(s.Pools)
	for i, pool := range resumed.Pools {
		resumed.Pools[i].Paused = !unpaused.Has(pool.Name)
	}
	return &resumed
}

// IsAnonymous reports whether the snapshot came from Anonymous.
func (s *Snapshot) IsAnonymous() bool { return s.anonymous }

// Anonymous returns a copy that leads to the same verdicts, but whose findings say only what anyone may know.
// Its exported fields hold no node's name, nor text that might.
func (s *Snapshot) Anonymous() *Snapshot {
	anonymous := *s
	anonymous.anonymous = true
	anonymous.Nodes = make(Nodes, len(s.Nodes))
	for i, group := range s.Nodes {
		unnamed := *group
		unnamed.names = nil
		anonymous.Nodes[i] = &unnamed
	}
	anonymous.Pools = slices.Clone(s.Pools)
	for i := range anonymous.Pools {
		pool := &anonymous.Pools[i]
		pool.DegradedBy = ""
		if pool.SelectorError != "" {
			pool.SelectorError = "details withheld"
		}
	}
	return &anonymous
}

func (s *Snapshot) group(objects Objects, now time.Time) {
	type traits struct {
		placement                         Placement
		remedy                            Remedy
		controlPlane, dead                bool
		os                                OS
		health                            Health
		pool, rivals, kubelet, exemptFrom string
	}
	groups, index := map[traits]*Group{}, indexPools(s.Pools)
	// If no node at all has the operator's annotations, they were stripped from the dump.
	stripped := objects.MayBePartial && !slices.ContainsFunc(objects.Nodes, func(n Node) bool { return n.activity != joining && !n.cordoned })
	for _, node := range objects.Nodes {
		if stripped {
			node.created = time.Time{}
		}
		masked := objects.MayBeMasked && looksMasked(node.labels)
		at := assignment{placement: NeedsNoPool}
		if node.os != Windows {
			at = index.place(node.labels, masked)
		}
		exemptFrom := s.exempt(node, masked)
		health, dead := s.healthOf(node, now)

		key := traits{
			at.placement, s.remedy(node, at, index, masked), node.isControlPlane(), dead, node.os, health,
			at.pool, strings.Join(at.rivals, " "), node.kubelet, strings.Join(exemptFrom, " "),
		}
		group := groups[key]
		if group == nil {
			group = &Group{
				Placement: at.placement, Pool: at.pool, Rivals: at.rivals, Remedy: key.remedy,
				ControlPlane: key.controlPlane, OS: node.os, Health: health, Dead: dead,
				Kubelet: node.kubelet, Kubernetes: release.ParseKubelet(node.kubelet), exemptFrom: exemptFrom,
			}
			groups[key] = group
			s.Nodes = append(s.Nodes, group)
		}
		group.count++
		group.names = append(group.names, node.name)
	}
	for _, group := range s.Nodes {
		slices.Sort(group.names)
	}
	slices.SortFunc(s.Nodes, func(a, b *Group) int { return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.names[0], b.names[0])) })
}

// exempt returns the rules that a node is exempt from. It adds to MaskedFor those for which a masked label hides the answer.
func (s *Snapshot) exempt(node Node, masked bool) []string {
	var rules []string
	for _, exemption := range s.exemptions {
		selected, known := exemption.Selector.selects(node.labels, masked)
		for _, rule := range exemption.Rules {
			if selected {
				rules = append(rules, rule)
			} else if !known && !slices.Contains(s.MaskedFor, rule) {
				s.MaskedFor = append(s.MaskedFor, rule)
			}
		}
	}
	return rules
}

// hasPassed reports whether a moment has come. If not, the snapshot will be outdated when it does.
func (s *Snapshot) hasPassed(moment, now time.Time) bool {
	if now.Before(moment) && (s.expires.IsZero() || moment.Before(s.expires)) {
		s.expires = moment
	}
	return !now.Before(moment)
}
