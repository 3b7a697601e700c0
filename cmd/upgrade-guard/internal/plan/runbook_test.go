package plan_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// byHop returns what describe says of each hop of the route to 4.y, with bars between.
func byHop(t *testing.T, c *Cluster, y int, describe func(*plan.Hop) []string) string {
	t.Helper()
	pol, snapshot := c.View()
	p, err := plan.For(&source.Cluster{Version: c.Version, Policy: pol, Snapshot: snapshot}, release.Minor{X: 4, Y: y})
	require.NoError(t, err)
	var hops []string
	for i := range p.Hops {
		hops = append(hops, strings.Join(describe(&p.Hops[i]), " "))
	}
	return strings.Join(hops, "|")
}

func TestWhichHopMeetsWhat(t *testing.T) {
	paused := Pool("worker", Paused)
	for _, c := range []struct {
		cluster *Cluster
		want    string
	}{
		{New("4.16.9"), "|||"},
		{New("4.16.9", Calls("a.v1beta3.b.k8s.io", "1.32", "user"), Calls("a.v1beta1.b.k8s.io", "1.33", "user")), "||removed-apis|removed-apis"},
		{New("4.16.9", Addon("a/b", "4.17"), Addon("a/c", "4.19"), Addon("a/d", "4.20")), "|incompatible-addons||incompatible-addons"},
		{New("4.16.9", Addon("a/b", `"next"`)), "incompatible-addons|||"},
		{New("4.16.9", Nodes("rhel", 1, RHEL)), "rhel-workers|rhel-workers|rhel-workers|rhel-workers"},
		{New("4.16.9", Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new("<4.20")})), "|||allowed-versions"},
		{New("4.16.9", paused, Workload("a/b", "min=1", On("worker-1"))), "paused-pool|blocked-drain||"},
		{New("4.16.9", paused, Nodes("stuck", 1, Cordoned), Nodes("spare", 1, Roles("none"))), "unpooled-nodes paused-pool|stalled-pool||"},
		{New("4.16.9", Pool("worker", Paused, MaxUnavailable("many"))), "paused-pool|stalled-pool||"},
		{New("4.16.9", paused, Nodes("worker", 2, Cordoned, Kubelet("v1.27.1"))), "kubelet-skew paused-pool stalled-pool|||"},
		{New("4.16.9", paused, Workload("a/b", "min=1", On("worker-1")), Exempting(ExemptObjects("a/*", "blocked-drain"))), "paused-pool|||"},
		{New("4.16.9", Workload("a/b", "min=1", On("worker-1"))), "blocked-drain|blocked-drain||"},
	} {
		assert.Equal(t, c.want, byHop(t, c.cluster, 20, func(hop *plan.Hop) (rules []string) {
			for _, finding := range hop.Findings() {
				rules = append(rules, finding.Rule)
			}
			return rules
		}))
	}
}

func TestTheCommandsFitTheCluster(t *testing.T) {
	const channels, pausing, gates, updates = `channel (\S+)`, `"paused":(\w+)`, `"(ack-[^"]+)"`, `adm upgrade .*?(--to.*)`
	for i, c := range []struct {
		cluster       *Cluster
		to            int
		pattern, want string
	}{
		{New("4.16.9", Channel("fast-4.17")), 19, channels, "|fast-4.18|fast-4.19"},
		{New("4.16.9", Channel("eus-4.16")), 19, channels, "eus-4.18||stable-4.19"},
		{New("4.16.9", Channel("stable-scos-4")), 18, channels, "|"},
		{New("4.16.9"), 21, pausing, "true|false|true|false|"},
		{New("4.17.9"), 20, pausing, "|true|false"},
		{New("4.17.9", Pool("worker", Paused)), 18, pausing, "false"},
		{New("4.18.9", Pool("worker", Paused), Nodes("worker", 3, Kubelet("v1.29.1"))), 20, pausing, "false true|false"},
		{New("4.16.9", NoPool("master")), 18, pausing, "|"},
		{New("4.17.9", AdminGates(map[string]string{"ack-4.17-a": "", "ack-4.17-b": ""}, map[string]string{"ack-4.17-a": "true"})), 19, gates,
			"ack-4.17-b|ack-4.18-kube-1.32-api-removals-in-4.19"},
		{New("4.18.9", AdminGates(map[string]string{"ack-4.18-a": ""}, map[string]string{"ack-4.18-a": "true"})), 19, gates, ""},
		{New("4.16.9", Offer("4.17.3", "4.17.9"), Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new("!=4.17.9")})), 18, updates, "--to 4.17.3|--to-latest"},
		{New("4.16.9", Reports("RetrievedUpdates", "False", "RemoteFailed", "")), 17, updates, "--to-image IMAGE"},
		{New("4.22.9", Channel("stable-4.22")), 23, channels, ""},
		{New("4.16.9", Channel("")), 17, updates, "--to-image IMAGE"},
	} {
		assert.Equal(t, c.want, byHop(t, c.cluster, c.to, func(hop *plan.Hop) (found []string) {
			for _, step := range hop.Steps {
				for _, match := range regexp.MustCompile(c.pattern).FindAllStringSubmatch(strings.Join(step.Commands, "\n"), -1) {
					found = append(found, match[1])
				}
			}
			return found
		}), fmt.Sprint("case ", i))
	}
}
