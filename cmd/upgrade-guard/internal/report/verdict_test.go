package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestAFindingIsShownAgainOnlyIfItSaysMore(t *testing.T) {
	finding := func(rule string, effect policy.Effect, objects ...string) policy.Finding {
		return policy.Finding{Finding: rules.Finding{Rule: rule, Objects: objects}, Effect: effect}
	}
	shown := &policy.Verdict{Findings: []policy.Finding{finding("drain", policy.Refuses, "a", "b"), finding("skew", policy.Warns)}}
	for name, c := range map[string]struct {
		finding policy.Finding
		isNew   bool
	}{
		"the same finding":                 {finding("drain", policy.Refuses, "a", "b"), false},
		"a weaker effect":                  {finding("drain", policy.Warns, "a", "b"), false},
		"the same finding without objects": {finding("skew", policy.Warns), false},
		"fewer objects":                    {finding("drain", policy.Refuses, "a"), true},
		"one object with a space":          {finding("drain", policy.Refuses, "a b"), true},
		"another rule":                     {finding("other", policy.Warns, "a", "b"), true},
		"a stronger effect":                {finding("skew", policy.Refuses), true},
	} {
		t.Run(name, func(t *testing.T) {
			seen := assessment.Seen{}
			seen.Split(shown)
			fresh, repeats := seen.Split(&policy.Verdict{Findings: []policy.Finding{c.finding}})
			assert.Equal(t, c.isNew, len(fresh) == 1)
			assert.Equal(t, c.isNew, len(repeats) == 0)
		})
	}
}
