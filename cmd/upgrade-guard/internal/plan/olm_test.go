package plan_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// mentions returns the matches of a pattern in the steps of the route to 4.y. A caret marks each update of the cluster.
func mentions(t *testing.T, c *Cluster, y int, pattern string) string {
	t.Helper()
	require.NoError(t, c.LostByKeeping())
	matcher := regexp.MustCompile(`oc adm upgrade --to|` + pattern)
	return byHop(t, c, y, nil, func(hop *plan.Hop) (found []string) {
		for _, step := range hop.Steps {
			for _, match := range matcher.FindAllStringSubmatch(step.Text+"\n"+strings.Join(step.Commands, "\n"), -1) {
				if strings.HasPrefix(match[0], "oc adm upgrade") {
					match[1] = "^"
				}
				found = append(found, strings.Join(match[1:], ""))
			}
		}
		return found
	})
}

// channelsAndWaits matches a change of channel, and the version that a wait expects.
const channelsAndWaits = `"channel":"(.*?)"|-e \.(v[\d.]+)\. `

func TestOperatorsThatFollowThePlatform(t *testing.T) {
	for _, c := range []struct{ csv, channel, want string }{
		{"odf-operator.v4.16.3-rhodf", "stable-4.16", "^ stable-4.17 v4.17|^ stable-4.18 v4.18"},
		{"local-storage-operator.v4.16.0-202407", "stable", "^ v4.17|^ v4.18"},
		{"lvms-operator.v4.16.1", "stable-4.16", "^ stable-4.17 v4.17|^ stable-4.18 v4.18"},
		{"sriov-network-operator.v4.16.0-202407", "4.16", "^ 4.17 v4.17|^ 4.18 v4.18"},
		{"kubernetes-nmstate-operator.4.16.0-202407", "stable", "^ v4.17|^ v4.18"},
		{"metallb-operator.v4.16.0-202407", "stable", "^ v4.17|^ v4.18"},
		{"ptp-operator.v4.16.0-202407", "stable", "^ v4.17|^ v4.18"},
		{"nfd.4.16.0-202407", "stable", "^ v4.17|^ v4.18"},
		{"kubevirt-hyperconverged.v4.16.7", "stable", "^ v4.17|^ v4.18"},
		{"windows-machine-config-operator.v10.16.1", "stable", "^ v10.17|^ v10.18"},
		{"advanced-cluster-management.v2.11.0", "release-2.11", "^|^"},
	} {
		t.Run(c.csv, func(t *testing.T) {
			assert.Equal(t, c.want, mentions(t, New("4.16.9", Subscribed("a/b", c.csv, c.channel)), 18, channelsAndWaits))
		})
	}
}

