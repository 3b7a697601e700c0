package route

import (
	"fmt"
	"iter"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// atlas is the graphs of all the channels that a cluster may use, with what the cluster itself knows laid over them.
type atlas struct {
	*Query
	graphs   []*Graph
	releases map[string]Release
}

// newAtlas fails if the graphs cannot be those of this cluster.
func newAtlas(q *Query, graphs []*Graph) (*atlas, error) {
	a := &atlas{Query: q, graphs: graphs, releases: map[string]Release{}}
	origins := map[string]string{}
	current := q.From.Version.String()
	for _, g := range graphs {
		own, holds := g.releases[current]
		switch {
		case !holds && g.Channel == q.Channel:
			return nil, fmt.Errorf("%s lacks the cluster's release, %s: it is older than the release, or the cluster is in the wrong channel", g.Origin, current)
		case holds && haveDifferentDigests(own, q.From):
			return nil, fmt.Errorf("%s is for another architecture: it gives %s the digest %s, and the cluster runs %s",
				g.Origin, current, text.Clip(own.Digest(), maxShownBytes), text.Clip(q.From.Digest(), maxShownBytes))
		}
	}
	for _, g := range graphs {
		for version, r := range g.releases {
			if known, found := a.releases[version]; found && haveDifferentDigests(known, r) {
				return nil, fmt.Errorf("%s and %s are for different architectures: they give one release two digests", origins[version], g.Origin)
			}
			a.releases[version] = r
			origins[version] = g.Origin
		}
	}
	if _, found := a.releases[current]; !found {
		return nil, fmt.Errorf("the cluster has no channel, and no %s graph, such as %s, holds its release, %s", q.family(), graphs[0].Origin, current)
	}
	if q.Connected {
		for _, o := range q.offers {
			a.releases[o.Version.String()] = o.Release
		}
	}
	return a, nil
}

// haveDifferentDigests is false if either digest is not known.
func haveDifferentDigests(a, b Release) bool {
	return a.Digest() != "" && b.Digest() != "" && a.Digest() != b.Digest()
}

// hopsFrom yields the updates out of a release that lead towards the goal, channel by channel.
func (a *atlas) hopsFrom(from Release) iter.Seq[Hop] {
	return func(yield func(Hop) bool) {
		for _, g := range a.graphs {
			for to, risks := range a.updatesFrom(from, g) {
				hop := Hop{Release: a.releases[to], Channel: g.Channel, Risks: risks}
				if a.leadsOn(from.Version, hop.Version) && !yield(hop) {
					return
				}
			}
		}
	}
}

// updatesFrom lets the cluster correct the graph for its own release: its lists are newer, and it knows which risks apply to it.
func (a *atlas) updatesFrom(from Release, g *Graph) map[string][]Risk {
	listed := g.updates[from.Version.String()]
	if from.Version != a.From.Version {
		return listed
	}
	corrected := map[string][]Risk{}
	if a.Connected && g.Channel == a.Channel {
		for _, o := range a.offers {
			corrected[o.Version.String()] = o.Risks
		}
		return corrected
	}
	// An update has the same risks in every channel, so a change of channel is no way round one that the cluster knows of.
	for to, risks := range listed {
		if i := slices.IndexFunc(a.offers, func(o offer) bool { return o.Version.String() == to }); i >= 0 {
			risks = a.offers[i].Risks
		}
		corrected[to] = risks
	}
	return corrected
}
