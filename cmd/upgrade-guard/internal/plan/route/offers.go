package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// FirstHop returns as much of the route as a connected cluster shows with no graph: one hop.
// A release joins a later minor's channel only once a way leads from it into that minor, so the offers' channels are the guide.
func (q *Query) FirstHop() Route {
	later := q.laterChannels(q.From.Version, q.channels)
	isInLaterChannel := slices.ContainsFunc(later, func(c channel) bool { return c.String() == q.Channel })
	if len(later) > 0 && !isInLaterChannel {
		// The hop's release is known only once the cluster has fetched that channel's offers.
		nearest := slices.MinFunc(later, q.compareChannels)
		return Route{Hops: []Hop{{Channel: nearest.String()}}}
	}

	onward := slices.DeleteFunc(slices.Clone(q.offers), func(o offer) bool { return !q.isOnward(o) })
	allowed := slices.DeleteFunc(slices.Clone(onward), func(o offer) bool { return !q.Allows(o.Version) })
	if len(allowed) == 0 {
		return Route{NoRoute: &NoRoute{Why: q.whyNoOffer(len(onward) > 0)}}
	}
	best := slices.MinFunc(allowed, q.compareOffers)
	hops := []Hop{best.Hop}
	if toAccept := q.risksToAccept(hops); len(toAccept) > 0 {
		why := fmt.Sprintf("Every update on offer that leads from %s towards %s has a risk for this cluster.", q.From.Version, q.Goal)
		return Route{NoRoute: &NoRoute{Why: why, Conditional: hops, ToAccept: toAccept}}
	}
	return Route{Hops: hops}
}

// laterChannels returns those of a release's channels that the cluster may use, and that are of a later minor.
func (q *Query) laterChannels(version release.Version, names []string) []channel {
	var later []channel
	for _, name := range names {
		if c, ok := parseChannel(name); ok && q.mayUse(c) && version.Minor().Before(c.minor) {
			later = append(later, c)
		}
	}
	return later
}

// reach returns how far towards the goal an offer's channels show a way. A channel that spans all minors is taken to reach the goal.
func (q *Query) reach(o offer) release.Minor {
	if q.family() == "" {
		return q.Goal
	}
	reach := o.Version.Minor()
	for _, c := range q.laterChannels(o.Version, o.channels) {
		if reach.Before(c.minor) {
			reach = c.minor
		}
	}
	if q.Goal.Before(reach) {
		return q.Goal
	}
	return reach
}

// isOnward reports whether an offer is of the goal, or is known to be no dead end.
func (q *Query) isOnward(o offer) bool {
	minor := o.Version.Minor()
	return q.leadsOn(q.From.Version, o.Version) && (minor == q.Goal || minor.Before(q.reach(o)))
}

// compareOffers puts first one that may be taken, then a minor update, the furthest reach, the fewest risks and the newest release.
func (q *Query) compareOffers(a, b offer) int {
	needsAcceptance := func(o offer) int {
		if q.countUnaccepted(o.Risks) > 0 {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(needsAcceptance(a), needsAcceptance(b)),
		b.Version.Minor().StepsFrom(a.Version.Minor()),
		q.reach(b).StepsFrom(q.reach(a)),
		cmp.Compare(len(a.Risks), len(b.Risks)),
		release.Compare(b.Version, a.Version),
	)
}

func (q *Query) whyNoOffer(barred bool) string {
	from := q.From.Version
	channel := text.Clip(q.Channel, maxShownBytes)
	switch {
	case barred:
		return fmt.Sprintf("The policy's allowedVersions bars every update on offer that leads from %s towards %s.", from, q.Goal)
	case len(q.offers) == 0 && len(q.channels) == 0:
		return fmt.Sprintf("Channel %s does not hold %s, so nothing is on offer. Change to a channel that does, such as %s, and plan again.",
			channel, from, q.LikelyChannel(from.Minor()))
	default:
		return fmt.Sprintf("Channel %s offers no update from %s that is of %s, or in a later minor's channel. "+
			"A new release joins the next channel only after some days, so plan again then.", channel, from, q.Goal)
	}
}