func TestOperatorStepsFitTheCluster(t *testing.T) {
	const (
		updates   = `Update .*?\(Subscription (\S+)\)`
		approvals = `patch installplan (install-\w+)|patch installplan "(\$)`
		images    = `"image":"(.*?)"|Change its (spec.image)|(image digest)`
		manual    = "spec.installPlanApproval: Manual"
	)
	odf := func(version, channel string, changes ...string) Option {
		return Subscribed("storage/odf", "odf-operator.v"+version, channel, changes...)
	}
	pending := []string{manual, "status.state: UpgradePending", "status.installPlanRef.name: install-a"}
	ledger := Subscribed("shop/ledger", "ledger.v2.3.0", "stable-2")
	limit := func(value string) Option { return Addon("shop/ledger.v2.3.0", value) }
	for name, c := range map[string]struct {
		options       []Option
		pattern, want string
	}{
		"two versions behind":        {[]Option{odf("4.14.1", "eus-4.14")}, channelsAndWaits, "stable-4.15 v4.15 v4.16 stable-4.16 v4.16 ^ stable-4.17 v4.17|^ stable-4.18 v4.18"},
		"behind, in the new channel": {[]Option{odf("4.15.1", "stable-4.16")}, channelsAndWaits, "v4.16 ^ stable-4.17 v4.17|^ stable-4.18 v4.18"},
		"ahead":                      {[]Option{odf("4.17.1", "stable-4.17")}, channelsAndWaits, "^|^ stable-4.18 v4.18"},
		"no status":                  {[]Option{odf("4.16.1", "stable-4.16", "status: {}")}, channelsAndWaits, "^ stable-4.17 v4.17|^ stable-4.18 v4.18"},
		"a community build":          {[]Option{Subscribed("a/b", "metallb-operator.v0.14.0", "beta")}, updates, "^|^"},
		"a name like a flag":         {[]Option{Subscribed("a/--all", "nfd.4.16.0", "4.16")}, updates, "^|^"},
		"the order of the table":     {[]Option{Subscribed("a/local", "local-storage-operator.v4.16.0", "stable"), odf("4.16.1", "")}, updates, "^ storage/odf a/local|^ storage/odf a/local"},

		"a limit":                 {[]Option{ledger, limit("4.17")}, updates, "^|shop/ledger ^"},
		"a limit that allows all": {[]Option{ledger, limit("4.18")}, updates, "^|^"},
		"an invalid limit":        {[]Option{ledger, limit(`"next"`)}, updates, "shop/ledger ^|^"},
		"no Subscription":         {[]Option{limit("4.17")}, `Update OLM operator (\S+)`, "^|shop/ledger.v2.3.0 ^"},
		"the limit of a dependent": {
			[]Option{odf("4.16.1", ""), Subscribed("storage/mcg", "mcg-operator.v4.16.1", "stable-4.16"), Addon("storage/mcg-operator.v4.16.1", "4.17")},
			updates, "^ storage/odf|^ storage/odf",
		},
		"a dependent needs its manager": {
			[]Option{Subscribed("a/acm", "advanced-cluster-management.v2.11.0", ""), Subscribed("b/mce", "multicluster-engine.v2.6.0", ""), Addon("b/multicluster-engine.v2.6.0", "4.17")},
			updates, "^|a/acm ^",
		},

		"a pending InstallPlan":        {[]Option{odf("4.16.1", "", pending...)}, approvals, "^ install-a $|^ $"},
		"a patch that must come first": {[]Option{Subscribed("a/b", "kubevirt-hyperconverged.v4.16.1", "", pending...)}, approvals, "install-a $ ^ $|^ $"},
		"a manual neighbor":            {[]Option{odf("4.16.1", ""), Subscribed("storage/b", "b.v1.0.0", "", manual)}, approvals, "^ $|^ $"},
		"another namespace":            {[]Option{odf("4.16.1", ""), Subscribed("a/b", "b.v1.0.0", "", pending...)}, approvals, "^|^"},
		"a failed resolution":          {[]Option{odf("4.16.1", "", `status.conditions: [{type: ResolutionFailed, status: "True"}]`)}, `reports (\w+)`, "^ ResolutionFailed|^"},
		"a catalog that is down":       {[]Option{odf("4.16.1", ""), Catalog("index", "", "status.connectionState.lastObservedState: CONNECTING")}, `state (\w+)`, "^ CONNECTING|^"},
		"a pinned catalog":             {[]Option{ledger, Catalog("index", "m:8443/i:v4.16")}, images, "^ m:8443/i:v4.17|^ m:8443/i:v4.18"},
		"a catalog left behind":        {[]Option{ledger, Catalog("index", "m/i:v4.15")}, images, "m/i:v4.16 ^ m/i:v4.17|^ m/i:v4.18"},
		"a dated catalog":              {[]Option{ledger, Catalog("index", "m/i:v4.17-20250101")}, images, "^|^ spec.image"},
		"a catalog by digest":          {[]Option{odf("4.16.1", ""), Catalog("index", "m/i@sha256:00")}, images, "^ image digest|^"},
		"a tag of its own":             {[]Option{ledger, Catalog("index", "m/i:v1.2")}, images, "^|^"},
		"an unused catalog":            {[]Option{ledger, Catalog("other", "m/i:v4.16")}, images, "^|^"},
		"a catalog with template":      {[]Option{ledger, Catalog("index", "m/i:v4.16", "metadata.annotations: {olm.catalogImageTemplate: a}")}, images, "^|^"},
		"a default catalog": {
			[]Option{odf("4.16.1", "", "spec.source: redhat-operators"), Catalog("redhat-operators", "registry.redhat.io/redhat/redhat-operator-index:v4.16")}, images, "^|^",
		},
		"a mirror with a default name": {[]Option{odf("4.16.1", "", "spec.source: redhat-operators"), Catalog("redhat-operators", "m/i:v4.17")}, images, "^|^ m/i:v4.18"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, mentions(t, New("4.16.9", c.options...), 18, c.pattern))
		})
	}
}

