package record

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// samples returns the values of one metric. Each key has the label values of a sample, separated by spaces.
func samples(r *report, metric *prometheus.Desc) map[string]int {
	values := map[string]int{}
	r.collect(func(desc *prometheus.Desc, value int, labels ...string) {
		if desc == metric {
			values[strings.Join(labels, " ")] = value
		}
	})
	return values
}

func unpooledNodesIn(mode v1alpha1.Mode) Option {
	return Policy(spec{Rules: []v1alpha1.RuleSetting{{Name: "unpooled-nodes", Mode: mode}}})
}

func TestAFindingIsExportedAsBlockingOnlyIfTheNextMinorIsNotAllowed(t *testing.T) {
	for name, c := range map[string]struct {
		policy  Option
		blocks  string
		allowed metav1.ConditionStatus
	}{
		"the default policy":              {Policy(spec{}), "true", metav1.ConditionFalse},
		"the global mode is Audit":        {Policy(spec{Mode: v1alpha1.Audit}), "true", metav1.ConditionFalse},
		"the rule has its own mode Audit": {unpooledNodesIn(v1alpha1.Audit), "false", metav1.ConditionTrue},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := New("4.18.20", Nodes("infra", 2, Roles("infra")), c.policy)
			pol, snapshot := cluster.View()
			r := reportOf(cluster, pol, snapshot)
			assert.Equal(t, map[string]int{"NextMinor unpooled-nodes " + c.blocks: 1}, samples(r, findingsDesc))
			assert.Contains(t, samples(r, conditionDesc), "NextMinorAllowed "+string(c.allowed))
			assert.True(t, meta.IsStatusConditionPresentAndEqual(statusIn(r).Conditions, v1alpha1.ConditionNextMinorAllowed, c.allowed))
		})
	}
}

func TestUnpooledNodesAreExportedOnlyIfTheyWereCounted(t *testing.T) {
	infra := Nodes("infra", 2, Roles("infra"))
	noPools := func(c *Cluster) { c.Pools = nil }
	for name, c := range map[string]struct {
		cluster *Cluster
		want    []int
	}{
		"every node has a pool":                         {New("4.18.20"), []int{0}},
		"two nodes have no pool":                        {New("4.18.20", infra), []int{2}},
		"the nodes are exempt":                          {New("4.18.20", infra, Exempting(Exempt("infra", "unpooled-nodes"))), []int{0}},
		"the rule has its own mode Audit":               {New("4.18.20", infra, unpooledNodesIn(v1alpha1.Audit)), []int{2}},
		"the rule is disabled":                          {New("4.18.20", infra, unpooledNodesIn(v1alpha1.Disabled)), nil},
		"no pools":                                      {New("4.18.20", noPools), nil},
		"no pools, and the rule has its own mode Audit": {New("4.18.20", noPools, unpooledNodesIn(v1alpha1.Audit)), nil},
	} {
		t.Run(name, func(t *testing.T) {
			pol, snapshot := c.cluster.View()
			assert.Equal(t, c.want, slices.Collect(maps.Values(samples(reportOf(c.cluster, pol, snapshot), unpooledDesc))))
		})
	}
}

func TestTheStatusAndTheMetricsAgreeWithTheAssessmentOnWhichRulesBlock(t *testing.T) {
	seen := map[bool]bool{}
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		Policy(random.Policy(t))(c)
		pol, snapshot := random.View(t, c)
		r := reportOf(c, pol, snapshot)
		status, exported := statusIn(r), samples(r, findingsDesc)
		require.Len(t, status.Updates, len(r.assessment.Updates))

		for i, u := range r.assessment.Updates {
			inMetrics := rulesWhere(func(rule string) bool { return exported[string(u.Type)+" "+rule+" true"] > 0 })
			inStatus := rulesWhere(func(rule string) bool { return blocksInStatus(rule, status.Updates[i], c.Policy.Spec) })
			require.ElementsMatch(t, u.Blockers(), inMetrics, u.Type)
			require.ElementsMatch(t, u.Blockers(), inStatus, u.Type)
		}

		next := r.assessment.Update(update.NextMinor)
		if next == nil {
			return
		}
		condition := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionNextMinorAllowed)
		blocked := condition.Status == metav1.ConditionFalse
		seen[blocked] = true
		require.Equal(t, len(next.Blockers()) > 0, blocked, condition.Message)
		if blocked {
			require.ElementsMatch(t, next.Blockers(), rulesWhere(func(rule string) bool { return strings.Contains(condition.Message, rule) }))
		}
	})
	assert.Len(t, seen, 2, "the random clusters must include blocked and unblocked clusters")
}

func rulesWhere(test func(rule string) bool) []string {
	return slices.DeleteFunc(rules.Names(), func(rule string) bool { return !test(rule) })
}

// blocksInStatus reports whether a rule blocks when the global mode is Enforce.
// The field wouldBlock is also set for a rule with its own mode Audit, and the global mode does not apply to that rule.
func blocksInStatus(rule string, entry v1alpha1.AssessedUpdate, s spec) bool {
	auditedByRule := slices.ContainsFunc(s.Rules, func(setting v1alpha1.RuleSetting) bool {
		return setting.Name == rule && setting.Mode == v1alpha1.Audit
	})
	return slices.ContainsFunc(entry.Findings, func(f v1alpha1.Finding) bool {
		return f.Rule == rule && (f.Blocks || (f.WouldBlock && !auditedByRule))
	})
}
