package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// FirstHop returns the first hop of the route, which is all that a connected cluster can show without update graphs. A
// release is added to the channel of a later minor version only when an update path to that minor version exists.
// FirstHop therefore chooses an update by the channels that its release belongs to.
func (q *Query) FirstHop() Route {
	later := q.laterChannels(q.From.Version, q.channels)
	isInLaterChannel := slices.ContainsFunc(later, func(c channel) bool { return c.String() == q.Channel })
	if q.From.Version.Minor() != q.Goal && len(later) > 0 && !isInLaterChannel {
		// The release of this hop is not known until the cluster has fetched the available updates of that channel.
		nearest := slices.MinFunc(later, q.compareChannels)
		return Route{Hops: []Hop{{Channel: nearest.String()}}}
	}

	useful := slices.DeleteFunc(slices.Clone(q.available), func(u availableUpdate) bool { return !q.isUseful(u) })
	allowed := slices.DeleteFunc(slices.Clone(useful), func(u availableUpdate) bool { return !q.Allows(u.Version) })
	if len(allowed) == 0 {
		return Route{NoRoute: &NoRoute{Why: q.whyNoUpdate(len(useful) > 0)}}
	}
	best := slices.MinFunc(allowed, q.compareUpdates)
	hops := []Hop{best.Hop}
	if toAccept := q.risksToAccept(hops); len(toAccept) > 0 {
		why := fmt.Sprintf("Every available update from %s towards %s has a known risk for this cluster.", q.From.Version, q.goalName())
		return Route{NoRoute: &NoRoute{Why: why, Conditional: hops, ToAccept: toAccept}}
	}
	return Route{Hops: hops}
}

// laterChannels returns the channels among names that the cluster may use and that belong to a later minor version.
func (q *Query) laterChannels(version release.Version, names []string) []channel {
	var later []channel
	for _, name := range names {
		if c, ok := parseChannel(name); ok && q.mayUse(c) && version.Minor().Before(c.minor) {
			later = append(later, c)
		}
	}
	return later
}

// furthestMinor returns the latest minor version, up to the goal, that the channels of an available update show to be
// reachable. A channel that is not tied to one minor version is assumed to reach the goal.
func (q *Query) furthestMinor(u availableUpdate) release.Minor {
	if q.family() == "" {
		return q.Goal
	}
	reach := u.Version.Minor()
	for _, c := range q.laterChannels(u.Version, u.channels) {
		if reach.Before(c.minor) {
			reach = c.minor
		}
	}
	if q.Goal.Before(reach) {
		return q.Goal
	}
	return reach
}

// isUseful reports whether an available update either reaches the goal, or is known to allow a further update towards
// the goal.
func (q *Query) isUseful(u availableUpdate) bool {
	minor := u.Version.Minor()
	return q.leadsTowardsGoal(q.From.Version, u.Version) && (q.isGoal(u.Version) || minor.Before(q.furthestMinor(u)))
}

// compareUpdates sorts the best update first. In order of importance, it prefers no unaccepted risks, a later minor
// version, a later reachable minor version, fewer risks that may apply, and a newer release.
func (q *Query) compareUpdates(a, b availableUpdate) int {
	needsAcceptance := func(u availableUpdate) int {
		if q.countToAccept(u.Risks) > 0 {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(needsAcceptance(a), needsAcceptance(b)),
		b.Version.Minor().StepsFrom(a.Version.Minor()),
		q.furthestMinor(b).StepsFrom(q.furthestMinor(a)),
		cmp.Compare(q.countApplicable(a.Risks), q.countApplicable(b.Risks)),
		release.Compare(b.Version, a.Version),
	)
}

func (q *Query) whyNoUpdate(excludedByPolicy bool) string {
	from := q.From.Version
	channel := text.Clip(q.Channel, maxShownBytes)
	switch {
	case excludedByPolicy:
		return fmt.Sprintf("The policy's allowedVersions excludes every available update from %s towards %s.", from, q.goalName())
	case len(q.available) == 0 && len(q.channels) == 0:
		return fmt.Sprintf("Channel %s does not contain %s, so no update is available. "+
			"Change to a channel that contains this release, such as %s, and run plan again.",
			channel, from, q.LikelyChannel(from.Minor()))
	case !q.Exact.IsZero() && q.Goal.StepsFrom(from.Minor()) <= 1:
		return fmt.Sprintf("Channel %s has no direct update from %s to %s. To search for a route with more hops, use --graph.", channel, from, q.Exact)
	default:
		return fmt.Sprintf("Channel %s has no update from %s to %s, or to a release that is in the channel of a later minor version. "+
			"New releases are added to the next channel after several days. Run plan again later.", channel, from, q.Goal)
	}
}
