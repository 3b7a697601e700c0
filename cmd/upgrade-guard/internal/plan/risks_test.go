package plan_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

func TestAStepSaysThatItsCommandHasAHiddenPart(t *testing.T) {
	cluster := clusterOf(New("4.16.9", Channel("stable-4.17")))
	cluster.Evaluate = func(context.Context, []string) (map[string]bool, error) { return map[string]bool{"Arm": false}, nil }
	folder, err := graphs.NewSource(Graphs{"stable-4.17": {"4.16.9>4.17.9?Arm"}}.SaveIn(t.TempDir()))
	require.NoError(t, err)
	p, err := plan.For(t.Context(), cluster, plan.Request{
		Goal: release.Minor{X: 4, Y: 17}, Graphs: folder, MonitoringFlags: []string{"--prometheus", "https://ann:secret@host"},
	})
	require.NoError(t, err)
	assert.Regexp(t, `replace \*\*\* with .* --prometheus 'https://\*\*\*@host'`, fmt.Sprint(p.Hops[0].Steps))
}

func TestTheStepsOfAHopWithRisks(t *testing.T) {
	const recheck, allow = "--fail-on risk", "--allow-not-recommended"
	published := Graphs{
		"stable-4.17": {"4.16.9>4.17.9"},
		"stable-4.18": {"4.17.9>4.18.2?Arm?Ceph", "4.17.9>4.18.1?Older"},
	}
	for name, c := range map[string]struct {
		connected, exposedToCeph bool
		has, lacks               []string
	}{
		"not exposed":               {connected: true, has: []string{"availableUpdates"}, lacks: []string{allow, recheck, "conditionalUpdates"}},
		"not exposed, by digest":    {has: []string{"--prometheus URL --accept-risk=Ceph " + recheck}, lacks: []string{allow}},
		"one accepted risk applies": {connected: true, exposedToCeph: true, has: []string{"conditionalUpdates", allow, recheck}},
	} {
		t.Run(name, func(t *testing.T) {
			objects := New("4.16.9", Channel("stable-4.17"))
			if c.connected {
				published.Publish(objects)
			}
			cluster := clusterOf(objects)
			var rounds [][]string
			cluster.Evaluate = func(_ context.Context, queries []string) (map[string]bool, error) {
				rounds = append(rounds, queries)
				return map[string]bool{"Arm": false, "Ceph": c.exposedToCeph}, nil
			}
			folder, err := graphs.NewSource(published.SaveIn(t.TempDir()))
			require.NoError(t, err)
			p, err := plan.For(t.Context(), cluster, plan.Request{
				Goal: release.Minor{X: 4, Y: 18}, Graphs: folder, AcceptedRisks: []string{"Ceph"}, MonitoringFlags: []string{"--prometheus", "URL"},
			})
			require.NoError(t, err)
			assert.Equal(t, [][]string{{"Arm", "Ceph"}}, rounds)

			require.Len(t, p.Hops, 2)
			commands := commandsOf(p.Hops[1])
			for _, words := range c.has {
				assert.Contains(t, strings.Join(commands, "\n"), words)
			}
			for _, words := range c.lacks {
				assert.NotContains(t, strings.Join(commands, "\n"), words)
			}
		})
	}
}
