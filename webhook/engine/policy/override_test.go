package policy_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestWaives(t *testing.T) {
	request := configv1.Update{Version: "4.19.7", Image: Image("4.19.7")}
	for name, c := range map[string]struct {
		annotations map[string]string
		waived      []string
		problem     string
	}{
		"absent":                {nil, nil, ""},
		"by version":            {Override("4.19.7", "downgrade, minor-skip,", "why"), []string{"downgrade", "minor-skip"}, ""},
		"by image":              {Override(Image("4.19.7"), "all", "why"), rules.Names(), ""},
		"for the minor version": {Override("4.19", "all", "why"), nil, `the override is for "4.19", which is not the exact version or image in this request`},
		"a blank reason":        {Override("4.19.7", "all", " "), nil, "the override needs the annotation upgradeguard.io/override-reason"},
		"only a reason":         {Override("", "", "why"), nil, "the override needs the annotations upgradeguard.io/override and upgradeguard.io/override-rules"},
		"a misspelling":         {Override("4.19.7", "downgrade,skew", "why"), []string{"downgrade"}, `"skew" in upgradeguard.io/override-rules is not the name of a rule`},
	} {
		t.Run(name, func(t *testing.T) {
			waived, problem := policy.OverrideIn(c.annotations).Waives(request)
			assert.Equal(t, c.waived, waived)
			assert.Equal(t, c.problem, problem)
		})
	}
}

func TestRemovingAnOverrideIsNotWritingOne(t *testing.T) {
	whole := policy.OverrideIn(Override("4.19.7", "all", "why"))
	assert.True(t, whole.WrittenOver(policy.Override{}))
	assert.True(t, policy.OverrideIn(Override("4.19.7", "all", "another")).WrittenOver(whole))
	assert.False(t, whole.WrittenOver(whole))
	assert.False(t, policy.OverrideIn(Override("4.19.7", "", "why")).WrittenOver(whole))
}
