package drain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

func pdbs(count int, selector func(i int) *metav1.LabelSelector) Option {
	return func(c *Cluster) {
		for i := range count {
			OnlyBudget(Workload(fmt.Sprint("tenant/b", i), "max=1", nil, func(a *App) { a.Budget.Spec.Selector = selector(i) }))(c)
		}
	}
}

func pods(count int, options ...AppOption) Option {
	return Workload("tenant/app", "", slices.Repeat(On("worker-0"), count), options...)
}

func values(count int) []string { return strings.Fields(strings.Repeat("v ", count)) }

func TestNamespaceOverALimitIsReportedAndDoesNotAffectOthers(t *testing.T) {
	apart := func(i int) *metav1.LabelSelector { return In("app", fmt.Sprint(i)) }
	all := func(int) *metav1.LabelSelector { return &metav1.LabelSelector{} }
	large := func(terms int) Option {
		return pdbs(1, func(int) *metav1.LabelSelector { return In("app", values(terms-1)...) })
	}
	labelled := func(bytes int) Option { return pods(1, Labelled(map[string]string{"a": strings.Repeat("v", bytes-1)})) }

	for name, c := range map[string]struct {
		within, over []Option
		why          string
	}{
		"too many PDBs": {
			[]Option{pdbs(1000, apart)}, []Option{pdbs(1001, apart)},
			"it has more than 1000 PodDisruptionBudgets",
		},
		"large selector": {
			[]Option{large(100)}, []Option{large(101)},
			"the selector of PodDisruptionBudget b0 has more than 100 keys and values",
		},
		"large labels": {
			[]Option{pdbs(1, apart), labelled(4000)}, []Option{pdbs(1, apart), labelled(4097)},
			"one of its pods has more than 4 KiB of labels",
		},
		"too many comparisons": {
			[]Option{pdbs(250, all), pods(1000)}, []Option{pdbs(250, all), pods(1001)},
			"matching its pods to its PodDisruptionBudgets needs more than 250000 comparisons",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Empty(t, New("4.18.20", c.within...).Judge(To("4.19.7")).NotChecked)

			overLimit := New("4.18.20", c.over...)
			verdict := overLimit.Judge(To("4.19.7"))
			assert.Equal(t, policy.NotChecked, verdict.Outcome())
			require.Len(t, verdict.NotChecked, 1)
			assert.Equal(t, []string{"blocked-drain"}, verdict.NotChecked.Rules())
			assert.Regexp(t, "namespace tenant .*"+c.why, verdict.NotChecked[0].Missing.String())

			Exempting(ExemptObjects("tenant/b*", "blocked-drain"))(overLimit)
			assert.Equal(t, policy.NotChecked, overLimit.Judge(To("4.19.7")).Outcome(), "the pattern does not cover the whole namespace")
			Exempting(ExemptObjects("tenant/*", "blocked-drain"))(overLimit)
			assert.Equal(t, policy.Passed, overLimit.Judge(To("4.19.7")).Outcome())

			verdict = New("4.18.20", append(c.over, Workload("shop/ledger", "min=1", On("worker-1")))...).Judge(To("4.19.7"))
			require.Len(t, verdict.Findings, 1)
			assert.Equal(t, []string{"shop/ledger"}, verdict.Findings[0].Objects)
			assert.Equal(t, policy.Blocked, verdict.Outcome())
		})
	}
}

func TestLargeLabelsAreIgnoredInANamespaceWithoutPDBs(t *testing.T) {
	huge := pods(1, Labelled(map[string]string{"a": strings.Repeat("v", 1<<20)}))
	assert.Equal(t, policy.Passed, New("4.18.20", huge).Judge(To("4.19.7")).Outcome())
}
