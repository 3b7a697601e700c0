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
		want      string // This is a regular expression.
		code      int
	}{
		"its PDB blocks a drain":                {teams(), "shop", `\[blocked-drain\] .*shop/ledger.*worker-1`, 1},
		"other namespaces are ignored":          {teams(), "blog", "Node drains during a minor update: no problems found", 0},
		"without nodes, its PDB blocks a drain": {onlyWorkloads, "shop", `\[blocked-drain\] .*shop/ledger.*worker-1`, 1},
		"without nodes, the report has a note":  {onlyWorkloads, "blog", "Note: .*every node", 0},
		"it is exempt":                          {teams(Exempting(ExemptObjects("shop/*", "blocked-drain"))), "shop", "Exemptions in the policy", 0},
		"the rule is disabled":                  {teams(disabled), "shop", `\[blocked-drain\]`, 1},
		"it does not exist":                     {teams(), "shpo", "there is no object of namespace shpo in standard input", 2},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, code := invoke(t, c.cluster, "upgrade-guard check -f - -n "+c.namespace)
			assert.Regexp(t, c.want, stdout+stderr)
			assert.NotContains(t, stdout, "unpooled-nodes")
			assert.Equal(t, c.code, code)
		})
	}
}

func TestAManifestIsMergedWithTheStoredRequest(t *testing.T) {
	stored := configv1.Update{Version: "4.18.20", Image: Image("4.18.20"), Force: true}
	c := New("4.18.20", Platform, Offer("4.19.7"), Stored(stored), Policy(v1alpha1.UpgradePolicySpec{ForbidForce: true}))
	for spec, want := range map[string]struct {
		words string
		code  int
	}{
		`spec: {desiredUpdate: {version: 4.19.7, force: false}}`:             {"[unknown-target]", 1},
		`spec: {desiredUpdate: {version: 4.19.7, image: ""}}`:                {"[forced-update]", 1},
		`spec: {desiredUpdate: {version: 4.19.7, image: "", force: false}}`:  {"to 4.19.7: no problems found", 0},
		`spec: {desiredUpdate: {version: 4.19.7, image: null, force: null}}`: {"to 4.19.7: no problems found", 0},
		`spec: {desiredUpdate: {version: "4.19", image: "", force: false}}`:  {"[unknown-target]", 1},
		`spec: {desiredUpdate: {version: 4.18.20}}`:                          {"does not request a new update", 0},
		`spec: {desiredUpdate: null}`:                                        {"does not request a new update", 0},
		`spec: {channel: fast-4.19}`:                                         {"does not request a new update", 0},
		`spec: {desiredupdate: {version: 4.19.7}}`:                           {`unknown field "spec.desiredupdate"`, 2},
		`desiredUpdate: {version: 4.19.7}`:                                   {`unknown field "desiredUpdate"`, 2},
		`spec: {desiredUpdate: {version: 4.19}}`:                             {"spec.desiredUpdate.version", 2},
		"---\n" + manifestHead:                                               {"contains 2 ClusterVersions", 2},
	} {
		t.Run(spec, func(t *testing.T) {
			stdout, stderr, code := invoke(t, c, "upgrade-guard check -f - --request "+saved(t, manifestHead+spec+"\n"))
			assert.Contains(t, stdout+stderr, want.words)
			assert.Equal(t, want.code, code)
		})
	}
}

func TestAManifestWithAnotherChannelIgnoresTheAvailableUpdates(t *testing.T) {
	c := New("4.18.20", Platform, Channel("stable-4.18"), Offer("4.18.22"))
	c.Version.Status.Conditions = append(c.Version.Status.Conditions,
		configv1.ClusterOperatorStatusCondition{Type: configv1.RetrievedUpdates, Status: configv1.ConditionTrue})
	for channel, warns := range map[string]bool{"stable-4.18": true, "stable-4.19": false} {
		t.Run(channel, func(t *testing.T) {
			file := saved(t, manifestHead+"spec: {channel: "+channel+", desiredUpdate: {version: 4.19.7}}\n")
			stdout, stderr, _ := invoke(t, c, "upgrade-guard check -f - --request "+file)
			assert.Empty(t, stderr)
			assert.Equal(t, warns, strings.Contains(stdout, "[not-recommended]"), stdout)
		})
	}
}

