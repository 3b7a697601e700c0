// Package route finds the sequence of updates that takes a cluster to a later minor version. With update graphs, it
// finds the whole route. Without them, it finds the first hop among the cluster's available updates.
package route

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Release is a version and its image.
type Release struct {
	Version release.Version
	Image   string
}

// Digest returns the digest of the release image. It is empty if the image is referenced by tag.
func (r Release) Digest() string {
	_, digest, _ := strings.Cut(r.Image, "@")
	return digest
}

// Hop is one update.
type Hop struct {
	// Release is the zero value if the release is not known until the cluster has changed to Channel.
	Release
	Channel string
	// Risks is empty unless the update is conditional.
	Risks []Risk
}

// Route holds either the hops that lead to the goal, or the reason why there are none.
type Route struct {
	Hops []Hop
	// NoRoute is nil if a route was found.
	NoRoute *NoRoute
}

// NoRoute explains why no recommended route to the goal exists.
type NoRoute struct {
	Why string
	// Conditional is the route with the fewest risks, if conditional updates lead to the goal. ToAccept lists the risks of
	// that route that may apply and have not been accepted yet.
	Conditional []Hop
	ToAccept    []Risk
}

// Query describes the cluster's current release and channel, and the minor version that it should reach.
type Query struct {
	From    Release
	Channel string
	Goal    release.Minor
	// Exact is the release of Goal that the route must end on. It is zero if any release of Goal is enough.
	Exact release.Version
	// Allows reports whether the policy allows an update to a release.
	Allows func(release.Version) bool
	// Accepted has the names of the risks that the admin accepts.
	Accepted []string
	// Answers has what the cluster's monitoring has said about the risks.
	Answers Answers
	// Connected is true if the cluster has received a response from an update service.
	Connected bool

	// channels lists the channels that contain the current release, according to the ClusterVersion.
	channels  []string
	available []availableUpdate
	// isOptimistic makes a search assume that the cluster is not exposed to a risk whose query has not been asked.
	isOptimistic bool
}

// availableUpdate is a recommended or conditional update that the ClusterVersion lists.
type availableUpdate struct {
	Hop
	// channels lists the channels that contain the target release.
	channels []string
}

// NewQuery returns the query for a cluster, with every release allowed and no risk accepted.
func NewQuery(cv *configv1.ClusterVersion, goal release.Minor) Query {
	retrieved := cluster.FindCondition(cv.Status.Conditions, configv1.RetrievedUpdates)
	// VersionNotFound is also a response. It means that the channel does not contain the cluster's release.
	connected := retrieved != nil && (retrieved.Status == configv1.ConditionTrue || retrieved.Reason == "VersionNotFound")
	q := Query{
		From:      Release{Version: update.Current(cv), Image: cv.Status.Desired.Image},
		Channel:   cv.Spec.Channel,
		Goal:      goal,
		Allows:    anyRelease,
		Answers:   Answers{},
		Connected: connected,
		channels:  cv.Status.Desired.Channels,
	}
	for i := range cv.Status.ConditionalUpdates {
		// The ClusterVersion lists a conditional update as recommended too if none of its risks apply.
		conditional := &cv.Status.ConditionalUpdates[i]
		isRecommended := slices.ContainsFunc(cv.Status.AvailableUpdates, func(r configv1.Release) bool { return r.Version == conditional.Release.Version })
		if len(conditional.Risks) > 0 {
			q.addAvailable(conditional.Release, reportedRisks(conditional, isRecommended))
		}
	}
	for _, recommended := range cv.Status.AvailableUpdates {
		q.addAvailable(recommended, nil)
	}
	return q
}

// addAvailable adds an update unless its release was already added.
func (q *Query) addAvailable(target configv1.Release, risks []Risk) {
	version, err := release.Parse(target.Version)
	if err != nil || slices.ContainsFunc(q.available, func(u availableUpdate) bool { return u.Version == version }) {
		return
	}
	hop := Hop{Release: Release{Version: version, Image: target.Image}, Channel: q.Channel, Risks: risks}
	q.available = append(q.available, availableUpdate{Hop: hop, channels: target.Channels})
}

// IsAvailable reports whether the ClusterVersion already lists the hop, without a change of channel.
func (q *Query) IsAvailable(hop Hop) bool {
	return hop.Channel == q.Channel && slices.ContainsFunc(q.available, func(u availableUpdate) bool { return u.Version == hop.Version })
}

// IsUnlistedChannel reports whether the ClusterVersion lists the channels of its release and channel is not among them.
// In that case, oc refuses to change to the channel.
func (q *Query) IsUnlistedChannel(channel string) bool {
	return len(q.channels) > 0 && !slices.Contains(q.channels, channel)
}

// isGoal reports whether a route may end on a release.
func (q *Query) isGoal(version release.Version) bool {
	return version.Minor() == q.Goal && (q.Exact.IsZero() || version == q.Exact)
}

// goalName returns the goal as the user gave it.
func (q *Query) goalName() string { return cmp.Or(q.Exact.String(), q.Goal.String()) }

// leadsTowardsGoal reports whether an update can be part of a route to the goal. The update must go to a newer release,
// must not skip a minor version, and must not go past the goal.
func (q *Query) leadsTowardsGoal(from, to release.Version) bool {
	goesForwards := to != from && !to.Before(from)
	skipsAMinor := to.Minor().StepsFrom(from.Minor()) > 1
	passesGoal := q.Goal.Before(to.Minor()) || (!q.Exact.IsZero() && q.Exact.Before(to))
	return goesForwards && !skipsAMinor && !passesGoal
}
