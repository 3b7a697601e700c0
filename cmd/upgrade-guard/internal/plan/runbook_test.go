package plan_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// byHop returns what describe says of each hop of the route to 4.y, with bars between. Source may be nil.
func byHop(t *testing.T, c *Cluster, y int, source graphs.Source, describe func(*plan.Hop) []string) string {
	t.Helper()
	p, err := planWith(c, plan.Request{Goal: release.Minor{X: 4, Y: y}, Graphs: source, AcceptedRisks: []string{"NodesHang"}})
	require.NoError(t, err)
	var hops []string
	for i := range p.Hops {
		hops = append(hops, strings.Join(describe(&p.Hops[i]), " "))
	}
	return strings.Join(hops, "|")
}

func TestEachFindingIsOnTheHopsThatItAffects(t *testing.T) {
	paused := Pool("worker", Paused)
	for name, c := range map[string]struct {
		cluster *Cluster
		want    string
	}{
		"a healthy cluster":                          {New("4.16.9"), "|||"},
		"APIs that two releases remove":              {New("4.16.9", Calls("a.v1beta3.b.k8s.io", "1.32", "user"), Calls("a.v1beta1.b.k8s.io", "1.33", "user")), "||removed-apis|removed-apis"},
		"OLM operators with different limits":        {New("4.16.9", Addon("a/b", "4.17"), Addon("a/c", "4.19"), Addon("a/d", "4.20")), "|incompatible-addons||incompatible-addons"},
		"an OLM operator with an invalid limit":      {New("4.16.9", Addon("a/b", `"next"`)), "incompatible-addons|||"},
		"a RHEL worker":                              {New("4.16.9", Nodes("rhel", 1, RHEL)), "rhel-workers|rhel-workers|rhel-workers|rhel-workers"},
		"a limit on versions":                        {New("4.16.9", Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new("<4.20")})), "|||allowed-versions"},
		"a PDB in a paused pool":                     {New("4.16.9", paused, Workload("a/b", "min=1", On("worker-1"))), "paused-pool|blocked-drain||"},
		"a cordoned node in a paused pool":           {New("4.16.9", paused, Nodes("stuck", 1, Cordoned), Nodes("spare", 1, Roles("none"))), "unpooled-nodes paused-pool|stalled-pool||"},
		"an invalid maxUnavailable in a paused pool": {New("4.16.9", Pool("worker", Paused, MaxUnavailable("many"))), "paused-pool|stalled-pool||"},
		"a paused pool that has to update first":     {New("4.16.9", paused, Nodes("worker", 2, Cordoned, Kubelet("v1.27.1"))), "kubelet-skew paused-pool stalled-pool|||"},
		"an exempt PDB in a paused pool":             {New("4.16.9", paused, Workload("a/b", "min=1", On("worker-1")), Exempting(ExemptObjects("a/*", "blocked-drain"))), "paused-pool|||"},
		"a PDB in a pool that the plan pauses":       {New("4.16.9", Workload("a/b", "min=1", On("worker-1"))), "blocked-drain|blocked-drain||"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, byHop(t, c.cluster, 20, nil, func(hop *plan.Hop) (rules []string) {
				for _, finding := range hop.Findings() {
					rules = append(rules, finding.Rule)
				}
				return rules
			}))
		})
	}
}

func train(t *testing.T) graphs.Source {
	t.Helper()
	source, err := graphs.NewSource(Train().SaveIn(t.TempDir()))
	require.NoError(t, err)
	return source
}

func connected(version, channel string, options ...Option) *Cluster {
	return New(version, append([]Option{Channel(channel), Train().Publish}, options...)...)
}

func TestAPatchUpdateInTheRouteHidesNoBlocker(t *testing.T) {
	c := connected("4.16.1", "stable-4.17", Nodes("spare", 1, Roles("none")), Objecting("storage", "Old", ""))
	for name, source := range map[string]graphs.Source{"with graphs": train(t), "without graphs": nil} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, "|not-upgradeable unpooled-nodes|", byHop(t, c, 18, source, func(hop *plan.Hop) []string { return hop.Verdict.Blockers() }))
		})
	}
}

