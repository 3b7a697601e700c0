package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

func TestAFindingIsShownAgainOnlyIfItSaysMore(t *testing.T) {
	finding := func(rule string, effect policy.Effect, objects ...string) policy.Finding {
		var f policy.Finding
		f.Rule = rule
		f.Effect = effect
		f.Objects = objects
		return f
	}
	shown := []policy.Finding{finding("drain", policy.Refuses, "a", "b"), finding("skew", policy.Warns)}
	repeats := []policy.Finding{
		finding("drain", policy.Refuses, "a", "b"),
		finding("drain", policy.Warns, "a", "b"),
		finding("skew", policy.Warns),
	}
	fresh := []policy.Finding{
		finding("drain", policy.Refuses, "a"),
		finding("drain", policy.Refuses, "a b"),
		finding("other", policy.Warns, "a", "b"),
		finding("skew", policy.Refuses),
	}
	assert.Empty(t, notYetShown(shown, repeats))
	assert.Equal(t, fresh, notYetShown(shown, fresh))
}
