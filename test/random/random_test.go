package random_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// A property test proves nothing about a rule that the random inputs never trigger.
func TestRandomInputsTriggerEveryRuleAndEveryKindOfMissingData(t *testing.T) {
	type loss struct {
		resource *kind.Resource
		extent   kind.Extent
	}
	found, blocked, lost := map[string]bool{}, map[string]bool{}, map[loss]bool{}
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		fixture.Policy(random.Policy(t))(c)
		require.NoError(t, policy.Validate(c.Policy))
		pol, whole := c.View()
		running := pol.Judge(update.Running(c.Version, func() ([]corev1.ConfigMap, error) { return nil, nil }, c.Now), whole, nil)
		findings := slices.DeleteFunc(running.Findings, func(f policy.Finding) bool { return !f.BlocksProgress })
		for _, finding := range append(findings, c.Judge(random.Request(t, c)).Findings...) {
			found[finding.Rule], blocked[finding.Rule] = true, blocked[finding.Rule] || finding.Certain
		}
		_, snapshot := random.View(t, c)
		for _, resource := range rules.Kinds() {
			lost[loss{resource, snapshot.Listings.Coverage(resource).Extent}] = true
		}
	})
	for _, rule := range rules.All {
		t.Run("rule "+rule.Name, func(t *testing.T) {
			assert.True(t, found[rule.Name], "no random input triggers this rule: add a case to faults in cluster.go")
			assert.Equal(t, !rule.OnlyWarns, blocked[rule.Name], "whether the rule blocks for some random input")
		})
	}
	for _, resource := range rules.Kinds() {
		t.Run("kind "+resource.Kind, func(t *testing.T) {
			for _, extent := range []kind.Extent{kind.Whole, kind.Partial, kind.Missing, kind.Stale} {
				assert.True(t, lost[loss{resource, extent}], "no random input has the extent %d", extent)
			}
		})
	}
}
