package e2e

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestANamespacePastALimitIsNamedAndHidesNoBlocker(t *testing.T) {
	limits := []struct {
		namespace string
		// within is there from the start, and past takes the namespace over the limit.
		within []Option
		past   []Option
	}{
		{
			namespace: "many-budgets",
			within:    budgetsOf("many-budgets/first", 1000, metav1.LabelSelectorOpIn, 1),
			past:      budgetsOf("many-budgets/more", 1, metav1.LabelSelectorOpIn, 1),
		},
		{
			namespace: "long-selector",
			within:    budgetsOf("long-selector/first", 1, metav1.LabelSelectorOpIn, 99),
			past:      budgetsOf("long-selector/more", 1, metav1.LabelSelectorOpIn, 100),
		},
		{
			namespace: "large-labels",
			within:    []Option{webIn("large-labels", labelsOfKiB(3))},
			past:      []Option{Workload("large-labels/more", "max=1", On("worker-0", "worker-1"), labelsOfKiB(5))},
		},
		{
			// No index helps with NotIn, so 495 pods make 247,500 pairs with 500 budgets, and 252,450 with ten more.
			namespace: "many-pairs",
			within:    append(budgetsOf("many-pairs/first", 500, metav1.LabelSelectorOpNotIn, 2), distinctPods("many-pairs", 495)),
			past:      budgetsOf("many-pairs/more", 10, metav1.LabelSelectorOpNotIn, 2),
		},
	}
	e := installed(t, "enforce", New(current, offers, Policy(noPolicy)))
	for _, limit := range limits {
		e.ok(e.Seed(t.Context(), objectsOf(limit.within...)...))
	}
	e.guard = e.startGuard()

	for _, limit := range limits {
		e.step(limit.namespace, func(e *env) {
			e.awaitAnswer(answer.isClean)
			e.awaitNextMinorAllowed(metav1.ConditionTrue)

			e.addForStep(limit.past...)
			named := "namespace " + limit.namespace + " was not checked, because "
			e.awaitAnswer(func(a answer) bool {
				return a.denial == "" && strings.Contains(a.warnings, drainsNotChecked+named)
			})
			e.awaitNextMinorAllowed(metav1.ConditionUnknown)
			check := e.Admin.Run(e.t.Context(), "upgrade-guard check")
			assert.Equal(e.t, 2, check.Code, check.Output())
			assert.Contains(e.t, strings.Join(strings.Fields(check.Output()), " "), named)

			e.addForStep(Workload("other/ledger", "min=1", On("worker-1")))
			e.awaitAnswer(func(a answer) bool { return a.isBlockedBy("other/ledger") })
			e.awaitNextMinorAllowed(metav1.ConditionFalse)
			e.refused(e.Admin, "upgrade-guard check", "other/ledger")
		})
	}
	e.awaitAnswer(answer.isClean)
}

// budgetsOf returns budgets that allow an eviction and select no pod. Each selector has one key, and that many values.
func budgetsOf(prefix string, count int, operator metav1.LabelSelectorOperator, values int) []Option {
	var budgets []Option
	for i := range count {
		name := fmt.Sprintf("%s-%d", prefix, i)
		requirement := metav1.LabelSelectorRequirement{Key: "app", Operator: operator}
		for j := range values {
			requirement.Values = append(requirement.Values, fmt.Sprintf("%s-%d", path.Base(name), j))
		}
		if operator == metav1.LabelSelectorOpNotIn {
			requirement.Values[0] = "web" // This leaves out the pods of distinctPods.
		}
		selects := func(app *App) {
			app.Budget.Spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
		}
		budgets = append(budgets, OnlyBudget(Workload(name, "max=1", On("worker-0", "worker-1"), selects)))
	}
	return budgets
}

// distinctPods adds pods of which no two have the same labels, so that each has to be compared with the budgets.
func distinctPods(namespace string, count int) Option {
	ownLabel := EachPod(func(pod *corev1.Pod) { pod.Labels["instance"] = pod.Name })
	return Workload(namespace+"/web", "", slices.Repeat(On("worker-0"), count), ownLabel)
}

// labelsOfKiB gives each pod further labels of that size.
func labelsOfKiB(kibibytes int) AppOption {
	const labelBytes = 64
	return EachPod(func(pod *corev1.Pod) {
		for i := range kibibytes * 1024 / labelBytes {
			key := fmt.Sprintf("filler-%03d", i)
			pod.Labels[key] = strings.Repeat("x", labelBytes-len(key))
		}
	})
}

func (e *env) awaitNextMinorAllowed(want metav1.ConditionStatus) {
	e.t.Helper()
	e.await(func() error {
		conditions := e.policy().Status.Conditions
		if !meta.IsStatusConditionPresentAndEqual(conditions, v1alpha1.ConditionNextMinorAllowed, want) {
			return fmt.Errorf("%s is not %s: %+v", v1alpha1.ConditionNextMinorAllowed, want, conditions)
		}
		return nil
	})
}
