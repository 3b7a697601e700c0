package route

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

const (
	stable = "stable"
	eus    = "eus"
)

var channelOfMinor = regexp.MustCompile(`^(stable|fast|candidate|eus)-(\d+\.\d+)$`)

// channel is an update channel for one minor version, such as stable-4.18. It contains releases of that minor version
// and of the previous one. The channel of an Extended Update Support (EUS) version also contains earlier minor versions.
type channel struct {
	family string
	minor  release.Minor
}

// parseChannel returns false for a channel that is not tied to one minor version, such as the channels of OKD.
func parseChannel(name string) (channel, bool) {
	match := channelOfMinor.FindStringSubmatch(name)
	if match == nil {
		return channel{}, false
	}
	minor, err := release.ParseMinor(match[2])
	return channel{family: match[1], minor: minor}, err == nil
}

func (c channel) String() string { return c.family + "-" + c.minor.String() }

// family returns the prefix of the cluster's channel, such as stable or eus. It is empty if the channel is not tied to
// one minor version.
func (q *Query) family() string {
	if q.Channel == "" {
		return stable
	}
	own, _ := parseChannel(q.Channel)
	return own.family
}

// hasOutgrownChannel reports whether a disconnected cluster is still in the channel of an earlier minor version.
// That is normal, because an update by digest needs no change of channel.
func (q *Query) hasOutgrownChannel() bool {
	own, ok := parseChannel(q.Channel)
	return ok && !q.Connected && own.minor.Before(q.From.Version.Minor())
}

// mayUse reports whether a route may switch the cluster to channel c. A cluster in an eus channel may also use the
// stable channel of the goal, because only EUS versions have an eus channel.
func (q *Query) mayUse(c channel) bool {
	stableOfGoal := channel{family: stable, minor: q.Goal}
	return c.family == q.family() || (q.family() == eus && c == stableOfGoal)
}

// compareChannels sorts the channels of the cluster's own family first, and then by ascending minor version.
func (q *Query) compareChannels(a, b channel) int {
	foreign := func(c channel) int {
		if c.family == q.family() {
			return 0
		}
		return 1
	}
	return cmp.Or(foreign(a)-foreign(b), a.minor.StepsFrom(b.minor))
}

// Wanted is a channel whose graph a search can use.
type Wanted struct {
	Channel string
	// Required is true if the search could miss a route without this channel.
	Required bool
}

// Wanted returns the channels to search, in order of preference.
func (q *Query) Wanted() []Wanted {
	family := q.family()
	if family == "" {
		return []Wanted{{Channel: q.Channel, Required: true}}
	}
	var wanted []Wanted
	add := func(name string, required bool) {
		if !slices.ContainsFunc(wanted, func(w Wanted) bool { return w.Channel == name }) {
			wanted = append(wanted, Wanted{Channel: name, Required: required || name == q.Channel})
		}
	}
	// The first channel after the goal also contains the updates to the goal.
	from := q.From.Version.Minor()
	for minor := from; ; minor = minor.Next() {
		if family == eus && !minor.IsEUS() {
			continue
		}
		pastGoal := q.Goal.Before(minor)
		add(channel{family: family, minor: minor}.String(), minor != from && !pastGoal)
		if pastGoal {
			break
		}
	}
	if family == eus {
		add(channel{family: stable, minor: q.Goal}.String(), !q.Goal.IsEUS())
	} else {
		// The minor after 4.22 is 5.0, so the loop misses the channel of a goal of 4.23.
		add(channel{family: family, minor: q.Goal}.String(), true)
	}
	if q.Channel != "" {
		add(q.Channel, true)
	}
	return wanted
}

// laterGoals is how many minor versions past the goal WantedWithLaterChannels looks.
const laterGoals = 8

// WantedWithLaterChannels adds to Wanted the channels that a route to a later goal could use. None of those is required.
func (q *Query) WantedWithLaterChannels() []Wanted {
	wanted := q.Wanted()
	later := *q
	for range laterGoals {
		later.Goal = later.Goal.Next()
		for _, next := range later.Wanted() {
			if !slices.ContainsFunc(wanted, func(w Wanted) bool { return w.Channel == next.Channel }) {
				wanted = append(wanted, Wanted{Channel: next.Channel})
			}
		}
	}
	return wanted
}

// LikelyChannel returns the channel in which an update to a minor is usually found.
func (q *Query) LikelyChannel(minor release.Minor) string {
	family := q.family()
	if family == "" {
		return q.Channel
	}
	if family != eus {
		return channel{family: family, minor: minor}.String()
	}
	for extended := minor; !q.Goal.Before(extended); extended = extended.Next() {
		if extended.IsEUS() {
			return channel{family: eus, minor: extended}.String()
		}
	}
	return channel{family: stable, minor: minor}.String()
}