func TestForceAndFailOn(t *testing.T) {
	c := New("4.18.20", Platform, Offer("4.19.7"), Pool("worker", Paused), Policy(v1alpha1.UpgradePolicySpec{ForbidForce: true}))
	manifest := saved(t, manifestHead+"spec: {desiredUpdate: {version: 4.19.7}}\n")
	for name, target := range map[string]string{"a release": "--to 4.19.7", "a minor version": "--to 4.19", "a manifest": "--request " + manifest} {
		for flags, want := range map[string]int{"": 0, "--fail-on block": 0, "--fail-on warning": 1, "--force": 1} {
			t.Run(strings.TrimSpace(name+" "+flags), func(t *testing.T) {
				_, _, code := invoke(t, c, "upgrade-guard check -f - "+target+" "+flags)
				assert.Equal(t, want, code)
			})
		}
	}
	_, _, code := invoke(t, New("4.18.20", Platform), "upgrade-guard check -f - --to 4.19.7 --fail-on warning")
	assert.Zero(t, code)
}

func TestNoFindingIsPrintedTwice(t *testing.T) {
	c := New("4.18.20", Platform, Offer("4.18.22", "4.19.7"), Stored(To("4.18.21")), Workload("shop/ledger", "min=1", On("worker-1")))
	stdout, _, _ := invoke(t, c, "upgrade-guard check -f -")
	assert.Equal(t, 1, strings.Count(stdout, "[blocked-drain]"))
	assert.Regexp(t, `^Cluster .*\n\n.*\(the next minor update\): BLOCKED\n\n  \[blocked-drain\]`, stdout)
	assert.Equal(t, 2, strings.Count(stdout, "The blocked-drain problem that is listed under the update to 4.19.7 also applies to this update, as a warning."), stdout)
}

func TestMarkdownFitsACommentAndShowsEveryRule(t *testing.T) {
	c := New("4.18.20", Platform, Offer("4.18.22"), Nodes("rhel", 1, RHEL))
	for i := range 300 {
		name := fmt.Sprint(strings.Repeat("long", 14), i)
		Pool(name, Paused)(c)
		Nodes(name, 1, Roles(name), Kubelet("v1.29.7"))(c)
		Workload(name+"/ledger", "min=1", On("worker-1"))(c)
	}
	stdout, _, _ := invoke(t, c, "upgrade-guard check -f - -o markdown")
	assert.LessOrEqual(t, len(stdout), 65536)
	for _, words := range []string{"**kubelet-skew**", "**blocked-drain**", "**rhel-workers**", "more findings than fit", "the newest available patch"} {
		assert.True(t, strings.Contains(stdout, words), words)
	}
}

func TestABlockedRequestIsNeverCalledProgressing(t *testing.T) {
	c := New("4.18.20", Platform, Offer("4.19.7"), Stored(To("4.19.7")), Nodes("infra", 1, Roles("infra")))
	for _, format := range []string{"text", "markdown"} {
		t.Run(format, func(t *testing.T) {
			stdout, _, code := invoke(t, c, "upgrade-guard check -f - -o "+format)
			assert.Contains(t, stdout, "to 4.19.7 (already requested, and checked as if the request were new): BLOCKED")
			assert.NotContains(t, stdout, "progressing")
			assert.Equal(t, 1, code)
		})
	}
}

func TestCheckWithoutATargetMentionsAFreezeInForce(t *testing.T) {
	for name, c := range map[string]struct {
		until   string
		inForce bool
	}{
		"the freeze is in force": {"2200-01-01T00:00:00Z", true},
		"the freeze has ended":   {"2001-01-01T00:00:00Z", false},
	} {
		freeze := v1alpha1.Freeze{From: "2000-01-01T00:00:00Z", Until: c.until, Reason: "stocktaking"}
		frozen := New("4.18.20", Platform, Offer("4.19.7"), Stored(To("4.19.7")), Policy(v1alpha1.UpgradePolicySpec{Freezes: []v1alpha1.Freeze{freeze}}))
		for _, format := range formats {
			t.Run(name+", as "+format, func(t *testing.T) {
				stdout, _, code := invoke(t, frozen, "upgrade-guard check -f - -o "+format)
				assert.Equal(t, c.inForce, strings.Contains(stdout, freeze.Reason), stdout)
				assert.Zero(t, code)
			})
		}
	}
}

func TestRulesThatWereNotCheckedAreListedOnceAtTheEnd(t *testing.T) {
	c := New("4.18.20", Platform, Offer("4.18.22", "4.19.7"), Stored(To("4.19.3")), NoPool("master"), NoPool("worker"))
	stdout, _, code := invoke(t, c, "upgrade-guard check -f -")
	assert.Equal(t, 1, strings.Count(stdout, "Not checked"), stdout)
	updates, limits, _ := strings.Cut(stdout, "Not checked")
	assert.Greater(t, strings.Count(updates, "NOT FULLY CHECKED"), 1, stdout)
	assert.Equal(t, 1, strings.Count(limits, "unpooled-nodes"), stdout)
	assert.NotContains(t, limits, "Update from")
	assert.Equal(t, 2, code)
}
