package rules_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

var rewriteGolden = flag.Bool("update", false, "rewrite the golden files")

// cases are requests to clusters, each with the findings that one rule should have.
type cases map[string]struct {
	cluster *Cluster
	request configv1.Update
	want    []found
}

// found is the typed part of a finding. The wording is in the golden files.
type found struct {
	reason  rules.Reason
	effect  policy.Effect
	nodes   []string
	objects []string
}

// run judges the request of each case.
func (cs cases) run(t *testing.T, rule string) {
	t.Helper()
	cs.check(t, rule, func(c *Cluster, request configv1.Update) []policy.Finding { return c.Judge(request).Findings })
}

// runInProgress judges the update in progress of each case. The cases have no request.
func (cs cases) runInProgress(t *testing.T, rule string) {
	t.Helper()
	cs.check(t, rule, func(c *Cluster, _ configv1.Update) []policy.Finding {
		pol, snapshot := c.View()
		noSignatures := func() ([]corev1.ConfigMap, error) { return nil, nil }
		return progress.Assess(pol, c.Version, snapshot, noSignatures, c.Now).Findings
	})
}

// check compares the findings with each case, and their wording with the golden file that is named after the test.
func (cs cases) check(t *testing.T, rule string, judge func(*Cluster, configv1.Update) []policy.Finding) {
	t.Helper()
	var wording strings.Builder
	for _, name := range slices.Sorted(maps.Keys(cs)) {
		c := cs[name]
		findings := slices.DeleteFunc(slices.Clone(judge(c.cluster, c.request)), func(f policy.Finding) bool { return f.Rule != rule })
		if len(findings) > 0 {
			wording.WriteString("# " + name + "\n")
		}
		var got []found
		for _, f := range findings {
			f.WriteParagraph(&wording)
			summary := found{reason: f.Reason, effect: f.Effect, objects: f.Objects}
			if len(f.Nodes) > 0 {
				summary.nodes = f.Nodes.Names(f.Nodes.Count())
			}
			got = append(got, summary)
		}
		t.Run(name, func(t *testing.T) {
			assert.NoError(t, c.cluster.LostByKeeping())
			assert.Equal(t, c.want, got)
		})
	}
	golden := filepath.Join("testdata", strings.TrimPrefix(t.Name(), "Test")+".txt")
	if *rewriteGolden {
		require.NoError(t, os.WriteFile(golden, []byte(wording.String()), 0o600))
	}
	assert.Equal(t, readFile(t, golden), wording.String(), "run the tests with -update to accept the new wording")
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

const (
	silent = "silent"
	warns  = "warns"
	blocks = "blocks"
)

// effectOf sums up what a rule says of a minor update of a cluster on 4.18.
func effectOf(t *testing.T, rule string, c *Cluster) string {
	t.Helper()
	assert.NoError(t, c.LostByKeeping())
	verdict := c.Judge(To("4.19.7"))
	assert.Empty(t, verdict.NotChecked)
	switch {
	case slices.Contains(verdict.Rules(policy.Refuses.Is), rule):
		return blocks
	case slices.Contains(verdict.Rules(policy.AnyEffect), rule):
		return warns
	default:
		return silent
	}
}

func TestMissingDataIsNotChecked(t *testing.T) {
	poolRules := []string{"unpooled-nodes", "stalled-pool", "blocked-drain"}
	for name, c := range map[string]struct {
		cluster *Cluster
		want    []string
	}{
		"no nodes":       {New("4.18.20", Nodes("master", 0), Nodes("worker", 0)), append(poolRules, "kubelet-skew", "rhel-workers")},
		"no pools":       {New("4.18.20", NoPool("master"), NoPool("worker")), poolRules},
		"no master pool": {New("4.18.20", NoPool("master")), poolRules},
		"nothing":        {New("4.18.20"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := c.cluster.Judge(To("4.19.7"))
			assert.ElementsMatch(t, c.want, verdict.NotChecked.Rules())
			assert.Equal(t, c.want != nil, verdict.Skipped.Has("paused-pool"))
			assert.Empty(t, verdict.Findings)
		})
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	c := New("4.18.20", NotUpgradeable("Odd", "first\n\x1b[31m[downgrade] "+strings.Repeat("long ", 1000)))
	message := c.Judge(To("4.19.7")).Findings[0].Message
	assert.Contains(t, message, "(Odd): first [31m(downgrade) long")
	assert.Len(t, message, 2000)
}
