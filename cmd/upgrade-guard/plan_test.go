package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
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
