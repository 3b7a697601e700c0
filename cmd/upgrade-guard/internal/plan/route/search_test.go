package route_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

func queryTo(y int, c *Cluster) *route.Query {
	return new(route.NewQuery(c.Version, release.Minor{X: 4, Y: y}))
}

func search(t require.TestingT, q *route.Query, graphs Graphs) (route.Route, error) {
	var parsed []*route.Graph
	for _, wanted := range q.Wanted() {
		if entries, found := graphs[wanted.Channel]; found {
			graph, err := route.Parse(wanted.Channel, wanted.Channel+".json", Graph(entries...))
			require.NoError(t, err)
			parsed = append(parsed, graph)
		}
	}
	return q.Search(parsed)
}

// summary gives each hop as VERSION@CHANNEL, or else why there is none, and the risks that would have to be accepted.
func summary(found route.Route) string {
	var words []string
	for _, hop := range found.Hops {
		words = append(words, hop.Version.String()+"@"+hop.Channel)
	}
	if found.NoRoute != nil {
		words = append(words, found.NoRoute.Why)
		for _, risk := range found.NoRoute.ToAccept {
			words = append(words, risk.Name)
		}
	}
	return strings.Join(words, " ")
}

func allowing(constraint string) func(*route.Query) {
	return func(q *route.Query) { q.Allows = release.NewRange(constraint).Contains }
}

func accepting(q *route.Query) { q.Accepted = []string{"NodesHang"} }

func asIs(*route.Query) {}

func TestSearch(t *testing.T) {
	on := func(version, channel string, options ...Option) *Cluster {
		return New(version, append([]Option{Channel(channel), Train().Publish}, options...)...)
	}
	noAvailableUpdates := func(c *Cluster) { c.Version.Status.AvailableUpdates = nil }
	for name, c := range map[string]struct {
		query  *route.Query
		change func(*route.Query)
		want   string
	}{
		"past a release that is too new": {queryTo(20, on("4.16.9", "eus-4.16")), asIs, "4.17.9@eus-4.18 4.18.47@eus-4.18 4.19.7@eus-4.20 4.20.2@eus-4.20"},
		"from one that is too old":       {queryTo(18, on("4.16.1", "stable-4.16")), asIs, "4.16.9@stable-4.16 4.17.9@stable-4.17 4.18.48@stable-4.18"},
		"within allowedVersions":         {queryTo(18, on("4.16.9", "eus-4.16")), allowing("!=4.17.9"), "4.17.3@eus-4.18 4.18.47@eus-4.18"},
		"with no channel":                {queryTo(17, New("4.16.9", Channel(""))), asIs, "4.17.9@stable-4.17"},
		"an accepted risk":               {queryTo(21, on("4.19.7", "stable-4.20")), accepting, "4.20.2@stable-4.20 4.21.1@stable-4.21"},
		"a risk that does not apply":     {queryTo(21, on("4.20.2", "stable-4.21", Offer("4.21.1"))), asIs, "4.21.1@stable-4.21"},
		"an update newer than the graph": {queryTo(20, on("4.19.7", "stable-4.20", Offer("4.20.5"))), asIs, "4.20.5@stable-4.20"},
		"an update that was withdrawn":   {queryTo(20, on("4.19.7", "stable-4.20", noAvailableUpdates)), asIs, "No recommended update leads from 4.19.7 towards 4.20."},
		"no further update":              {queryTo(19, on("4.18.48", "stable-4.18")), asIs, "No recommended update leads from 4.18.48 towards 4.19."},
		"a risk":                         {queryTo(21, on("4.19.7", "stable-4.20")), asIs, "Recommended updates reach 4.20.2, but no recommended update continues to 4.21. NodesHang"},
		"excluded by allowedVersions": {queryTo(20, on("4.18.47", "stable-4.18")), allowing("<4.20"),
			"Recommended updates reach 4.19.7, but no recommended update continues to 4.20. A route exists, but the policy's allowedVersions excludes its hop from 4.19.7 to 4.20.2."},
	} {
		t.Run(name, func(t *testing.T) {
			c.change(c.query)
			found, err := search(t, c.query, Train())
			require.NoError(t, err)
			assert.Equal(t, c.want, summary(found))
		})
	}
}

