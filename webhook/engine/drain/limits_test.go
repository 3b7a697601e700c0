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

func budgets(count int, selector func(i int) *metav1.LabelSelector) Option {
	return func(c *Cluster) {
		for i := range count {
			OnlyBudget(Workload(fmt.Sprint("crowd/b", i), "max=1", nil, func(a *App) { a.Budget.Spec.Selector = selector(i) }))(c)
		}
	}
}

func pods(count int, options ...AppOption) Option {
	return Workload("crowd/app", "", slices.Repeat(On("worker-0"), count), options...)
}

func values(count int) []string { return strings.Fields(strings.Repeat("v ", count)) }

func TestANamespacePastALimitIsNamedAndHidesNothingElse(t *testing.T) {
	apart := func(i int) *metav1.LabelSelector { return In("app", fmt.Sprint(i)) }
	all := func(int) *metav1.LabelSelector { return &metav1.LabelSelector{} }
	large := func(terms int) Option {
		return budgets(1, func(int) *metav1.LabelSelector { return In("app", values(terms-1)...) })
	}
	labelled := func(bytes int) Option { return pods(1, Labelled(map[string]string{"a": strings.Repeat("v", bytes-1)})) }

	for why, c := range map[string]struct{ within, past []Option }{
		"it has more than 1000 disruption budgets":                                   {[]Option{budgets(1000, apart)}, []Option{budgets(1001, apart)}},
		"the selector of its disruption budget b0 has more than 100 keys and values": {[]Option{large(100)}, []Option{large(101)}},
		"a pod there has more than 4 KiB of labels":                                  {[]Option{budgets(1, apart), labelled(4000)}, []Option{budgets(1, apart), labelled(4097)}},
		"it has more than 250000 pairs of a pod and a disruption budget that may select it": {
			[]Option{budgets(250, all), pods(1000)}, []Option{budgets(250, all), pods(1001)},
		},
	} {
		assert.Empty(t, New("4.18.20", c.within...).Judge(To("4.19.7")).Gaps, why)

		crowded := New("4.18.20", c.past...)
		verdict := crowded.Judge(To("4.19.7"))
		assert.Equal(t, policy.NotChecked, verdict.Outcome(), why)
		assert.Equal(t, []string{"not checked (blocked-drain): namespace crowd is not judged, because " + why + "."}, verdict.Notices())

		Exempting(ExemptObjects("crowd/b*", "blocked-drain"))(crowded)
		assert.Equal(t, policy.NotChecked, crowded.Judge(To("4.19.7")).Outcome(), "that exempts only some of its budgets")
		Exempting(ExemptObjects("crowd/*", "blocked-drain"))(crowded)
		assert.Equal(t, policy.Passed, crowded.Judge(To("4.19.7")).Outcome(), why)

		verdict = New("4.18.20", append(c.past, Workload("shop/ledger", "min=1", On("worker-1")))...).Judge(To("4.19.7"))
		require.Len(t, verdict.Findings, 1, why)
		assert.Equal(t, []string{"shop/ledger"}, verdict.Findings[0].Objects)
		assert.Equal(t, policy.Blocked, verdict.Outcome(), why)
	}
}

func TestLargeLabelsMatterOnlyBesideABudget(t *testing.T) {
	huge := pods(1, Labelled(map[string]string{"a": strings.Repeat("v", 1<<20)}))
	assert.Equal(t, policy.Passed, New("4.18.20", huge).Judge(To("4.19.7")).Outcome())
}
