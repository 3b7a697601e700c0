// Package plan turns a route to a later minor into what an admin has to do: when each pool reboots, what each hop meets, and the steps.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// maxMinors is over ten years of releases.
const maxMinors = 40

// Kinds are what a plan depends on, whichever rules run.
var Kinds = []*kind.Resource{nodes.NodeKind.Resource, nodes.PoolKind.Resource}

// Request is what to plan.
type Request struct {
	Goal release.Minor
	// Graphs is nil if there are none.
	Graphs        graphs.Source
	AcceptedRisks []string
}

// Basis is what a plan knows of the way.
type Basis string

// The bases.
const (
	Graphs  Basis = "graph"   // every release
	Offers  Basis = "offers"  // the first hop, from the cluster's own lists
	Outline Basis = "outline" // only the minors, since the cluster has retrieved no graph and was given none
)

// Plan is the way to a minor.
type Plan struct {
	Request
	Basis Basis
	// ByDigest is set for a cluster that has no offers to update by.
	ByDigest bool
	// Hops is empty if there is a Closure, or the cluster is hosted.
	Hops    []Hop
	NoRoute *route.NoRoute
	// Today is the verdict on the first hop or, if there is none, on the next minor.
	Today policy.Verdict
	// WayOut is set if pools are paused on the way. It tells what to do if the route closes.
	WayOut string

	Reboots Reboots
	// Unmoved are the nodes whose kubelet no pool will ever update, in sets with the same cause.
	Unmoved []nodes.Set
	// Assumed are the nodes with no readable kubelet version, which are taken to be up to date.
	Assumed nodes.Set
	// Coverage is the worst among Kinds. Unless it is Whole, the schedule may be wrong.
	Coverage kind.Coverage
}

// Hop is one update.
type Hop struct {
	route.Hop
	// From and To are releases where those are known, and otherwise minors in general.
	From release.Version
	To   release.Version
	// UpdateFirst lists the pools that must catch up with the cluster before the hop begins.
	UpdateFirst []string
	// MayPause lists the pools that may be paused during the hop, and Paused those that the steps leave so.
	MayPause []string
	Paused   []string
	// ByHand holds the nodes that must catch up before the hop too, and that no pool will move.
	ByHand nodes.Set

	// Verdict is in full on a hop out of the current minor. On a later one, only the rules that can look ahead have run.
	Verdict policy.Verdict
	// Stalls are what will stop the pools that are unpaused for the first time at this hop.
	Stalls []policy.Finding
	Steps  []Step
}

// For plans a cluster's way to a minor.
func For(ctx context.Context, c *source.Cluster, request Request) (*Plan, error) {
	query := route.NewQuery(c.Version, request.Goal)
	query.Allows = c.Policy.Allows
	query.Accepted = request.AcceptedRisks
	minors, err := minorsBetween(query.From.Version, request.Goal)
	if err != nil {
		return nil, err
	}
	p := &Plan{Request: request, ByDigest: !query.Connected, Coverage: c.Snapshot.Coverage(Kinds...)}
	found, err := p.findRoute(ctx, c, &query)
	if err != nil {
		return nil, err
	}
	if found.NoRoute != nil || c.Snapshot.Hosted {
		p.NoRoute = found.NoRoute
		p.Today = c.Policy.Judge(c.Policy.UpdateToMinor(minors[0], c.Version), c.Snapshot, nil)
		p.WayOut = wayOut(c.Snapshot.Pools, nil)
		return p, nil
	}

	p.addHops(&query, found.Hops, minors)
	policyAllowsPauses := !c.Policy.CanBlock(rules.PausedPool)
	p.schedule(c.Snapshot, policyAllowsPauses)
	p.judgeHops(c)
	p.addSteps(c, &query)
	return p, nil
}

func (p *Plan) findRoute(ctx context.Context, c *source.Cluster, query *route.Query) (route.Route, error) {
	switch {
	case p.Graphs != nil && !c.Snapshot.Hosted:
		p.Basis = Graphs
		read, err := graphs.Read(ctx, p.Graphs, architectureOf(c), query.Wanted())
		if err != nil {
			return route.Route{}, err
		}
		return query.Search(read)
	case query.Connected && !c.Snapshot.Hosted:
		p.Basis = Offers
		return query.FirstHop(), nil
	default:
		p.Basis = Outline
		return route.Route{}, nil
	}
}

// architectureOf returns that of the cluster's release, or else the one that its nodes suggest, or else amd64.
func architectureOf(c *source.Cluster) string {
	var ofNodes string
	for _, group := range c.Snapshot.Nodes {
		if group.OS == nodes.Windows || group.Architecture == "" {
			continue
		}
		if ofNodes == "" || ofNodes == group.Architecture {
			ofNodes = group.Architecture
		} else {
			ofNodes = release.Multi
		}
	}
	return cmp.Or(update.ArchitectureOf(c.Version), ofNodes, "amd64")
}

// addHops adds the hops that are known, and then one for each minor that they leave.
func (p *Plan) addHops(query *route.Query, known []route.Hop, minors []release.Minor) {
	at := query.From.Version
	add := func(hop route.Hop, to release.Version) {
		p.Hops = append(p.Hops, Hop{Hop: hop, From: at, To: to})
		at = to
	}
	for _, hop := range known {
		// A hop that only names a channel has no version, and leads to the next minor.
		add(hop, cmp.Or(hop.Version, minors[0].InGeneral()))
	}
	for _, minor := range minors {
		if at.Minor().Before(minor) {
			add(route.Hop{Channel: query.LikelyChannel(minor)}, minor.InGeneral())
		}
	}
}

// IsComplete reports whether the nodes and pools that the plan depends on are known, and no rule that can block lacked data.
func (p *Plan) IsComplete() bool {
	hasGaps := func(hop Hop) bool { return len(hop.Verdict.Gaps) > 0 }
	return p.Coverage.Extent == kind.Whole && len(p.Today.Gaps) == 0 && !slices.ContainsFunc(p.Hops, hasGaps)
}

// minorsBetween returns the minors after the current one, up to the goal.
func minorsBetween(current release.Version, goal release.Minor) ([]release.Minor, error) {
	from := current.Minor()
	switch {
	case current.IsZero():
		return nil, errors.New("the ClusterVersion's status gives no current version to plan from")
	case !from.IsKnown() || !goal.IsKnown():
		return nil, fmt.Errorf("the release train from %s to %s is not known to this release of upgrade-guard", from, goal)
	case !from.Before(goal):
		return nil, fmt.Errorf("the cluster is on %s, so --to must be a later minor, such as %s", current, from.Next())
	case goal.X == 4 && goal.StepsFrom(release.Minor{X: 5}) > 0:
		return nil, fmt.Errorf("there is no %s: 4.23 is the last 4.y, and the train goes on with 5.y", goal)
	case goal.StepsFrom(from) > maxMinors:
		return nil, fmt.Errorf("%s is more than %d minors past %s", goal, maxMinors, current)
	}
	var minors []release.Minor
	for next := from.Next(); goal.StepsFrom(next) > 0; next = next.Next() {
		minors = append(minors, next)
	}
	return append(minors, goal), nil
}
