package policy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

func withPolicy(t *rapid.T) *Cluster {
	c := random.Cluster(t)
	Policy(random.Policy(t))(c)
	return c
}

// said returns all that a verdict says of the rules.
func said(v *policy.Verdict) (words []string) {
	for _, finding := range v.Findings {
		words = append(words, fmt.Sprint(finding.Effect, finding.Paragraph(), finding.Nodes.Names(1000)))
	}
	return append(words, fmt.Sprint(v.Gaps))
}

func TestByDefaultALaterPatchIsNeverBlocked(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		patch := fmt.Sprintf("%s.%d", cluster.Current(c.Version).Minor(), rapid.IntRange(13, 99).Draw(t, "patch"))
		require.Empty(t, c.Judge(To(patch)).Rules(policy.Blocks))
	})
}

func TestARuleInAuditModeNeverRefuses(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		for _, rule := range c.Judge(random.Request(t, c)).Rules(policy.Blocks) {
			mode := c.Policy.Spec.Mode
			for _, setting := range c.Policy.Spec.Rules {
				if setting.Name == rule && setting.Mode != "" {
					mode = setting.Mode
				}
			}
			require.Contains(t, []v1alpha1.Mode{"", v1alpha1.Enforce}, mode, rule)
		}
	})
}

func TestForceChangesNoVerdict(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		before := c.Judge(request)
		request.Force = !request.Force
		after := c.Judge(request)
		for _, effect := range []policy.Effect{policy.Blocks, policy.Audited, policy.Warns} {
			require.Equal(t, before.Rules(effect), after.Rules(effect))
		}
	})
}

func TestTheOrderOfObjectsChangesNoWord(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		before := said(c.Judge(request))
		c.Nodes = rapid.Permutation(c.Nodes).Draw(t, "nodes")
		c.Pools = rapid.Permutation(c.Pools).Draw(t, "pools")
		c.Operators = rapid.Permutation(c.Operators).Draw(t, "operators")
		require.Equal(t, before, said(c.Judge(request)))
	})
}

func TestAnExemptionOrOverrideNeverAddsABlock(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		before := c.Judge(request).Rules(policy.Blocks)
		require.Subset(t, before, c.Judge(request, random.Rules(t)...).Rules(policy.Blocks))
		c.Policy.Spec.Exemptions = append(c.Policy.Spec.Exemptions, random.Exemption(t))
		require.Subset(t, before, c.Judge(request).Rules(policy.Blocks))
	})
}

func TestAnAnonymousSnapshotGivesTheSameVerdictAndNoName(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		pol, snapshot := c.View()
		anonymous := pol.Judge(c.Update(request), snapshot.Anonymous(), nil)
		require.Equal(t, c.Judge(request).Rules(policy.Blocks), anonymous.Rules(policy.Blocks))
		require.NotRegexp(t, `(master|worker|group\d)-\d`, said(&anonymous))
	})
}