func TestTheCommandsFitTheCluster(t *testing.T) {
	const (
		channels = `upgrade channel (.+)`
		pausing  = `"paused":(\w+)`
		gates    = `"(ack-[^"]+)"`
		updates  = `adm upgrade (--to.*)`
		waits    = `status --wait (.*)`
		plans    = `upgrade-guard (plan)`
	)
	graph := train(t)
	paused := Pool("worker", Paused)
	unlisted := func(c *Cluster) { c.Version.Status.Desired.Channels = []string{"stable-4.16"} }
	for name, c := range map[string]struct {
		cluster *Cluster
		to      int
		source  graphs.Source
		pattern string
		want    string
	}{
		"eus channels":                    {connected("4.16.9", "eus-4.16"), 20, graph, channels, "eus-4.18||eus-4.20|"},
		"stable channels":                 {connected("4.16.9", "stable-4.17"), 19, graph, channels, "|stable-4.18|stable-4.19"},
		"a channel that is not listed":    {connected("4.16.9", "stable-4.16", unlisted), 17, graph, channels, "stable-4.17 --allow-explicit-channel"},
		"exact versions":                  {connected("4.16.1", "eus-4.16"), 18, graph, updates, "--to 4.16.9|--to 4.17.9|--to 4.18.48"},
		"an accepted risk":                {connected("4.19.7", "stable-4.20"), 21, graph, updates, "--to 4.20.2|--to 4.21.1 --allow-not-recommended"},
		"pauses":                          {connected("4.16.1", "eus-4.16"), 20, graph, pausing, "true||false|true|false"},
		"waits":                           {connected("4.16.9", "eus-4.16"), 18, graph, waits, "10m 72h --allow-paused|72h --allow-paused 72h"},
		"by digest":                       {New("4.16.9", Channel("stable-4.16")), 17, graph, updates, "--to-image " + Image("4.17.9") + " --allow-explicit-upgrade"},
		"by digest, no change of channel": {New("4.16.9", Channel("stable-4.16")), 18, graph, channels, "|"},

		"no graph, no pause":           {connected("4.16.9", "eus-4.18"), 20, nil, pausing, "|||"},
		"no graph, one update":         {connected("4.16.9", "eus-4.18"), 20, nil, updates, "--to 4.17.9|||"},
		"no graph, plan again":         {connected("4.16.9", "eus-4.18"), 19, nil, plans, "|plan|plan"},
		"no graph, first the channel":  {connected("4.16.9", "eus-4.16"), 18, nil, channels, "eus-4.18|"},
		"no graph, a pool that's late": {connected("4.18.47", "eus-4.20", paused, Nodes("worker", 3, Kubelet("v1.29.1"))), 20, nil, pausing, "false|"},

		"an outline":                       {New("4.16.9", Reports("RetrievedUpdates", "False", "RemoteFailed", "")), 17, nil, updates, "--to-image IMAGE --allow-explicit-upgrade"},
		"an outline's pauses":              {New("4.16.9"), 21, nil, pausing, "true|false|true|false|"},
		"no pause that the policy forbids": {New("4.16.9", Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{{Name: "paused-pool", Strict: true}}})), 18, nil, pausing, "|"},
		"no pause that saves nothing":      {New("4.17.9"), 20, nil, pausing, "|true|false"},
		"a pool that is paused":            {New("4.17.9", paused), 18, nil, pausing, "false"},
		"a pool that is late":              {New("4.18.9", paused, Nodes("worker", 3, Kubelet("v1.29.1"))), 20, nil, pausing, "false true|false"},
		"no pause if pools are unread":     {New("4.16.9", NoPool("master")), 18, nil, pausing, "|"},
		"no pending acknowledgement":       {New("4.18.9", AdminGates(map[string]string{"ack-4.18-a": ""}, map[string]string{"ack-4.18-a": "true"})), 19, nil, gates, ""},
		"pending acknowledgements": {New("4.17.9", AdminGates(map[string]string{"ack-4.17-a": "", "ack-4.17-b": ""}, map[string]string{"ack-4.17-a": "true"})), 19, nil, gates,
			"ack-4.17-b|ack-4.18-kube-1.32-api-removals-in-4.19"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, byHop(t, c.cluster, c.to, c.source, func(hop *plan.Hop) (found []string) {
				for _, step := range hop.Steps {
					for _, match := range regexp.MustCompile(c.pattern).FindAllStringSubmatch(strings.Join(step.Commands, "\n"), -1) {
						found = append(found, match[1])
					}
				}
				return found
			}))
		})
	}
}

func TestBackingOutUnpausesEveryPool(t *testing.T) {
	c := New("4.16.9", Pool("gpu"), Nodes("gpu", 1, Roles("gpu")))
	p, err := planFor(c, release.Minor{X: 4, Y: 18})
	require.NoError(t, err)
	assert.Equal(t, `oc patch machineconfigpool gpu worker --type=merge -p '{"spec":{"paused":false}}'`, p.BackOut[0].Command)
}

func TestAStepNamesOnlyThePoolsThatItUnpauses(t *testing.T) {
	c := New("4.17.9", Pool("gpu", Paused), Nodes("gpu", 1, Roles("gpu")))
	steps := byHop(t, c, 18, nil, func(hop *plan.Hop) []string { return []string{hop.Steps[len(hop.Steps)-1].Text} })
	assert.Equal(t, "Unpause MachineConfigPool gpu, and wait until the nodes have rebooted and updated:", steps)
}
