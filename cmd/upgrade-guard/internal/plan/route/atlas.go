package route

import (
	"fmt"
	"iter"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// atlas is the graphs of all the channels that a cluster may use, with what the cluster itself knows laid over them.
type atlas struct {
	*Query
	graphs []*Graph
}

// newAtlas fails if the graphs cannot be those of this cluster.
func newAtlas(q *Query, graphs []*Graph) (*atlas, error) {
	releases := map[string]Release{}
	origins := map[string]string{}
	current := q.From.Version.String()
	for _, g := range graphs {
		own, holds := g.find(current)
		switch {
		case !holds && g.Channel == q.Channel:
			return nil, fmt.Errorf("%s lacks the cluster's release, %s: it is older than the release, or the cluster is in the wrong channel", g.Origin, current)
		case holds && haveDifferentDigests(own.Release, q.From):
			return nil, fmt.Errorf("%s is for another architecture: it gives %s the digest %s, and the cluster runs %s",
				g.Origin, current, text.Clip(own.Digest(), maxShownBytes), text.Clip(q.From.Digest(), maxShownBytes))
		}
	}
	for _, g := range graphs {
		for _, n := range g.nodes {
			version := n.Version.String()
			if known, found := releases[version]; found && haveDifferentDigests(known, n.Release) {
				return nil, fmt.Errorf("%s and %s are for different architectures: they give one release two digests", origins[version], g.Origin)
			}
			releases[version] = n.Release
			origins[version] = g.Origin
		}
	}
	if _, found := releases[current]; !found {
		return nil, fmt.Errorf("the cluster has no channel, and no %s graph, such as %s, holds its release, %s", q.family(), graphs[0].Origin, current)
	}
	return &atlas{Query: q, graphs: graphs}, nil
}

// haveDifferentDigests is false if either digest is not known.
func haveDifferentDigests(a, b Release) bool {
	return a.Digest() != "" && b.Digest() != "" && a.Digest() != b.Digest()
}

// hopsFrom yields the updates out of a release that lead towards the goal, channel by channel.
func (a *atlas) hopsFrom(from Release) iter.Seq[Hop] {
	return func(yield func(Hop) bool) {
		for _, g := range a.graphs {
			for _, e := range a.edgesFrom(from, g) {
				hop := Hop{Release: *e.to, Channel: g.Channel, Risks: e.risks}
				if a.leadsOn(from.Version, hop.Version) && !yield(hop) {
					return
				}
			}
		}
	}
}

// edgesFrom lets the cluster correct the graph for its own release: its lists are newer, and it knows which risks apply to it.
func (a *atlas) edgesFrom(from Release, g *Graph) []edge {
	listed, _ := g.find(from.Version.String())
	if from.Version != a.From.Version {
		return listed.edges
	}
	var corrected []edge
	if a.Connected && g.Channel == a.Channel {
		for _, o := range a.offers {
			corrected = append(corrected, edge{to: &o.Release, risks: o.Risks})
		}
		return corrected
	}
	// An update has the same risks in every channel, so a change of channel is no way round one that the cluster knows of.
	for _, e := range listed.edges {
		if i := slices.IndexFunc(a.offers, func(o offer) bool { return o.Version == e.to.Version }); i >= 0 {
			e.risks = a.offers[i].Risks
		}
		corrected = append(corrected, e)
	}
	return corrected
}
