package policy_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

func withPolicy(t *rapid.T) *Cluster {
	c := random.Cluster(t)
	Policy(random.Policy(t))(c)
	return c
}

// wordsOf returns everything that a verdict says about the rules.
func wordsOf(v *policy.Verdict) (words []string) {
	for _, finding := range v.Findings {
		var paragraph strings.Builder
		finding.WriteParagraph(&paragraph)
		words = append(words, fmt.Sprint(finding.Effect, finding.Reason, paragraph.String(), finding.Objects, finding.Nodes.Names(1000)))
	}
	return append(words, v.NotChecked.Sentences("Not checked")...)
}

// write draws a verified request for an update, perhaps under an override, by someone who may override.
func write(t *rapid.T, c *Cluster) policy.Request {
	asked := random.Request(t, c)
	return policy.Request{
		Stored: c.Version, Spec: configv1.ClusterVersionSpec{DesiredUpdate: &asked}, Annotations: random.Override(t, c, asked),
		Time: c.Now, Caller: policy.VerifiedCaller,
		Signatures:   func() ([]corev1.ConfigMap, error) { return nil, nil },
		StoredPolicy: func() (*v1alpha1.UpgradePolicy, error) { return &v1alpha1.UpgradePolicy{}, nil },
		MayOverride:  func() (bool, error) { return true, nil },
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

// mentionedRules returns the rules that a verdict mentions in any way.
func mentionedRules(v *policy.Verdict) []string {
	return slices.Concat(v.Rules(policy.AnyEffect), v.NotChecked.Rules(), v.Skipped.Rules())
}

func TestByDefaultALaterPatchIsNeverBlocked(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		patch := To(fmt.Sprintf("%s.%d", update.Current(c.Version).Minor(), rapid.IntRange(13, 99).Draw(t, "patch")))
		patch.Force = rapid.Bool().Draw(t, "force")
		pol, snapshot := random.View(t, c)
		for _, pol := range []*policy.Policy{pol, policy.Unread(v1alpha1.Enforce)} {
			verdict := pol.Judge(c.Update(patch), snapshot, nil)
			require.NotEqual(t, v1alpha1.Deny, verdict.Outcome().Answer(), wordsOf(&verdict))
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

		// The request is admitted once every rule that has a finding or lacks data is in audit mode.
		spec := c.Policy.Spec.DeepCopy()
		for _, rule := range append(mentionedRules(&verdict), "unhealthy-operators") { // Its finding may have been left out as a symptom of a Degraded pool.
			audited := settingOf(c, rule)
			audited.Name, audited.Mode = rule, v1alpha1.Audit
			spec.Rules = append(slices.DeleteFunc(spec.Rules, func(s v1alpha1.RuleSetting) bool { return s.Name == rule }), audited)
		}
		require.NotEqual(t, v1alpha1.Deny, policy.New(*spec, v1alpha1.Enforce).Decide(request, snapshot).Summary.Verdict)
	})
}

func TestMissingDataNeverHidesARuleThatBlocks(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		blockers := c.Judge(request).Rules(func(e policy.Effect) bool { return e.Blocks() || e.IsAudited() })
		for range 5 {
			pol, snapshot := random.View(t, c)
			require.Subset(t, mentionedRules(new(pol.Judge(c.Update(request), snapshot, nil))), blockers)
		}
	})
}

func TestAPolicyThatWasNeverReadLeavesItsRulesNotChecked(t *testing.T) {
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
		require.Equal(t, c.Policy.Spec.ForbidForce && settingOf(c, "forced-update").Mode != v1alpha1.Disabled, slices.ContainsFunc(forced.Rules(policy.AnyEffect), isForce))
		for _, effect := range []policy.Effect{policy.Refuses, policy.Audited, policy.AuditedByRule, policy.Warns} {
			require.ElementsMatch(t, plain.Rules(effect.Is), slices.DeleteFunc(forced.Rules(effect.Is), isForce))
		}
	})
}

func TestTheOrderOfObjectsChangesNoWord(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		before := wordsOf(c.Judge(request))
		c.Nodes = rapid.Permutation(c.Nodes).Draw(t, "nodes")
		c.Pools = rapid.Permutation(c.Pools).Draw(t, "pools")
		c.Operators = rapid.Permutation(c.Operators).Draw(t, "operators")
		c.Others = rapid.Permutation(c.Others).Draw(t, "others")
		require.Equal(t, before, wordsOf(c.Judge(request)))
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
		require.Equal(t, wordsOf(c.Judge(request)), wordsOf(new(pol.Judge(c.Update(request), snapshot, nil))))
	})
}

func TestAnExemptionOrOverrideNeverAddsABlock(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := random.Request(t, c)
		before := c.Judge(request).Rules(policy.Refuses.Is)
		// The one exception is a finding that was left out as a symptom of a Degraded pool.
		if slices.ContainsFunc(c.Judge(request).Findings, func(f policy.Finding) bool { return f.Reason == rules.PoolDegraded }) {
			before = append(before, "unhealthy-operators")
		}
		require.Subset(t, before, c.Judge(request, random.Rules(t)...).Rules(policy.Refuses.Is))
		// A freeze applies to a patch update again if the stopped rollout that lifted the freeze becomes exempt.
		if slices.Contains(c.Judge(request).Rules(policy.Warns.Is), rules.MaintenanceWindow.Name) {
			before = append(before, rules.MaintenanceWindow.Name)
		}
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
		require.Equal(t, mentionedRules(&named), mentionedRules(&anonymous))
	})
}

func TestTheOrderOfRulesChangesNoVerdict(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := withPolicy(t)
		request := write(t, c)
		pol, snapshot := random.View(t, c)
		shuffled := pol.Only(rapid.Permutation(rules.All).Draw(t, "order of rules")...)
		requireSameVerdict(t, pol.Decide(request, snapshot).Verdict, shuffled.Decide(request, snapshot).Verdict)

		running := update.Running(c.Version, request.Signatures, c.Now)
		requireSameVerdict(t, pol.Judge(running, snapshot, nil), shuffled.Judge(running, snapshot, nil))
	})
}

// requireSameVerdict compares two verdicts, except for the order of their lists.
func requireSameVerdict(t *rapid.T, want, got policy.Verdict) {
	require.Equal(t, want.Outcome(), got.Outcome())
	require.Equal(t, want.AwaitsData, got.AwaitsData)
	require.ElementsMatch(t, want.Findings, got.Findings)
	require.ElementsMatch(t, want.NotOverridable, got.NotOverridable)
	require.ElementsMatch(t, want.NotChecked.Summary(), got.NotChecked.Summary())
	require.ElementsMatch(t, want.Skipped.Summary(), got.Skipped.Summary())
}
