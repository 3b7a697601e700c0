// Package route finds the way to a later minor: all of it in update graphs, or else its first hop in the cluster's own offers.
package route

import (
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

// Digest returns the digest of the release's image. It is empty for an image by tag.
func (r Release) Digest() string {
	_, digest, _ := strings.Cut(r.Image, "@")
	return digest
}

// Risk is a known fault of an update, which may or may not apply to a cluster.
type Risk struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	URL     string `json:"url"`
}

// Hop is one update.
type Hop struct {
	// Release is zero if it will be known only once the cluster is in the channel.
	Release
	Channel string
	// Risks is empty if the update is recommended.
	Risks []Risk
}

// Route is the hops to take, or why there are none.
type Route struct {
	Hops []Hop
	// NoRoute is nil unless there is no way on.
	NoRoute *NoRoute
}

// NoRoute is where and why the way ends.
type NoRoute struct {
	Why string
	// Conditional is the way on with the fewest risks, if there is one, and ToAccept those of its risks that are not accepted yet.
	Conditional []Hop
	ToAccept    []Risk
}

// Query is where a cluster stands, and where it is to go.
type Query struct {
	From    Release
	Channel string
	Goal    release.Minor
	// Allows tells whether the policy lets the cluster go to a release.
	Allows func(release.Version) bool
	// Accepted has the names of the risks that the admin accepts.
	Accepted []string
	// Connected is set if the cluster has had an answer from an update service.
	Connected bool

	// channels are those that the cluster knows to hold its release.
	channels []string
	offers   []offer
}

// offer is an update that the cluster lists.
type offer struct {
	Hop
	// channels are those that hold its release.
	channels []string
}

// NewQuery returns the query for a cluster, with every release allowed and no risk accepted.
func NewQuery(cv *configv1.ClusterVersion, goal release.Minor) Query {
	retrieved := cluster.FindCondition(cv.Status.Conditions, configv1.RetrievedUpdates)
	// VersionNotFound is an answer too: the channel lacks the cluster's release.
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
		q.addOffer(recommended, nil)
	}
	for _, conditional := range cv.Status.ConditionalUpdates {
		var risks []Risk
		for _, risk := range conditional.Risks {
			risks = append(risks, Risk{Name: risk.Name, Message: risk.Message, URL: risk.URL})
		}
		if len(risks) > 0 {
			q.addOffer(conditional.Release, risks)
		}
	}
	return q
}

// addOffer keeps the first offer of a release. The cluster lists a conditional update whose risks do not apply as recommended too.
func (q *Query) addOffer(offered configv1.Release, risks []Risk) {
	version, err := release.Parse(offered.Version)
	if err != nil || slices.ContainsFunc(q.offers, func(o offer) bool { return o.Version == version }) {
		return
	}
	hop := Hop{Release: Release{Version: version, Image: offered.Image}, Channel: q.Channel, Risks: risks}
	q.offers = append(q.offers, offer{Hop: hop, channels: offered.Channels})
}

// IsAvailable reports whether the cluster lists a hop as it stands, with no change of channel.
func (q *Query) IsAvailable(hop Hop) bool {
	return hop.Channel == q.Channel && slices.ContainsFunc(q.offers, func(o offer) bool { return o.Version == hop.Version })
}

// IsUnlistedChannel reports whether the cluster lists the channels of its release, and not that one. Then oc would refuse to change to it.
func (q *Query) IsUnlistedChannel(channel string) bool {
	return len(q.channels) > 0 && !slices.Contains(q.channels, channel)
}

// leadsOn reports whether an update is one that a route to the goal may have: forwards, by a minor at most, and not past the goal.
func (q *Query) leadsOn(from, to release.Version) bool {
	goesForwards := to != from && !to.Before(from)
	skipsAMinor := to.Minor().StepsFrom(from.Minor()) > 1
	passesGoal := q.Goal.Before(to.Minor())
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

// risksToAccept returns each risk of the hops that is not accepted, once.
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

// withRisk adds a risk unless one of its name is there. It never changes the slice that it is given.
func withRisk(risks []Risk, risk Risk) []Risk {
	if slices.ContainsFunc(risks, func(other Risk) bool { return other.Name == risk.Name }) {
		return risks
	}
	return append(slices.Clip(risks), risk)
}
