package rules_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// cases are requests to clusters, with every word that one rule should say of each.
type cases map[string]struct {
	cluster *Cluster
	request configv1.Update
	want    string
}

// run also holds the manual to the rule: if its section has an example, that must be what one of the cases prints.
func (cs cases) run(t *testing.T, rule string) {
	t.Helper()
	section := manualSection(t, rule)
	shown := false
	for name, c := range cs {
		assert.NoError(t, c.cluster.LostByKeeping(), name)
		var got strings.Builder
		for _, finding := range c.cluster.Judge(c.request).Findings {
			if finding.Rule == rule {
				got.WriteString(map[policy.Effect]string{policy.Refuses: "\nblocks: ", policy.Warns: "\nwarns: "}[finding.Effect])
				got.WriteString(finding.Message + "\nfix: " + finding.Fix.String())
				shown = shown || strings.Contains(section, "```text\n"+finding.Paragraph()+"```")
			}
		}
		assert.Equal(t, strings.ReplaceAll(c.want, "\t", ""), got.String(), name)
	}
	if strings.Contains(section, "```text\n") {
		assert.True(t, shown, "the example in docs/rules.md is none of these findings of %s", rule)
	}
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

func manualSection(t *testing.T, rule string) string {
	t.Helper()
	manual, err := os.ReadFile("../../../docs/rules.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(manual), "\n## "+rule+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	return section
}

func TestTheManualHasASectionForEachRule(t *testing.T) {
	for _, name := range rules.Names() {
		assert.NotEmpty(t, manualSection(t, name), name)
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
		verdict := c.cluster.Judge(To("4.19.7"))
		assert.ElementsMatch(t, c.want, verdict.NotChecked.Rules(), name)
		assert.Equal(t, c.want != nil, slices.Contains(verdict.Skipped.Rules(), "paused-pool"), name)
		assert.Empty(t, verdict.Findings, name)
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	c := New("4.18.20", NotUpgradeable("Odd", "first\n\x1b[31m[downgrade] "+strings.Repeat("long ", 1000)))
	message := c.Judge(To("4.19.7")).Findings[0].Message
	assert.Contains(t, message, "(Odd): first [31m(downgrade) long")
	assert.Len(t, message, 2000)
}
