package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// way is the best way that is known to a release.
type way struct {
	to Release
	// risks counts those of each hop that are not accepted.
	risks int
	hops  int
	// before is the release that the last hop starts from.
	before release.Version
}

// compareWays puts the fewest risks first, and then the fewest hops.
func compareWays(a, b way) int {
	return cmp.Or(cmp.Compare(a.risks, b.risks), cmp.Compare(a.hops, b.hops))
}

// Search returns the route with the fewest hops. Of several, it takes the one that ends on the newest release,
// and so on backwards. The graphs are those of Wanted, in that order. An error says that they are wrong for this cluster.
func (q *Query) Search(graphs []*Graph) (Route, error) {
	a, err := newAtlas(q, graphs)
	if err != nil {
		return Route{}, err
	}
	ways := a.explore(q.Allows)
	best, arrives := a.bestArrival(ways)
	if arrives && best.risks == 0 {
		return Route{Hops: a.hopsOf(best, ways)}, nil
	}

	closure := &NoRoute{Why: a.whereItCloses(ways)}
	if arrives {
		closure.Conditional = a.hopsOf(best, ways)
		closure.ToAccept = q.risksToAccept(closure.Conditional)
	}
	// The policy is to blame if the search does better without it.
	unlimited, arrivesUnlimited := a.bestArrival(a.explore(func(release.Version) bool { return true }))
	if arrivesUnlimited && (unlimited.risks == 0 || !arrives) {
		closure.Why += " The policy's allowedVersions bars the rest of the way."
	}
	return Route{NoRoute: closure}, nil
}

// explore finds the best way to every release that can be reached. A release is visited again whenever a better way to it turns up.
func (a *atlas) explore(allows func(release.Version) bool) map[release.Version]way {
	ways := map[release.Version]way{a.From.Version: {to: a.From}}
	queue := []way{{to: a.From}}
	for len(queue) > 0 {
		here := queue[0]
		queue = queue[1:]
		isOutdone := compareWays(ways[here.to.Version], here) < 0
		if isOutdone || here.to.Version.Minor() == a.Goal {
			continue
		}
		for hop := range a.hopsFrom(here.to) {
			known, found := ways[hop.Version]
			if !found && !allows(hop.Version) {
				continue
			}
			onward := way{
				to:     hop.Release,
				risks:  here.risks + a.countUnaccepted(hop.Risks),
				hops:   here.hops + 1,
				before: here.to.Version,
			}
			switch {
			case !found || compareWays(onward, known) < 0:
				ways[hop.Version] = onward
				queue = append(queue, onward)
			case compareWays(onward, known) == 0 && release.Compare(onward.before, known.before) > 0:
				// Of two ways that are as good, the one through the newer release wins. What follows it stays as it is.
				ways[hop.Version] = onward
			}
		}
	}
	return ways
}

// bestArrival returns the best way into the goal, and of equals the one to the newest release.
func (a *atlas) bestArrival(ways map[release.Version]way) (best way, arrives bool) {
	for version, w := range ways {
		if version.Minor() != a.Goal {
			continue
		}
		if !arrives || cmp.Or(compareWays(w, best), release.Compare(best.to.Version, version)) < 0 {
			best = w
			arrives = true
		}
	}
	return best, arrives
}

// hopsOf follows a way back to the start, and then chooses each hop's channel.
func (a *atlas) hopsOf(last way, ways map[release.Version]way) []Hop {
	var releases []Release
	for w := last; w.hops > 0; w = ways[w.before] {
		releases = append(releases, w.to)
	}
	var hops []Hop
	at := Hop{Release: a.From, Channel: a.Channel}
	for _, to := range slices.Backward(releases) {
		at = a.bestHop(at, to)
		hops = append(hops, at)
	}
	return hops
}

// bestHop chooses among the channels that have an update. Files that were saved on different days can differ on its risks.
func (a *atlas) bestHop(from Hop, to Release) Hop {
	var choices []Hop
	for hop := range a.hopsFrom(from.Release) {
		if hop.Version == to.Version {
			choices = append(choices, hop)
		}
	}
	changesOfChannel := func(hop Hop) int {
		if hop.Channel == from.Channel {
			return 0
		}
		return 1
	}
	return slices.MinFunc(choices, func(x, y Hop) int {
		return cmp.Or(
			cmp.Compare(a.countUnaccepted(x.Risks), a.countUnaccepted(y.Risks)),
			cmp.Compare(len(x.Risks), len(y.Risks)),
			cmp.Compare(changesOfChannel(x), changesOfChannel(y)),
		)
	})
}

func (a *atlas) whereItCloses(ways map[release.Version]way) string {
	furthest := a.From.Version
	for version, w := range ways {
		if w.risks == 0 && release.Compare(version, furthest) > 0 {
			furthest = version
		}
	}
	next := furthest.Minor().Next()
	if a.Goal.Before(next) {
		next = a.Goal
	}
	if furthest == a.From.Version {
		return fmt.Sprintf("No recommended update leads from %s towards %s.", furthest, next)
	}
	return fmt.Sprintf("Recommended updates lead as far as %s, and none of them goes on to %s.", furthest, next)
}
