// Package plan turns a route to a later minor version into the steps that an admin has to take.
// It also works out when each pool reboots, and which problems each hop will have.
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
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Kinds lists the resource types that a plan depends on, whichever rules run.
var Kinds = slices.Concat(scheduleKinds, cluster.PlanKinds)

// scheduleKinds are the resource types that decide when a pool may be paused.
var scheduleKinds = []*kind.Resource{nodes.NodeKind.Resource, nodes.PoolKind.Resource}

// Request is what to plan.
type Request struct {
	Goal release.Minor
	// Exact is the release of Goal that the plan must end on. It is zero if any release of Goal is enough.
	Exact release.Version
	// Graphs is nil if there are none.
	Graphs        graphs.Source
	AcceptedRisks []string
	// MonitoringFlags are the flags with which a printed command asks the same Prometheus again.
	MonitoringFlags []string
}

// Target returns the goal as the user gave it: a release, or a minor version in general.
func (r Request) Target() release.Version { return cmp.Or(r.Exact, r.Goal.InGeneral()) }

// Basis says how much of the route a plan knows.
type Basis string

// These are the bases of a plan.
const (
	Graphs           Basis = "graph"   // Every release is known.
	AvailableUpdates Basis = "offers"  // Only the first hop is known, from the status of the ClusterVersion.
	Outline          Basis = "outline" // Only the minor versions are known, because there is no update graph.
)

// Plan is the route to a minor version, with the steps for each hop.
type Plan struct {
	Request
	Basis Basis
	// ByDigest is set for a cluster that has no available updates, and so must request each release by its digest.
	ByDigest bool
	// Hops is empty if NoRoute or Finish is set, or if the cluster has a hosted control plane.
	Hops    []Hop
	NoRoute *route.NoRoute
	// Finish has the steps that are left if the cluster has already accepted the goal.
	Finish *Hop
	// Today is the verdict on the first hop. Without a route, it is the verdict on the next minor update.
	Today policy.Verdict
	// BackOut says how to undo what is paused if the route cannot be continued. It is empty if nothing is ever paused.
	BackOut rules.Fix

	Reboots Reboots
	// Unmoved are the nodes whose kubelet no pool will ever update, in sets with the same cause.
	Unmoved []nodes.Set
	// Assumed are the nodes with no readable kubelet version, which are assumed to be up to date.
	Assumed nodes.Set
	// Coverage is the worst coverage among the nodes and pools. Unless it is Whole, the schedule may be wrong.
	Coverage kind.Coverage
	// Unread has the coverage of each of cluster.PlanKinds that could not be read. Steps that depend on them may be missing or unnecessary.
	Unread []kind.Coverage
}

// Hop is one update.
type Hop struct {
	route.Hop
	// From and To are releases if the releases are known, and otherwise minor versions in general.
	From release.Version
	To   release.Version
	// UpdateFirst lists the pools that must catch up with the cluster before the hop begins.
	UpdateFirst []string
	// MayPause lists the pools that may be paused during the hop, and Paused lists the pools that the steps do pause.
	MayPause []string
	Paused   []string
	// ByHand holds the nodes that must also be updated before the hop, and that no pool updates.
	ByHand nodes.Set

	// Verdict comes from all rules if the hop starts in the current minor version. For a later hop, it is a forecast.
	Verdict policy.Verdict
	// Stalls has the problems that will stop the pools that are unpaused for the first time at this hop.
	Stalls policy.Verdict
	Steps  []Step

	// removes lists the features that the cluster must stop using before the hop.
	removes []release.Feature
}

func (h *Hop) isMinor() bool { return h.From.Minor() != h.To.Minor() }

// For plans the route of a cluster to a minor version.
func For(ctx context.Context, c *source.Cluster, request Request) (*Plan, error) {
	query := route.NewQuery(c.Version, request.Goal)
	query.Exact = request.Exact
	query.Allows = c.Policy.Allows
	query.Accepted = request.AcceptedRisks
	p := &Plan{Request: request, Basis: Outline, ByDigest: !query.Connected, Coverage: c.Snapshot.Coverage(scheduleKinds...)}
	if request.isMetBy(query.From.Version) && !c.Snapshot.Hosted {
		if p.Finish = p.lastSteps(c, &query); p.Finish != nil {
			p.Unread = unreadKinds(c.Snapshot)
			return p, nil
		}
	}
	minors, err := minorsBetween(query.From.Version, request)
	if err != nil {
		return nil, err
	}
	found, err := p.findRoute(ctx, c, &query)
	if err != nil {
		return nil, err
	}
	if featureSet := c.Snapshot.NoUpgradeFeatureSet(); featureSet != "" && query.From.Version.Minor() != request.Goal {
		found.NoRoute = &route.NoRoute{Why: rules.DescribeNoUpgrade(featureSet)}
	}
	if found.NoRoute != nil || c.Snapshot.Hosted {
		p.NoRoute = found.NoRoute
		p.Today = c.Policy.Judge(c.UpdateToMinor(minors[0]), c.Snapshot, nil)
		p.BackOut = backOut(c.Snapshot, nil)
		return p, nil
	}

	p.addHops(&query, found.Hops, minors)
	policyAllowsPauses := !c.Policy.CanBlock(rules.PausedPool)
	p.Unread = unreadKinds(c.Snapshot)
	p.findRemovedFeatures(c.Snapshot)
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
		if err := evaluateRisks(ctx, c, query, read.Graphs); err != nil {
			return route.Route{}, err
		}
		return search(query, read)
	case query.Connected && !c.Snapshot.Hosted:
		p.Basis = AvailableUpdates
		return query.FirstHop(), nil
	default:
		return route.Route{}, nil
	}
}

