package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// RolePrefix starts the label that gives a node a role.
const RolePrefix = "node-role.kubernetes.io/"

// Exemption hides the selected nodes from some rules.
type Exemption struct {
	Selector Selector
	Rules    []string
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

	expires   time.Time
	anonymous bool
	listings  map[*Resource]Listing
	// values holds each kind's sorted slice, from the first time that it is asked for.
	values *sync.Map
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
	maps.Copy(s.listings, objects.listings)
	s.group(objects, s.unexpired(exemptions, now), now)
	sizes := map[string]int{}
	for _, group := range s.Nodes {
		sizes[group.Pool] += group.count
	}
	for i := range s.Pools {
		s.Pools[i].Size = sizes[s.Pools[i].Name]
	}
	s.checkNodesAndPools(objects)
	return s
}

// NewStaleSnapshot stands in for a cluster of which nothing can be read. A control plane never stops being hosted.
func NewStaleSnapshot(cause string, hosted bool) *Snapshot {
	return &Snapshot{Hosted: hosted, Stale: cause, WhyNoNodes: cause, WhyNoPools: cause}
}

// Outdated reports whether time alone has changed a node's health or ended an exemption.
func (s *Snapshot) Outdated(now time.Time) bool { return !s.expires.IsZero() && !now.Before(s.expires) }

// NodesFor returns the nodes that are not exempt from a rule.
func (s *Snapshot) NodesFor(rule string) Nodes {
	return s.Nodes.Where(func(g *Group) bool { return !slices.Contains(g.exemptFrom, rule) })
}

// Pool returns the pool of that name, or the zero Pool.
func (s *Snapshot) Pool(name string) Pool {
	if i, found := slices.BinarySearchFunc(s.Pools, name, func(p Pool, name string) int { return cmp.Compare(p.Name, name) }); found {
		return s.Pools[i]
	}
	return Pool{}
}

// IsAnonymous reports whether the snapshot came from Anonymous.
func (s *Snapshot) IsAnonymous() bool { return s.anonymous }

// Anonymous returns a copy that leads to the same verdicts, but whose findings say only what anyone may know.
// Its fields hold no node's name, nor text that might.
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

func (s *Snapshot) group(objects Objects, exemptions []Exemption, now time.Time) {
	type traits struct {
		placement                  Placement
		controlPlane               bool
		os                         OS
		health                     Health
		pools, kubelet, exemptFrom string
	}
	groups := map[traits]*Group{}
	for _, node := range objects.Nodes {
		masked := objects.MayBeMasked && looksMasked(node.labels)
		placement, pools := place(node, s.Pools, masked)
		exemptFrom := s.exempt(node, exemptions, masked)
		health, until := node.health(now)
		s.expireAt(until)
		_, master := node.labels[RolePrefix+"master"]
		_, controlPlane := node.labels[RolePrefix+"control-plane"]

		key := traits{placement, master || controlPlane, node.os, health, strings.Join(pools, " "), node.kubelet, strings.Join(exemptFrom, " ")}
		group := groups[key]
		if group == nil {
			group = &Group{
				Placement: placement, ControlPlane: key.controlPlane, OS: node.os, Health: health,
				Kubelet: node.kubelet, Kubernetes: release.ParseKubelet(node.kubelet), exemptFrom: exemptFrom,
			}
			if placement == Pooled {
				group.Pool = pools[0]
			} else {
				group.Rivals = pools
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

// exempt returns the rules that a node is exempt from.
func (s *Snapshot) exempt(node Node, exemptions []Exemption, masked bool) []string {
	var rules []string
	for _, exemption := range exemptions {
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

func (s *Snapshot) unexpired(exemptions []Exemption, now time.Time) []Exemption {
	var active []Exemption
	for _, exemption := range exemptions {
		if exemption.Expires.IsZero() || now.Before(exemption.Expires) {
			active = append(active, exemption)
			s.expireAt(exemption.Expires)
		}
	}
	return active
}

func (s *Snapshot) expireAt(t time.Time) {
	if !t.IsZero() && (s.expires.IsZero() || t.Before(s.expires)) {
		s.expires = t
	}
}
