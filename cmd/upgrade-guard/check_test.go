package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const manifestHead = "apiVersion: config.openshift.io/v1\nkind: ClusterVersion\nmetadata: {name: version}\n"

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "manifest.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestANamespaceIsJudgedAlone(t *testing.T) {
	teams := func(options ...Option) *Cluster {
		return New("4.18.20", append(options, Platform, Nodes("infra", 1, Roles("infra")),
			Workload("shop/ledger", "min=1", On("worker-1")), Workload("blog/web", "min=1", On("worker-0", "worker-1")))...)
	}
	onlyWorkloads := teams()
	onlyWorkloads.Version.Kind = "Other"
	onlyWorkloads.Nodes = nil
	onlyWorkloads.Pools = nil
	disabled := Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{{Name: "blocked-drain", Mode: v1alpha1.Disabled}}})
	for name, c := range map[string]struct {
		cluster   *Cluster
		namespace string
		want      string
		code      int
	}{
		"its budget blocks":          {teams(), "shop", "so pool worker will stop at the drain of 1 node (worker-1)", 1},
		"others' faults are not its": {teams(), "blog", "Its drains in a minor update: no faults found", 0},
		"no node is known":           {onlyWorkloads, "shop", "so the update will stop at the drain of 1 node (worker-1)", 1},
		"and it says so":             {onlyWorkloads, "blog", "every node is taken to be drained", 0},
		"it is exempt":               {teams(Exempting(ExemptObjects("shop/*", "blocked-drain"))), "shop", "Exempt in the policy", 0},
		"the rule is disabled":       {teams(disabled), "shop", "[blocked-drain]", 1},
		"it does not exist":          {teams(), "shpo", "nothing of namespace shpo is in standard input", 2},
	} {
		stdout, stderr, code := invoke(t, c.cluster, "upgrade-guard check -f - -n "+c.namespace)
		assert.Contains(t, stdout+stderr, c.want, name)
		assert.NotContains(t, stdout, "unpooled-nodes", name)
		assert.Equal(t, c.code, code, name)
	}
}

func TestAManifestIsLaidOverTheStoredRequest(t *testing.T) {
	stored := configv1.Update{Version: "4.18.20", Image: Image("4.18.20"), Force: true}
	c := New("4.18.20", Platform, Offer("4.19.7"), Stored(stored), Policy(v1alpha1.UpgradePolicySpec{ForbidForce: true}))
	for spec, want := range map[string]struct {
		words string
		code  int
	}{
		`spec: {desiredUpdate: {version: 4.19.7, force: false}}`:             {"[unknown-target]", 1},
		`spec: {desiredUpdate: {version: 4.19.7, image: ""}}`:                {"[forced-update]", 1},
		`spec: {desiredUpdate: {version: 4.19.7, image: "", force: false}}`:  {"to 4.19.7: no faults found", 0},
		`spec: {desiredUpdate: {version: 4.19.7, image: null, force: null}}`: {"to 4.19.7: no faults found", 0},
		`spec: {desiredUpdate: {version: "4.19", image: "", force: false}}`:  {"[unknown-target]", 1},
		`spec: {desiredUpdate: {version: 4.18.20}}`:                          {"asks for no new update", 0},
		`spec: {desiredUpdate: null}`:                                        {"asks for no new update", 0},
		`spec: {channel: fast-4.19}`:                                         {"asks for no new update", 0},
		`spec: {desiredupdate: {version: 4.19.7}}`:                           {`unknown field "spec.desiredupdate"`, 2},
		`desiredUpdate: {version: 4.19.7}`:                                   {`unknown field "desiredUpdate"`, 2},
		`spec: {desiredUpdate: {version: 4.19}}`:                             {"spec.desiredUpdate.version", 2},
		"---\n" + manifestHead:                                               {"holds 2 ClusterVersions", 2},
	} {
		stdout, stderr, code := invoke(t, c, "upgrade-guard check -f - --request "+saved(t, manifestHead+spec+"\n"))
		assert.Contains(t, stdout+stderr, want.words, spec)
		assert.Equal(t, want.code, code, spec)
	}
}

func TestAManifestsChannelVoidsTheStoredOffers(t *testing.T) {
	c := New("4.18.20", Platform, Channel("stable-4.18"), Offer("4.18.22"))
	c.Version.Status.Conditions = append(c.Version.Status.Conditions,
		configv1.ClusterOperatorStatusCondition{Type: configv1.RetrievedUpdates, Status: configv1.ConditionTrue})
	for channel, warns := range map[string]bool{"stable-4.18": true, "stable-4.19": false} {
		file := saved(t, manifestHead+"spec: {channel: "+channel+", desiredUpdate: {version: 4.19.7}}\n")
		stdout, stderr, _ := invoke(t, c, "upgrade-guard check -f - --request "+file)
		assert.Empty(t, stderr)
		assert.Equal(t, warns, strings.Contains(stdout, "[not-recommended]"), stdout)
	}
}

func TestForceAndFailOn(t *testing.T) {
	c := New("4.18.20", Platform, Offer("4.19.7"), Pool("worker", Paused), Policy(v1alpha1.UpgradePolicySpec{ForbidForce: true}))
	manifest := saved(t, manifestHead+"spec: {desiredUpdate: {version: 4.19.7}}\n")
	for _, target := range []string{"--to 4.19.7", "--to 4.19", "--request " + manifest} {
		for flags, want := range map[string]int{"": 0, "--fail-on block": 0, "--fail-on warning": 1, "--force": 1} {
			_, _, code := invoke(t, c, "upgrade-guard check -f - "+target+" "+flags)
			assert.Equal(t, want, code, target+" "+flags)
		}
	}
	_, _, code := invoke(t, New("4.18.20", Platform), "upgrade-guard check -f - --to 4.19.7 --fail-on warning")
	assert.Zero(t, code)
}

func TestNoFindingIsPrintedTwice(t *testing.T) {
	c := New("4.18.20", Platform, Offer("4.18.22", "4.19.7"), Stored(To("4.18.21")), Workload("shop/ledger", "min=1", On("worker-1")))
	stdout, _, _ := invoke(t, c, "upgrade-guard check -f -")
	assert.Equal(t, 1, strings.Count(stdout, "disruption budget shop/ledger"))
	assert.Regexp(t, `^Cluster .*\n\n.*\(the next minor\): BLOCKED\n\n  \[blocked-drain\]`, stdout)
	assert.Equal(t, 2, strings.Count(stdout, "true of this one too: blocked-drain (warns)."))
}

func TestMarkdownFitsACommentAndEveryRuleIsHeard(t *testing.T) {
	c := New("4.18.20", Platform, Offer("4.18.22"), Nodes("rhel", 1, RHEL))
	for i := range 300 {
		name := fmt.Sprint(strings.Repeat("long", 14), i)
		Pool(name, Paused)(c)
		Nodes(name, 1, Roles(name), Kubelet("v1.29.7"))(c)
		Workload(name+"/ledger", "min=1", On("worker-1"))(c)
	}
	stdout, _, _ := invoke(t, c, "upgrade-guard check -f - -o markdown")
	assert.LessOrEqual(t, len(stdout), 65536)
	for _, words := range []string{"**kubelet-skew**", "**blocked-drain**", "**rhel-workers**", "left out for lack of room", "the newest patch"} {
		assert.True(t, strings.Contains(stdout, words), words)
	}
}
