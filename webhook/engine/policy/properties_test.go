package policy_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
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
	return append(words, fmt.Sprint(v.NotChecked))
}

// write draws a verified request for an update, perhaps under an override, by someone who may override.
func write(t *rapid.T, c *Cluster) policy.Request {
	asked := random.Request(t, c)
	return policy.Request{
		Stored: c.Version, Spec: configv1.ClusterVersionSpec{DesiredUpdate: &asked}, Annotations: random.Override(t, c, asked),
		Time: c.Now, Caller: policy.VerifiedCaller,
		Signatures:  func() ([]corev1.ConfigMap, error) { return nil, nil },
		MayOverride: func() (bool, error) { return true, nil },
	}
}

func settingOf(c *Cluster, rule string) v1alpha1.RuleSetting {
	for _, setting := range c.Policy.Spec.Rules {
		if setting.Name == rule {
			return setting
		}
	}
	return v1alpha1.RuleSetting{}
}

// heardOf returns the rules that a verdict mentions in any way.
func heardOf(v *policy.Verdict) []string {
	names := slices.Concat(v.Rules(), v.NotChecked.Rules())
	for _, skipped := range v.SkippedRules() {
		names = append(names, skipped.Rule)
	}
	return names
}

func TestByDefaultALaterPatchIsNeverBlocked(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		patch := To(fmt.Sprintf("%s.%d", update.Current(c.Version).Minor(), rapid.IntRange(13, 99).Draw(t, "patch")))
		patch.Force = rapid.Bool().Draw(t, "force")
		pol, snapshot := random.View(t, c)
		for _, pol := range []*policy.Policy{pol, policy.Unread(v1alpha1.Enforce)} {
			verdict := pol.Judge(c.Update(patch), snapshot, nil)
			require.NotEqual(t, v1alpha1.Deny, verdict.Outcome().Answer(), said(&verdict))
		}
	})
}

func TestARuleInAuditModeNeverRefuses(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		isEnforced := func(rule string) bool {
			return cmp.Or(settingOf(c, rule).Mode, c.Policy.Spec.Mode, v1alpha1.Enforce) == v1alpha1.Enforce
		}
		pol, snapshot := random.View(t, c)
		request := write(t, c)
		verdict := pol.Decide(request, snapshot).Verdict
		for _, rule := range verdict.Rules(policy.Refuses.Is) {
			require.True(t, isEnforced(rule), rule)
		}

		// With just the rules that object or lack data in audit mode, nothing is left to refuse.
		spec := c.Policy.Spec.DeepCopy()
		for _, rule := range append(heardOf(&verdict), "unhealthy-operators") { // A Degraded pool may have stood in for it.
			audited := settingOf(c, rule)
			audited.Name, audited.Mode = rule, v1alpha1.Audit
			spec.Rules = append(slices.DeleteFunc(spec.Rules, func(s v1alpha1.RuleSetting) bool { return s.Name == rule }), audited)
		}
		require.NotEqual(t, v1alpha1.Deny, policy.New(*spec, v1alpha1.Enforce).Decide(request, snapshot).Summary.Verdict)
	})
}

func TestLessDataNeverTurnsABlockIntoSilence(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		blockers := c.Judge(request).Rules(policy.Refuses, policy.Audited)
		for range 5 {
			pol, snapshot := random.View(t, c)
			require.Subset(t, heardOf(new(pol.Judge(c.Update(request), snapshot, nil))), blockers)
		}
	})
}

func TestAPolicyThatWasNeverReadIsNeverPassedInSilence(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		unread, objects := policy.Unread(v1alpha1.Enforce), c.Trimmed()
		extent := rapid.SampledFrom([]kind.Extent{kind.Stale, kind.Missing}).Draw(t, "extent")
		objects.Listings[cluster.PolicyKind.Resource] = kind.Listing{Coverage: kind.Coverage{Extent: extent, Why: "no answer"}}
		verdict := unread.Judge(c.Update(random.Request(t, c)), unread.Snapshot(objects, c.Now), nil)
		require.Subset(t, verdict.NotChecked.Rules(), []string{"allowed-versions", "forced-update", "maintenance-window"})
	})
}

