package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// path is the best known sequence of updates from the current release to another release.
type path struct {
	to Release
	// risks is the number of risks that need acceptance, summed over all hops.
	risks int
	hops  int
	// before is the release that the last hop starts from.
	before release.Version
}

// comparePaths sorts paths by the number of risks, and then by the number of hops.
func comparePaths(a, b path) int {
	return cmp.Or(cmp.Compare(a.risks, b.risks), cmp.Compare(a.hops, b.hops))
}

// Search returns the route with the fewest hops. Among routes of equal length, it prefers the newest release for the
// last hop, then for the hop before it, and so on. The graphs must be in the order that Wanted returns. An error means
// that the graphs do not match this cluster.
func (q *Query) Search(graphs []*Graph) (Route, error) {
	s, err := newGraphSet(q, graphs)
	if err != nil {
		return Route{}, err
	}
	paths := s.explore(q.Allows)
	best, arrives := s.bestPathToGoal(paths)
	if arrives && best.risks == 0 {
		return Route{Hops: s.evaluatedHopsOf(best, paths)}, nil
	}

	noRoute := &NoRoute{Why: s.whyNoRoute(paths)}
	if arrives {
		noRoute.Conditional = s.evaluatedHopsOf(best, paths)
		noRoute.ToAccept = q.risksToAccept(noRoute.Conditional)
	}
	// Name the policy as the cause if the search finds a better result without it.
	allPaths := s.explore(anyRelease)
	unlimited, arrivesUnlimited := s.bestPathToGoal(allPaths)
	if arrivesUnlimited && (unlimited.risks == 0 || !arrives) {
		noRoute.Why += s.whyPolicyExcludes(s.hopsOf(unlimited, allPaths))
	}
	return Route{NoRoute: noRoute}, nil
}

func anyRelease(release.Version) bool { return true }

// explore finds the best path to every reachable release. A release is visited again whenever a better path to it is
// found.
func (s *graphSet) explore(allows func(release.Version) bool) map[release.Version]path {
	paths := map[release.Version]path{s.From.Version: {to: s.From}}
	queue := []path{{to: s.From}}
	for len(queue) > 0 {
		here := queue[0]
		queue = queue[1:]
		isSuperseded := comparePaths(paths[here.to.Version], here) < 0
		if isSuperseded || s.isGoal(here.to.Version) {
			continue
		}
		for hop := range s.hopsFrom(here.to) {
			known, found := paths[hop.Version]
			if !found && !allows(hop.Version) {
				continue
			}
			extended := path{
				to:     hop.Release,
				risks:  here.risks + s.countToAccept(hop.Risks),
				hops:   here.hops + 1,
				before: here.to.Version,
			}
			switch {
			case !found || comparePaths(extended, known) < 0:
				paths[hop.Version] = extended
				queue = append(queue, extended)
			case comparePaths(extended, known) == 0 && release.Compare(extended.before, known.before) > 0:
				// If two paths are equally good, prefer the one through the newer release. The paths that continue from here do not
				// change.
				paths[hop.Version] = extended
			}
		}
	}
	return paths
}

// bestPathToGoal returns the best path that ends on the goal. Among equally good paths, it returns the one
// to the newest release.
func (s *graphSet) bestPathToGoal(paths map[release.Version]path) (best path, arrives bool) {
	for version, p := range paths {
		if !s.isGoal(version) {
			continue
		}
		if !arrives || cmp.Or(comparePaths(p, best), release.Compare(best.to.Version, version)) < 0 {
			best = p
			arrives = true
		}
	}
	return best, arrives
}

// hopsOf follows a path back to the current release, and then chooses the channel of each hop.
func (s *graphSet) hopsOf(last path, paths map[release.Version]path) []Hop {
	var releases []Release
	for p := last; p.hops > 0; p = paths[p.before] {
		releases = append(releases, p.to)
	}
	var hops []Hop
	at := Hop{Release: s.From, Channel: s.Channel}
	for _, to := range slices.Backward(releases) {
		at = s.bestHop(at, to)
		hops = append(hops, at)
	}
	return hops
}

func (s *graphSet) evaluatedHopsOf(last path, paths map[release.Version]path) []Hop {
	hops := s.hopsOf(last, paths)
	for i := range hops {
		hops[i] = s.evaluated(hops[i])
	}
	return hops
}

// bestHop chooses among the channels that contain an update. Their risks can differ if the graph files were saved on
// different days.
func (s *graphSet) bestHop(from Hop, to Release) Hop {
	var choices []Hop
	for hop := range s.hopsFrom(from.Release) {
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
			cmp.Compare(s.countToAccept(x.Risks), s.countToAccept(y.Risks)),
			cmp.Compare(len(x.Risks), len(y.Risks)),
			cmp.Compare(changesOfChannel(x), changesOfChannel(y)),
		)
	})
}

// whyPolicyExcludes names the first of the hops that the policy does not allow.
func (s *graphSet) whyPolicyExcludes(hops []Hop) string {
	from := s.From.Version
	for _, hop := range hops {
		if !s.Allows(hop.Version) {
			return fmt.Sprintf(" A route exists, but the policy's allowedVersions excludes its hop from %s to %s.", from, hop.Version)
		}
		from = hop.Version
	}
	return ""
}

func (s *graphSet) whyNoRoute(paths map[release.Version]path) string {
	if !s.Exact.IsZero() && !slices.ContainsFunc(s.graphs, func(g *Graph) bool { return g.contains(s.Exact) }) {
		return fmt.Sprintf("Release %s is not in the update graph of any channel that the cluster can use.", s.Exact)
	}
	furthest := s.furthest(paths).to.Version
	next := furthest.Minor().Next().String()
	if !furthest.Minor().Next().Before(s.Goal) {
		next = s.goalName()
	}
	if furthest == s.From.Version {
		return fmt.Sprintf("No recommended update leads from %s towards %s.", furthest, next)
	}
	return fmt.Sprintf("Recommended updates reach %s, but no recommended update continues to %s.", furthest, next)
}

// furthest returns the path to the newest release that can be reached without accepting another risk.
func (s *graphSet) furthest(paths map[release.Version]path) path {
	furthest := paths[s.From.Version]
	for version, p := range paths {
		if p.risks == 0 && release.Compare(version, furthest.to.Version) > 0 {
			furthest = p
		}
	}
	return furthest
}
