package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

func TestOnlyThePodsOfSuspectBudgetsAreRead(t *testing.T) {
	healthy := func(name string, options ...AppOption) Option {
		return Workload(name, "max=1", On("worker-0", "worker-1"), options...)
	}
	front := Labelled(map[string]string{"tier": "front"})
	for name, c := range map[string]struct {
		workloads []Option
		want      []string
	}{
		"budgets that cannot share a pod": {[]Option{healthy("shop/web"), healthy("shop/db"), healthy("bank/web", front)}, nil},
		"a budget at zero":                {[]Option{healthy("shop/web"), Workload("shop/db", "min=1", On("worker-0"))}, []string{"shop app=db"}},
		"one that selects no pod":         {[]Option{Workload("shop/db", "min=1", nil)}, nil},
		"the same selector twice":         {[]Option{healthy("shop/a", front), healthy("shop/b", front)}, []string{"shop tier=front"}},
		"selectors on different labels":   {[]Option{healthy("shop/web"), healthy("shop/db"), healthy("shop/all", front)}, []string{"shop tier=front,app in (db,web)"}},
		"a budget of all pods":            {[]Option{healthy("shop/web"), healthy("shop/all", Labelled(nil))}, []string{"shop app=web"}},
	} {
		var got []string
		for scope := range cluster.PodKind.Scopes(New("4.18.20", c.workloads...).Trimmed()) {
			got = append(got, scope.Namespace+" "+scope.Labels)
		}
		assert.ElementsMatch(t, c.want, got, name)
	}
}
