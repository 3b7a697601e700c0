package route

import (
	"fmt"
	"iter"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// graphSet contains the update graphs of all channels that a cluster can use. Where the ClusterVersion has newer
// information than the graphs, that information takes precedence.
type graphSet struct {
	*Query
	graphs []*Graph
}

// newGraphSet returns an error if the graphs do not match the cluster's release or architecture.
func newGraphSet(q *Query, graphs []*Graph) (*graphSet, error) {
	releases := map[string]Release{}
	origins := map[string]string{}
	current := q.From.Version.String()
	for _, g := range graphs {
		own, contains := g.find(current)
		switch {
		case !contains && g.Channel == q.Channel && !q.hasOutgrownChannel():
			return nil, fmt.Errorf("%s does not contain the cluster's release, %s. "+
				"Either the graph is older than the release, or the cluster is in the wrong channel", g.Origin, current)
		case contains && haveDifferentDigests(own.Release, q.From):
			return nil, fmt.Errorf("%s is for another architecture: the digest of %s is %s in the graph, but the cluster runs %s",
				g.Origin, current, text.Clip(own.Digest(), maxShownBytes), text.Clip(q.From.Digest(), maxShownBytes))
		}
	}
	for _, g := range graphs {
		for _, n := range g.nodes {
			version := n.Version.String()
			if known, found := releases[version]; found && haveDifferentDigests(known, n.Release) {
				return nil, fmt.Errorf("%s and %s are for different architectures: they have different digests for the same release", origins[version], g.Origin)
			}
			releases[version] = n.Release
			origins[version] = g.Origin
		}
	}
	if _, found := releases[current]; !found {
		return nil, fmt.Errorf("no update graph of a %s channel contains the cluster's release, %s", q.family(), current)
	}
	return &graphSet{Query: q, graphs: graphs}, nil
}

// haveDifferentDigests reports whether both digests are known and differ.
func haveDifferentDigests(a, b Release) bool {
	return a.Digest() != "" && b.Digest() != "" && a.Digest() != b.Digest()
}

// hopsFrom yields the updates from a release that lead towards the goal, one channel after another.
func (s *graphSet) hopsFrom(from Release) iter.Seq[Hop] {
	return func(yield func(Hop) bool) {
		for _, g := range s.graphs {
			for _, e := range s.edgesFrom(from, g) {
				hop := Hop{Release: *e.to, Channel: g.Channel, Risks: e.risks}
				if s.leadsTowardsGoal(from.Version, hop.Version) && !yield(hop) {
					return
				}
			}
		}
	}
}

// edgesFrom returns the updates from a release in one graph. For the cluster's current release, the ClusterVersion takes
// precedence over the graph, because its lists are newer and it knows which risks apply to the cluster.
func (s *graphSet) edgesFrom(from Release, g *Graph) []edge {
	listed, _ := g.find(from.Version.String())
	if from.Version != s.From.Version {
		return listed.edges
	}
	var corrected []edge
	if s.Connected && g.Channel == s.Channel {
		for _, u := range s.available {
			corrected = append(corrected, edge{to: &u.Release, risks: u.Risks})
		}
		return corrected
	}
	// An update has the same risks in every channel, so changing the channel does not avoid a risk that the cluster reports.
	for _, e := range listed.edges {
		if i := slices.IndexFunc(s.available, func(u availableUpdate) bool { return u.Version == e.to.Version }); i >= 0 {
			e.risks = s.available[i].Risks
		}
		corrected = append(corrected, e)
	}
	return corrected
}
