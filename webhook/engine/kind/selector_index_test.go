package kind_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

func FuzzSelectorIndex(f *testing.F) {
	f.Add("app=web;app=db;tier=front", "app=web,tier=front")
	f.Add("app in (web,db);!canary;app notin (db),tier;", "app=web")
	f.Add("app=;app=in;tier;app in (a,b),tier in (a,c)", "app=b,tier=a")
	f.Fuzz(func(t *testing.T, selectors, objectLabels string) {
		set, err := labels.ConvertSelectorToLabelsMap(objectLabels)
		if err != nil {
			t.Skip()
		}
		var indexed []labels.Requirements
		var matching []int
		for written := range strings.SplitSeq(selectors, ";") {
			selector, err := labels.Parse(written)
			if err != nil {
				continue
			}
			if selector.Matches(set) {
				matching = append(matching, len(indexed))
			}
			requirements, _ := selector.Requirements()
			indexed = append(indexed, requirements)
		}
		require.Subset(t, kind.IndexSelectors(indexed).Candidates(set), matching, "the index lost a selector that matches")
	})
}