func TestAnOverrideWaivesOnlyWhatItMay(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := write(t, c)
		pol, snapshot := random.View(t, c)
		verdict := pol.Decide(request, snapshot).Verdict
		if !verdict.Has(policy.Overridden.Is) {
			return
		}
		require.Equal(t, verdict.Update.Requested(), request.Annotations[v1alpha1.OverrideAnnotation])
		require.Contains(t, []string{"", update.Current(c.Version).String()}, request.Annotations[v1alpha1.OverrideFromAnnotation])
		require.NotEqual(t, policy.ReasonPlaceholder, request.Annotations[v1alpha1.OverrideReasonAnnotation])
		if slices.Contains(verdict.Rules(policy.Overridden.Is), "downgrade") {
			require.NotEmpty(t, request.Annotations[v1alpha1.OverrideFromAnnotation])
		}
		for _, rule := range verdict.Rules(policy.Overridden.Is) {
			require.NotEqual(t, new(false), settingOf(c, rule).Overridable, rule)
			require.Regexp(t, `^all$|\b`+rule+`\b`, request.Annotations[v1alpha1.OverrideRulesAnnotation])
		}
	})
}

func TestForceChangesNoVerdictUnlessItIsForbidden(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		request.Force = false
		plain := c.Judge(request)
		request.Force = true
		forced := c.Judge(request)
		isForce := func(rule string) bool { return rule == "forced-update" }
		require.Equal(t, c.Policy.Spec.ForbidForce && settingOf(c, "forced-update").Mode != v1alpha1.Disabled, slices.ContainsFunc(forced.Rules(), isForce))
		for _, effect := range []policy.Effect{policy.Refuses, policy.Audited, policy.Warns} {
			require.ElementsMatch(t, plain.Rules(effect), slices.DeleteFunc(forced.Rules(effect), isForce))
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
		c.Others = rapid.Permutation(c.Others).Draw(t, "others")
		require.Equal(t, before, said(c.Judge(request)))
	})
}

func TestAnEarlierRequestChangesNoWord(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		pol, snapshot := c.View()
		unfinished := c.Update(request)
		unfinished.Stored = c.Version.DeepCopy()
		unfinished.Stored.Status.History = []configv1.UpdateHistory{{State: configv1.PartialUpdate}}
		fromAnother := c.Update(request)
		fromAnother.Current = fromAnother.Target
		for _, earlier := range []update.Update{unfinished, fromAnother, c.Update(random.Request(t, c))} {
			pol.Judge(earlier, snapshot, nil)
		}
		pol.Judge(c.Update(request), snapshot.Anonymous(), nil)
		require.Equal(t, said(c.Judge(request)), said(new(pol.Judge(c.Update(request), snapshot, nil))))
	})
}

func TestAnExemptionOrOverrideNeverAddsABlock(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		before := c.Judge(request).Rules(policy.Refuses.Is)
		// The one exception is a block that a Degraded pool stood in for.
		if slices.ContainsFunc(c.Judge(request).Findings, func(f policy.Finding) bool { return f.OfDegradedPool }) {
			before = append(before, "unhealthy-operators")
		}
		require.Subset(t, before, c.Judge(request, random.Rules(t)...).Rules(policy.Refuses.Is))
		c.Policy.Spec.Exemptions = append(c.Policy.Spec.Exemptions, random.Exemption(t))
		require.Subset(t, before, c.Judge(request).Rules(policy.Refuses.Is))
	})
}

func TestAnAnonymousSnapshotGivesTheSameVerdict(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		pol, snapshot := random.View(t, c)
		named, anonymous := pol.Judge(c.Update(request), snapshot, nil), pol.Judge(c.Update(request), snapshot.Anonymous(), nil)
		require.Equal(t, named.Outcome().Answer(), anonymous.Outcome().Answer())
		require.Equal(t, named.Rules(policy.Refuses.Is), anonymous.Rules(policy.Refuses.Is))
		require.Equal(t, heardOf(&named), heardOf(&anonymous))
	})
}
