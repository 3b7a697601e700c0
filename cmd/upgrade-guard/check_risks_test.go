package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestCheckLooksUpRisksInAGraph(t *testing.T) {
	graphs := Graphs{"stable-4.18": {"4.18.20>4.18.21", "4.18.20>4.18.22?NodesHang"}}.SaveIn(t.TempDir())
	disabled := Policy(v1alpha1.UpgradePolicySpec{Rules: []v1alpha1.RuleSetting{{Name: "not-recommended", Mode: v1alpha1.Disabled}}})
	byDigest := func(version string) string { return "--to-image " + Image(version) }
	for name, c := range map[string]struct {
		flags  string
		option Option
		code   int
		says   string
	}{
		"a risk warns":               {flags: byDigest("4.18.22"), says: "has the known risk NodesHang. It is not known whether"},
		"a risk fails on request":    {flags: byDigest("4.18.22") + " --fail-on risk", code: 1, says: "NodesHang"},
		"even if the rule is off":    {flags: byDigest("4.18.22") + " --fail-on risk", option: disabled, code: 1, says: "known risk NodesHang"},
		"an accepted risk":           {flags: byDigest("4.18.22") + " --fail-on risk --accept-risk NodesHang"},
		"no risk":                    {flags: byDigest("4.18.21") + " --fail-on risk"},
		"an update that is absent":   {flags: byDigest("4.18.23"), says: "no update from 4.18.20 to 4.18.23"},
		"absent, and fails":          {flags: byDigest("4.18.23") + " --fail-on risk", code: 2, says: "no update from 4.18.20 to 4.18.23"},
		"a minor version in general": {flags: "--to 4.19", says: "its release is not known"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := New("4.18.20", Platform, Channel("stable-4.18"), Signed("4.18.21"), Signed("4.18.22"), Signed("4.18.23"))
			if c.option != nil {
				c.option(cluster)
			}
			stdout, stderr, code := invoke(t, cluster, "upgrade-guard check -f - -o json --graph "+graphs+" "+c.flags)
			assert.Equal(t, c.code, code, stdout+stderr)
			assert.Contains(t, stdout+stderr, c.says)
			if c.says == "" {
				assert.NotContains(t, stdout, "risk")
			}
		})
	}
}

func TestADisconnectedClusterMayStayInItsOldChannel(t *testing.T) {
	graphs := Train().SaveIn(t.TempDir())
	halfWay := New("4.20.2", Platform, Channel("stable-4.19"), Signed("4.21.1"))
	for _, command := range []string{"plan --to 4.21", "check --fail-on risk --to-image " + Image("4.21.1")} {
		stdout, stderr, code := invoke(t, halfWay, "upgrade-guard "+command+" -f - --graph "+graphs)
		assert.Equal(t, 1, code, stderr)
		assert.Contains(t, stdout, "NodesHang")
	}
}

func TestCheckFindsAHopInTheGraphOfALaterGoal(t *testing.T) {
	graphs := Graphs{"stable-4.20": {"4.18.5>4.18.47?NodesHang", "4.18.47>4.19.7", "4.19.7>4.20.2"}}.SaveIn(t.TempDir())
	cluster := New("4.18.5", Platform, Channel("stable-4.18"), Signed("4.18.47"))
	for _, command := range []string{"plan --to 4.20", "check --fail-on risk --to-image " + Image("4.18.47")} {
		stdout, stderr, code := invoke(t, cluster, "upgrade-guard "+command+" -f - --graph "+graphs)
		assert.Equal(t, 1, code, stderr)
		assert.Contains(t, stdout, "NodesHang")
	}
}
