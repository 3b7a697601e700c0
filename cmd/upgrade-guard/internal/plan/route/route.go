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

// Risk is a known issue of a conditional update. It may or may not apply to a given cluster.
type Risk struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	URL     string `json:"url"`
}

// Hop is one update.
type Hop struct {
	// Release is the zero value if the release is not known until the cluster has changed to Channel.
	Release
	Channel string
	// Risks is empty if the update is recommended.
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
	// that route that have not been accepted yet.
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
	// Connected is true if the cluster has received a response from an update service.
	Connected bool

	// channels lists the channels that contain the current release, according to the ClusterVersion.
	channels  []string
	available []availableUpdate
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
		Allows:    func(release.Version) bool { return true },
		Connected: connected,
		channels:  cv.Status.Desired.Channels,
	}
	for _, recommended := range cv.Status.AvailableUpdates {
		q.addAvailable(recommended, nil)
	}
	for _, conditional := range cv.Status.ConditionalUpdates {
		var risks []Risk
		for _, risk := range conditional.Risks {
			risks = append(risks, Risk{Name: risk.Name, Message: risk.Message, URL: risk.URL})
		}
		if len(risks) > 0 {
			q.addAvailable(conditional.Release, risks)
		}
	}
	return q
}

// addAvailable adds an update unless its release was already added. The ClusterVersion lists a conditional update as
// recommended too if none of its risks apply, and the recommended entry is added first.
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

func (q *Query) countUnaccepted(risks []Risk) int {
	count := 0
	for _, risk := range risks {
		if !slices.Contains(q.Accepted, risk.Name) {
			count++
		}
	}
	return count
}

// risksToAccept returns the risks of the hops that have not been accepted, without duplicates.
func (q *Query) risksToAccept(hops []Hop) []Risk {
	var risks []Risk
	for _, hop := range hops {
		for _, risk := range hop.Risks {
			if !slices.Contains(q.Accepted, risk.Name) {
				risks = withRisk(risks, risk)
			}
		}
	}
	return risks
}

// withRisk appends risk unless a risk with the same name is present. It never modifies the given slice.
func withRisk(risks []Risk, risk Risk) []Risk {
	if slices.ContainsFunc(risks, func(other Risk) bool { return other.Name == risk.Name }) {
		return risks
	}
	return append(slices.Clip(risks), risk)
}
