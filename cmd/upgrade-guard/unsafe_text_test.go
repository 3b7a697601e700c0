package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// unsafeText would control a terminal, reverse the direction of the text, start a line and add HTML.
const unsafeText = "x\x1b[2J\r\u202e\u009b\nFORGED<img>"

// withUnsafeText returns a cluster that has unsafeText in its names and messages.
func withUnsafeText(options ...Option) *Cluster {
	exemption := ExemptObjects("other/*", "blocked-drain")
	exemption.Reason = unsafeText
	freeze := v1alpha1.Freeze{From: "2000-01-01T00:00:00Z", Until: "2200-01-01T00:00:00Z", Reason: unsafeText}
	c := New("4.16.9", append([]Option{
		Platform, Named(unsafeText), Channel("eus-4.16"), Train().Publish,
		Pool("gpu"), Nodes("gpu", 1, Roles("gpu")), Pool("idle", Paused), Nodes("idle", 1, Roles("idle")), Pool("worker", Degraded(unsafeText)),
		Nodes(unsafeText, 1, Draining(time.Hour)), Nodes("win"+unsafeText, 1, Windows), Workload("shop/ledger", "min=1", On(unsafeText+"-0")),
		NotUpgradeable(unsafeText, unsafeText), Overridden(unsafeText, unsafeText, unsafeText),
		Policy(v1alpha1.UpgradePolicySpec{Exemptions: []v1alpha1.Exemption{exemption}, Freezes: []v1alpha1.Freeze{freeze}}),
	}, options...)...)
	c.Version.Spec.ClusterID = unsafeText
	for _, pool := range c.Pools {
		if pool.Name == "gpu" || pool.Name == "idle" {
			pool.Name += unsafeText
		}
	}
	return c
}

func TestTextFromTheClusterStaysTextInEveryReport(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("graphs", 0o700))
	Train().SaveIn("graphs")
	idle := withUnsafeText()
	updating := withUnsafeText(History(unsafeText, configv1.CompletedUpdate), Partial("4.17.9"))
	refused := withUnsafeText(Stored(To(unsafeText)), Reports("ReleaseAccepted", configv1.ConditionFalse, unsafeText, unsafeText))
	for name, c := range map[string]struct {
		cluster   *Cluster
		arguments string
	}{
		"check of a target":               {idle, "check --to 4.17 -f cluster.json"},
		"check of a namespace":            {idle, "check -n shop -f cluster.json"},
		"check of an update in progress":  {updating, "check -f cluster.json"},
		"check of a refused request":      {refused, "check -f cluster.json"},
		"status of an update in progress": {updating, "status -f cluster.json"},
		"status of a refused request":     {refused, "status -f cluster.json"},
		"plan with graphs":                {idle, "plan --to 4.20 --graph graphs -f cluster.json"},
		"plan without graphs":             {idle, "plan --to 4.20 -f cluster.json"},
		"plan with no route":              {idle, "plan --to 4.21 --graph graphs -f cluster.json"},
		"fleet":                           {idle, "fleet cluster.json absent\x1b[2J.yaml"},
		"fleet with --status":             {refused, "fleet --status cluster.json absent\x1b[2J.yaml"},
	} {
		for _, format := range formats {
			t.Run(name+" as "+format, func(t *testing.T) {
				require.NoError(t, os.WriteFile("cluster.json", JSON(c.cluster.List()), 0o600))
				stdout, stderr, _ := invoke(t, New("4.18.20"), "upgrade-guard "+c.arguments+" -o "+format)
				require.Contains(t, stdout, "FORGED", stderr)
				shown := stdout
				switch format {
				case "json":
					shown = stringsIn(t, stdout)
				case "markdown":
					var page strings.Builder
					require.NoError(t, goldmark.Convert([]byte(stdout), &page))
					assert.NotContains(t, page.String(), "raw HTML omitted")
				}
				assert.NotRegexp(t, "[\x1b\r\u202e\u009b]|\n *FORGED", shown+stderr)
			})
		}
	}
}

// stringsIn returns the decoded strings of a JSON document, with a comma after each.
func stringsIn(t *testing.T, document string) string {
	t.Helper()
	require.True(t, json.Valid([]byte(document)))
	var all strings.Builder
	decoder := json.NewDecoder(strings.NewReader(document))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if s, isString := token.(string); isString {
			all.WriteString(s + ",")
		}
	}
	return all.String()
}