func TestFirstHop(t *testing.T) {
	on := func(version, channel string) *Cluster { return New(version, Channel(channel), Train().Publish) }
	okd := New("4.18.0-okd-scos.9", Channel("stable-scos-4"), Offer("4.18.0-okd-scos.10", "4.19.0-okd-scos.1"))
	for name, c := range map[string]struct {
		query  *route.Query
		change func(*route.Query)
		want   string
	}{
		"the nearest channel":         {queryTo(20, on("4.16.9", "stable-4.16")), asIs, "@stable-4.17"},
		"eus first":                   {queryTo(17, on("4.16.9", "eus-4.16")), asIs, "@eus-4.18"},
		"a patch, if too old":         {queryTo(20, on("4.16.1", "eus-4.18")), asIs, "4.16.9@eus-4.18"},
		"not the newest, if it ends":  {queryTo(20, on("4.17.9", "eus-4.18")), asIs, "4.18.47@eus-4.18"},
		"the newest of the goal":      {queryTo(18, on("4.17.9", "eus-4.18")), asIs, "4.18.48@eus-4.18"},
		"within allowedVersions":      {queryTo(18, on("4.17.9", "eus-4.18")), allowing("!=4.18.48"), "4.18.47@eus-4.18"},
		"a channel of all minors":     {queryTo(20, okd), asIs, "4.19.0-okd-scos.1@stable-scos-4"},
		"an accepted risk":            {queryTo(21, on("4.20.2", "stable-4.21")), accepting, "4.21.1@stable-4.21"},
		"a risk":                      {queryTo(21, on("4.20.2", "stable-4.21")), asIs, "Every available update from 4.20.2 towards 4.21 has a known risk for this cluster. NodesHang"},
		"excluded by allowedVersions": {queryTo(18, on("4.17.9", "eus-4.18")), allowing("<4.18"), "The policy's allowedVersions excludes every available update from 4.17.9 towards 4.18."},
		"no further update": {queryTo(19, on("4.18.48", "stable-4.18")), asIs, "Channel stable-4.18 has no update from 4.18.48 to 4.19, or to a release that is in the channel of a later minor version. " +
			"New releases are added to the next channel after several days. Run plan again later."},
		"the wrong channel": {queryTo(19, on("4.18.49", "stable-4.19")), asIs,
			"Channel stable-4.19 does not contain 4.18.49, so no update is available. Change to a channel that contains this release, such as stable-4.18, and run plan again."},
	} {
		t.Run(name, func(t *testing.T) {
			c.change(c.query)
			assert.Equal(t, c.want, summary(c.query.FirstHop()))
		})
	}
}

// path is a way through random graphs.
type path struct {
	versions []string
	risks    int
}

// allPaths tries every way from the end of a path. Versions here sort as text.
func allPaths(from path, updates []string, barred string) []path {
	at := from.versions[len(from.versions)-1]
	if strings.HasPrefix(at, "4.13.") {
		return []path{from}
	}
	var paths []path
	for _, entry := range updates {
		update, risks, _ := strings.Cut(entry, "?")
		if to, leaves := strings.CutPrefix(update, at+">"); leaves && to != barred {
			onward := path{versions: append(slices.Clone(from.versions), to), risks: from.risks + strings.Count(risks, "Open")}
			paths = append(paths, allPaths(onward, updates, barred)...)
		}
	}
	return paths
}

func TestTheSearchAgreesWithBruteForce(t *testing.T) {
	outcomes := map[string]bool{}
	random.Check(t, func(t *rapid.T) {
		graphs := Graphs{"stable-4.10": {"4.10.0"}}
		var updates []string
		for from := range 9 {
			for to := from + 1; to < min(12, from/3*3+6); to++ {
				risks := rapid.SampledFrom([]string{"none", "none", "", "", "?NodesHang", "?OpenA", "?OpenA?OpenB"}).Draw(t, "update")
				if risks != "none" {
					update := fmt.Sprintf("4.%d.%d>4.%d.%d%s", 10+from/3, from%3, 10+to/3, to%3, risks)
					channel := fmt.Sprintf("stable-4.%d", 10+to/3)
					graphs[channel] = append(graphs[channel], update)
					updates = append(updates, update)
				}
			}
		}
		barred := rapid.SampledFrom([]string{"4.0.0", "4.11.2", "4.12.2", "4.13.2"}).Draw(t, "excluded by allowedVersions")
		q := queryTo(13, New("4.10.0", Channel("stable-4.10")))
		accepting(q)
		allowing("!=" + barred)(q)
		found, err := search(t, q, graphs)
		require.NoError(t, err)

		paths := allPaths(path{versions: []string{"4.10.0"}}, updates, barred)
		if len(paths) == 0 {
			outcomes["closed"] = true
			require.Empty(t, found.NoRoute.Conditional)
			return
		}
		backwards := func(p path) []string {
			versions := slices.Clone(p.versions)
			slices.Reverse(versions)
			return versions
		}
		best := slices.MinFunc(paths, func(a, b path) int {
			return cmp.Or(a.risks-b.risks, len(a.versions)-len(b.versions), slices.Compare(backwards(b), backwards(a)))
		})
		hops := found.Hops
		if best.risks > 0 {
			outcomes["conditional"] = true
			require.Empty(t, hops)
			hops = found.NoRoute.Conditional
		} else {
			outcomes["open"] = true
		}
		versions := []string{"4.10.0"}
		for _, hop := range hops {
			versions = append(versions, hop.Version.String())
		}
		require.Equal(t, best.versions, versions)
	})
	assert.Len(t, outcomes, 3)
}

func TestAnOlderGraphOfAnotherChannelHidesNoRiskThatTheClusterKnows(t *testing.T) {
	c := New("4.19.7", Channel("stable-4.20"), Train().Publish)
	c.Version.Status.AvailableUpdates = nil
	c.Version.Status.ConditionalUpdates = []configv1.ConditionalUpdate{{
		Release: configv1.Release{Version: "4.20.2", Image: Image("4.20.2")},
		Risks:   []configv1.ConditionalUpdateRisk{{Name: "FoundToday"}},
	}}
	graphs := Train()
	graphs["stable-4.21"] = graphs["stable-4.20"]
	found, err := search(t, queryTo(20, c), graphs)
	require.NoError(t, err)
	assert.Equal(t, "No recommended update leads from 4.19.7 towards 4.20. FoundToday", summary(found))
}