// search finds the route in the graphs that are present. If a graph is missing and the others hold no route,
// the missing graph may hold the route, so that is an error.
func search(query *route.Query, read graphs.Set) (route.Route, error) {
	found, err := query.Search(read.Graphs)
	switch {
	case read.Missing == nil || (err == nil && found.NoRoute == nil):
		return found, err
	case err != nil:
		return found, fmt.Errorf("%w. Also, %w", read.Missing, err)
	case len(found.NoRoute.Conditional) == 0:
		return found, read.Missing
	default:
		found.NoRoute.Why += " Another channel may have a recommended route, but " + read.Missing.Error() + "."
		return found, nil
	}
}

// architectureOf returns the architecture of the release of the cluster. If that is not known, it uses the nodes, and finally amd64.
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

// addHops adds the hops that are known, and then one hop for each minor version that is still missing.
func (p *Plan) addHops(query *route.Query, known []route.Hop, minors []release.Minor) {
	at := query.From.Version
	add := func(hop route.Hop, to release.Version) {
		if to == p.Goal.InGeneral() {
			to = p.Target()
		}
		p.Hops = append(p.Hops, Hop{Hop: hop, From: at, To: to})
		at = to
	}
	for _, hop := range known {
		// A hop that only names a channel has no version, and leads to the next minor.
		add(hop, cmp.Or(hop.Version, minors[0].InGeneral()))
	}
	for _, minor := range minors {
		if at.Minor().Before(minor) || len(p.Hops) == 0 { // The outline of a patch update has one hop too.
			add(route.Hop{Channel: query.LikelyChannel(minor)}, minor.InGeneral())
		}
	}
}

func unreadKinds(snapshot *cluster.Snapshot) []kind.Coverage {
	var unread []kind.Coverage
	for _, resource := range cluster.PlanKinds {
		if coverage := snapshot.Coverage(resource); coverage.Extent >= kind.Missing {
			unread = append(unread, coverage)
		}
	}
	return unread
}

// IsComplete reports whether the objects that the plan depends on are known, and no rule that can block lacked data.
func (p *Plan) IsComplete() bool {
	isIncomplete := func(hop Hop) bool { return len(hop.Verdict.NotChecked) > 0 }
	return p.Coverage.Extent == kind.Whole && len(p.Unread) == 0 && len(p.Today.NotChecked) == 0 && !slices.ContainsFunc(p.Hops, isIncomplete)
}

// minorsBetween returns the minor versions after the current version, up to the goal. The result always ends with the goal.
func minorsBetween(current release.Version, request Request) ([]release.Minor, error) {
	from, goal := current.Minor(), request.Goal
	switch {
	case current.IsZero():
		return nil, errors.New("the status of the ClusterVersion has no current version to plan from")
	case !from.IsKnown() || !goal.IsKnown():
		return nil, fmt.Errorf("this version of upgrade-guard does not know the OpenShift versions from %s to %s", from, goal)
	case !request.Exact.IsZero() && !current.Before(request.Exact):
		return nil, fmt.Errorf("the cluster is on %s, so --to must be a later release", current)
	case request.Exact.IsZero() && !from.Before(goal):
		return nil, fmt.Errorf("the cluster is on %s, so --to must be a later minor version, such as %s", current, from.Next())
	case !goal.Exists():
		return nil, fmt.Errorf("there is no OpenShift %s, because the versions continue with %d.y", goal, goal.X+1)
	case goal.StepsFrom(from) > release.MaxRouteMinors:
		return nil, fmt.Errorf("%s is more than %d minor versions after %s", goal, release.MaxRouteMinors, current)
	}
	return append(from.Between(goal), goal), nil
}
