package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestTheCommandThatAcceptsRisksPlansTheSameCluster(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("graphs", 0o700))
	Train().SaveIn("graphs")
	c := New("4.16.9", Platform, Channel("eus-4.16"), Train().Publish)
	require.NoError(t, os.WriteFile("east.json", JSON(c.List()), 0o600))

	stdout, _, code := invoke(t, c, "upgrade-guard plan --to 4.21 --graph graphs -o json "+
		"-f east.json --kubeconfig logins --context east --token hunter2 --allow-missing blocked-drain")
	require.Equal(t, 1, code)
	var report struct{ Closed struct{ Command string } }
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	assert.Equal(t, "upgrade-guard plan --to 4.21 -f east.json --allow-missing blocked-drain "+
		"--graph graphs --accept-risk NodesHang --kubeconfig logins --context east", report.Closed.Command)

	stdout, stderr, code := invoke(t, c, report.Closed.Command)
	assert.Equal(t, 0, code, stderr)
	assert.Contains(t, stdout, "accepted risks: NodesHang")
}

func TestTheCommandToBackOutIsACodeBlockInMarkdown(t *testing.T) {
	graphs := Train().SaveIn(t.TempDir())
	c := New("4.16.9", Platform, Channel("eus-4.16"), Train().Publish, Pool("worker", Paused))
	for name, target := range map[string]string{"with a route": "4.18", "with no route": "4.21"} {
		t.Run(name, func(t *testing.T) {
			stdout, _, _ := invoke(t, c, "upgrade-guard plan -f - -o markdown --graph "+graphs+" --to "+target)
			assert.NotContains(t, stdout, "\\`")
			var page strings.Builder
			require.NoError(t, goldmark.Convert([]byte(stdout), &page))
			assert.Regexp(t, `<p>If no recommended update is available for a hop.*</p>\n<pre><code class="language-sh">`+
				`oc patch machineconfigpool worker --type=merge -p '{&quot;spec&quot;:{&quot;paused&quot;:false}}'\n</code></pre>`, page.String())
		})
	}
}

func TestWhereAPlanEnds(t *testing.T) {
	allowing := func(constraint string) Option {
		return Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: &constraint})
	}
	const empty = `{"nodes":[],"edges":[]}`
	for name, c := range map[string]struct {
		option            Option
		from, channel, to string
		// only keeps the graph of one channel, and emptied replaces the graph of one channel with an empty graph.
		only, emptied string
		code          int
		says          string
	}{
		"an older release of the goal":         {to: "4.17.3", says: "Route from 4.16.9 to 4.17.3"},
		"a later patch":                        {from: "4.18.47", channel: "eus-4.18", to: "4.18.48", says: "Route from 4.18.47 to 4.18.48, in 1 hop"},
		"a release that does not exist":        {to: "4.18.999", code: 1, says: "Release 4.18.999 is not in the update graph"},
		"an earlier release":                   {to: "4.16.1", code: 2, says: "--to must be a later release"},
		"only the graph of the goal":           {to: "4.18", only: "eus-4.18", says: "Route from 4.16.9 to 4.18."},
		"a graph that the route needs":         {to: "4.20", only: "eus-4.18", code: 2, says: "no update graph for channel eus-4.20"},
		"an empty graph":                       {channel: "eus-4.18", to: "4.18", only: "eus-4.18", emptied: "eus-4.18", code: 2, says: "graph for channel eus-4.18 from"},
		"a hop that the policy does not allow": {option: allowing("!=4.17.x"), to: "4.18", code: 1, says: "excludes its hop from 4.16.9 to 4.17."},
	} {
		t.Run(name, func(t *testing.T) {
			graphs := Train().SaveIn(t.TempDir())
			files, err := filepath.Glob(filepath.Join(graphs, "*.json"))
			require.NoError(t, err)
			for _, file := range files {
				channel := strings.TrimSuffix(filepath.Base(file), ".json")
				if c.only != "" && channel != c.only {
					require.NoError(t, os.Remove(file))
				} else if channel == c.emptied {
					require.NoError(t, os.WriteFile(file, []byte(empty), 0o600))
				}
			}
			cluster := New(cmp.Or(c.from, "4.16.9"), Platform, Channel(cmp.Or(c.channel, "eus-4.16")), Train().Publish)
			if c.option != nil {
				c.option(cluster)
			}
			stdout, stderr, code := invoke(t, cluster, "upgrade-guard plan -f - --graph "+graphs+" --to "+c.to)
			assert.Equal(t, c.code, code)
			assert.Contains(t, stdout+stderr, c.says)
		})
	}
}

func TestPlanningAgainKeepsAnExactGoal(t *testing.T) {
	c := New("4.16.9", Platform, Channel("stable-4.17"), Train().Publish)
	stdout, _, code := invoke(t, c, "upgrade-guard plan -f - --to 4.18.47")
	assert.Zero(t, code)
	assert.Contains(t, stdout, "Route from 4.16.9 to 4.18.47")
	assert.Contains(t, stdout, "upgrade-guard plan --to 4.18.47\n")
}