func TestWorkloadUpdatesAreOffWhilePoolsArePaused(t *testing.T) {
	const pattern = `"workloadUpdateMethods":(\[.*?\])|"paused":(\w+)|-e \.(v[\d.]+)\. |(leaves them off)`
	const saved = "metadata.annotations: {" + cluster.SavedMethodsAnnotation + ": Evict}"
	virt := func(version string) Option {
		return Subscribed("openshift-cnv/virt", "kubevirt-hyperconverged.v"+version, "stable")
	}
	paused := Pool("worker", Paused)
	for name, c := range map[string]struct {
		cluster       *Cluster
		to            int
		want, backOut string
	}{
		"from the start":          {New("4.16.9", virt("4.16.1"), HyperConverged("[Evict]")), 18, `true [] ^ v4.17|^ v4.18 ["Evict"] false`, `["Evict"]`},
		"twice":                   {New("4.16.9", HyperConverged("[Evict]")), 20, `true [] ^|^ ["Evict"] false|true [] ^|^ ["Evict"] false`, `["Evict"]`},
		"the default":             {New("4.16.9", HyperConverged("null")), 18, `true [] ^|^ ["LiveMigrate"] false`, `["LiveMigrate"]`},
		"no pause":                {New("4.17.9", virt("4.17.1"), HyperConverged("[Evict]")), 18, `^ v4.18`, ""},
		"half-way":                {New("4.17.9", paused, virt("4.16.1"), HyperConverged("[]", saved)), 18, `v4.17 ^ v4.18 ["Evict"] false`, `["Evict"]`},
		"half-way, not yet off":   {New("4.17.9", paused, virt("4.16.1"), HyperConverged("[Evict]")), 18, `[] v4.17 ^ v4.18 ["Evict"] false`, `["Evict"]`},
		"unpaused, but still off": {New("4.17.9", virt("4.16.1"), HyperConverged("[]", saved)), 18, `v4.17 ["Evict"] ^ v4.18`, `["Evict"]`},
		"turned off by hand":      {New("4.17.9", paused, HyperConverged("[]")), 18, `^ ["LiveMigrate"] false`, `["LiveMigrate"]`},
		"always off":              {New("4.16.9", HyperConverged("[]")), 18, `true ^|^ leaves them off false`, ""},
		"text that is no method":  {New("4.17.9", paused, HyperConverged(`[Evict, "'; id"]`)), 18, `[] ^ ["Evict"] false`, `["Evict"]`},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, mentions(t, c.cluster, c.to, pattern))
			p, err := planFor(c.cluster, release.Minor{X: 4, Y: c.to})
			require.NoError(t, err)
			assert.Equal(t, c.backOut, regexp.MustCompile(`\[".*"\]`).FindString(p.BackOut.String()))
		})
	}
}

func TestAnOperatorThatIsUninstalledForAPauseIsInstalledAgain(t *testing.T) {
	c := New("4.16.9", Subscribed("a/b", "windows-machine-config-operator.v10.16.1", "stable"))
	assert.Equal(t, "true uninstall ^|^ false uninstalled|true uninstall ^|^ false uninstalled", mentions(t, c, 20, `"paused":(\w+)|(uninstall\w*)`))
	p, err := planFor(c, release.Minor{X: 4, Y: 20})
	require.NoError(t, err)
	assert.Contains(t, p.BackOut.String(), "install it again")
}

func TestCollectKeepsNoEnvironmentOfASubscription(t *testing.T) {
	c := New("4.16.9", Subscribed("a/b", "b.v1.0.0", "stable", "spec.config.env: [{name: PASSWORD, value: hunter2}]", "metadata.annotations: {applied: hunter2}"))
	kept := string(Kept(cluster.SubscriptionKind.Resource, c.Others[0]))
	assert.Contains(t, kept, "b.v1.0.0")
	assert.NotContains(t, kept, "hunter2")
}
