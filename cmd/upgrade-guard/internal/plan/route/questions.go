package route

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// NextQuestions returns the unasked PromQL queries of the route that is best if the cluster is exposed to none of them.
// Once there are none, no further answer can change the result of Search.
func (q *Query) NextQuestions(graphs []*Graph) []string {
	s := q.optimistic(graphs)
	paths := s.explore(q.Allows)
	best, arrives := s.bestPathToGoal(paths)
	hops := s.hopsOf(best, paths)
	if !arrives || best.risks > 0 {
		// The reason for having no route says how far the cluster can go, and whether the policy is the cause.
		allPaths := s.explore(anyRelease)
		unlimited, _ := s.bestPathToGoal(allPaths)
		hops = slices.Concat(hops, s.hopsOf(s.furthest(paths), paths), s.hopsOf(unlimited, allPaths))
	}
	return q.unasked(hops)
}

// RemainingQuestions returns the unasked PromQL queries of every update that could still be part of the best route.
// It asks for more than NextQuestions, but the route needs no further round of questions.
func (q *Query) RemainingQuestions(graphs []*Graph) []string {
	// No route that is worse than the best route of today's answers can become the best.
	known := &graphSet{Query: q, graphs: graphs}
	limit, isLimited := known.bestPathToGoal(known.explore(q.Allows))

	s := q.optimistic(graphs)
	var hops []Hop
	for version, before := range s.explore(q.Allows) {
		if s.isGoal(version) {
			continue
		}
		for hop := range s.hopsFrom(before.to) {
			atBest := path{risks: before.risks + s.countToAccept(hop.Risks), hops: before.hops + 1 + q.Goal.StepsFrom(hop.Version.Minor())}
			if len(hop.Risks) > 0 && q.Allows(hop.Version) && (!isLimited || comparePaths(atBest, limit) <= 0) {
				hops = append(hops, hop)
			}
		}
	}
	return q.unasked(hops)
}

// QuestionsAbout returns the unasked PromQL queries of the direct update to a release, except those of accepted risks.
func (q *Query) QuestionsAbout(graphs []*Graph, target Release) []string {
	hops := (&graphSet{Query: q, graphs: graphs}).hopsTo(target)
	for i := range hops {
		hops[i].Risks = slices.DeleteFunc(slices.Clone(hops[i].Risks), func(risk Risk) bool { return slices.Contains(q.Accepted, risk.Name) })
	}
	return q.unasked(hops)
}

// RisksOf returns the risks that need acceptance for the direct update to a release, and whether there is such an update.
// If the target has no version, its digest identifies it. An error means that the graphs do not match this cluster.
func (q *Query) RisksOf(graphs []*Graph, target Release) (risks []Risk, found bool, err error) {
	s, err := newGraphSet(q, graphs)
	if err != nil {
		return nil, false, err
	}
	hops := s.hopsTo(target)
	if len(hops) == 0 {
		return nil, false, nil
	}
	hop := s.bestHop(Hop{Release: q.From, Channel: q.Channel}, hops[0].Release)
	return q.risksToAccept([]Hop{q.evaluated(hop)}), true, nil
}

// hopsTo returns the update from the current release to the target, once for each channel that has it.
func (s *graphSet) hopsTo(target Release) []Hop {
	var hops []Hop
	for hop := range s.hopsFrom(s.From) {
		hasSameDigest := target.Digest() != "" && hop.Digest() == target.Digest()
		if hop.Version == target.Version || (target.Version.IsZero() && hasSameDigest) {
			hops = append(hops, hop)
		}
	}
	return hops
}

func (q *Query) optimistic(graphs []*Graph) *graphSet {
	optimistic := *q
	optimistic.isOptimistic = true
	return &graphSet{Query: &optimistic, graphs: graphs}
}

// unasked returns the queries of the hops' risks that have not been asked, sorted and without duplicates.
func (q *Query) unasked(hops []Hop) []string {
	queries := sets.New[string]()
	for _, hop := range hops {
		for i := range hop.Risks {
			_, unasked := hop.Risks[i].evaluate(q.Answers)
			queries.Insert(unasked...)
		}
	}
	return sets.List(queries)
}
