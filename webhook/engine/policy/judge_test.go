package policy_test

import (
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

type spec = v1alpha1.UpgradePolicySpec

const unpooled = "unpooled-nodes"

func TestEffects(t *testing.T) {
	rule := func(global, own v1alpha1.Mode, strict bool) spec {
		return spec{Mode: global, Rules: []v1alpha1.RuleSetting{{Name: unpooled, Mode: own, Strict: strict}}}
	}
	exempt := func(edit func(*v1alpha1.Exemption)) spec {
		exemption := Exempt("infra", unpooled)
		edit(&exemption)
		return spec{Exemptions: []v1alpha1.Exemption{exemption}}
	}
	expiring := func(in time.Duration) spec {
		return exempt(func(e *v1alpha1.Exemption) { e.Expires = new(metav1.NewTime(time.Now().Add(in))) })
	}
	minor, patch := To("4.19.7"), To("4.18.22")
	preflight := configv1.Update{Version: "4.19.7", Mode: configv1.UpdateModePreflight}

	const nothing = policy.Effect(0)
	for name, c := range map[string]struct {
		spec    spec
		request configv1.Update
		waived  []string
		want    policy.Effect
		answer  v1alpha1.Verdict
	}{
		"by default":                     {spec{}, minor, nil, policy.Refuses, v1alpha1.Deny},
		"a patch update":                 {spec{}, patch, nil, policy.Warns, v1alpha1.Warn},
		"audit mode":                     {spec{Mode: v1alpha1.Audit}, minor, nil, policy.Audited, v1alpha1.Warn},
		"one rule audited":               {rule(v1alpha1.Enforce, v1alpha1.Audit, false), minor, nil, policy.AuditedByRule, v1alpha1.Warn},
		"one rule audited in audit mode": {rule(v1alpha1.Audit, v1alpha1.Audit, false), minor, nil, policy.AuditedByRule, v1alpha1.Warn},
		"one rule enforced":              {rule(v1alpha1.Audit, v1alpha1.Enforce, false), minor, nil, policy.Refuses, v1alpha1.Deny},
		"disabled":                       {rule("", v1alpha1.Disabled, true), minor, nil, nothing, v1alpha1.Allow},
		"strict":                         {rule("", "", true), patch, nil, policy.Refuses, v1alpha1.Deny},
		"strict in audit mode":           {rule(v1alpha1.Audit, "", true), patch, nil, policy.Audited, v1alpha1.Warn},
		"waived":                         {spec{}, minor, []string{unpooled}, policy.Overridden, v1alpha1.Warn},
		"another rule waived":            {spec{}, minor, []string{"kubelet-skew"}, policy.Refuses, v1alpha1.Deny},
		"a preflight":                    {spec{}, preflight, nil, policy.Refuses, v1alpha1.Deny},
		"exempt":                         {expiring(time.Hour), minor, nil, nothing, v1alpha1.Allow},
		"no longer exempt":               {expiring(-time.Hour), minor, nil, policy.Refuses, v1alpha1.Deny},
		"exempt from another rule":       {exempt(func(e *v1alpha1.Exemption) { e.Rules = []string{"kubelet-skew"} }), minor, nil, policy.Refuses, v1alpha1.Deny},
		"exempt by a bad selector":       {exempt(func(e *v1alpha1.Exemption) { e.NodeSelector = *In("zone") }), minor, nil, policy.Refuses, v1alpha1.Deny},
		"exempt by an empty selector":    {exempt(func(e *v1alpha1.Exemption) { e.NodeSelector = metav1.LabelSelector{} }), minor, nil, policy.Refuses, v1alpha1.Deny},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := New("4.18.20", Nodes("infra", 2, Roles("infra")), Policy(c.spec)).Judge(c.request, c.waived...)
			got := nothing
			for _, finding := range verdict.Findings {
				got = finding.Effect
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.answer, verdict.Outcome().Answer())
			assert.Equal(t, c.want == policy.Audited || c.want == policy.AuditedByRule, verdict.WouldDeny())
			assert.Equal(t, c.want == policy.Audited || c.want == policy.Refuses, slices.Contains(verdict.Blockers(), unpooled))
		})
	}
}

func TestWithAStaleViewOnlyAMinorUpdateWaits(t *testing.T) {
	c := New("4.18.20")
	objects := c.Trimmed()
	objects.Listings[nodes.NodeKind.Resource] = kind.Listing{Coverage: kind.Coverage{Extent: kind.Stale, Why: "cannot read nodes"}}
	stale := cluster.NewSnapshot(objects, nil, c.Now)
	judge := func(mode v1alpha1.Mode, target string, waived ...string) *policy.Verdict {
		return new(policy.New(spec{}, mode).Judge(c.Update(To(target)), stale, waived))
	}
	assert.Equal(t, v1alpha1.Deny, judge(v1alpha1.Enforce, "4.19.7").Outcome().Answer())
	assert.Equal(t, v1alpha1.Deny, judge(v1alpha1.Enforce, "4.19.7", "kubelet-skew").Outcome().Answer())
	assert.Equal(t, v1alpha1.Warn, judge(v1alpha1.Enforce, "4.19.7", rules.Names()...).Outcome().Answer())
	assert.True(t, judge(v1alpha1.Audit, "4.19.7").WouldDeny())
	assert.Equal(t, []string{"downgrade"}, judge(v1alpha1.Enforce, "4.18.9").Rules(policy.Refuses.Is))

	patch := judge(v1alpha1.Enforce, "4.18.22")
	assert.Equal(t, v1alpha1.Warn, patch.Outcome().Answer())
	assert.Equal(t, []string{"Not checked (kubelet-skew, unpooled-nodes, stalled-pool, rhel-workers, blocked-drain): cannot read nodes."}, patch.NotChecked.Sentences("Not checked"))
}

func TestWithAStaleViewTheRulesOwnModesDecide(t *testing.T) {
	nodeRules := func(global, own v1alpha1.Mode) spec {
		s := spec{Mode: global}
		for _, name := range []string{"not-upgradeable", "kubelet-skew", unpooled, "stalled-pool", "rhel-workers", "blocked-drain", "unhealthy-operators", "blocking-webhook"} {
			s.Rules = append(s.Rules, v1alpha1.RuleSetting{Name: name, Mode: own})
		}
		return s
	}
	limited := nodeRules(v1alpha1.Enforce, v1alpha1.Audit)
	limited.AllowedVersions = new("<5")
	c := New("4.18.20")
	objects := c.Trimmed()
	for _, resource := range rules.Kinds() {
		objects.Listings[resource] = kind.Listing{Coverage: kind.Coverage{Extent: kind.Stale, Why: "no answer"}}
	}
	for name, want := range map[string]struct {
		policy *policy.Policy
		effect policy.Effect
	}{
		"rules in Audit, policy in Enforce":    {policy.New(nodeRules(v1alpha1.Enforce, v1alpha1.Audit), ""), 0},
		"no rule modes, policy in Audit":       {policy.New(spec{Mode: v1alpha1.Audit}, ""), policy.Audited},
		"rules in Enforce, policy in Audit":    {policy.New(nodeRules(v1alpha1.Audit, v1alpha1.Enforce), ""), policy.Refuses},
		"disabled rules":                       {policy.New(nodeRules(v1alpha1.Enforce, v1alpha1.Disabled), ""), 0},
		"the last known policy limits targets": {policy.New(limited, ""), policy.Refuses},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := want.policy.Judge(c.Update(To("4.19.7")), want.policy.Snapshot(objects, c.Now), nil)
			assert.Equal(t, want.effect, verdict.AwaitsData)
			assert.Contains(t, verdict.NotChecked.Rules(), "allowed-versions")
		})
	}
}

func TestAStoredPolicyCannotDisableUnknownTarget(t *testing.T) {
	c := New("4.18.20", Policy(spec{Rules: []v1alpha1.RuleSetting{{Name: "unknown-target", Mode: v1alpha1.Disabled}}}))
	assert.Equal(t, []string{"unknown-target"}, c.Judge(To(Mirrored("?"))).Rules(policy.Refuses.Is))
	pol, _ := c.View()
	assert.Equal(t, []string{`spec.rules[0].mode is ignored: Unsupported value: "Disabled": supported values: "Enforce", "Audit"`}, pol.Problems)
}

func TestAnAdmittedUpdateWaitsWhileTheClusterIsNotUpgradeable(t *testing.T) {
	c := New("4.18.20", NotUpgradeable("AdminAckRequired", "see the notes"))
	assert.Equal(t, []rules.Step{{
		Text: "The cluster will not start the update while it reports Upgradeable=False. " +
			"After you request the update, it can start unattended when the condition clears. To withdraw a request:",
		Command: "oc adm upgrade --clear",
	}}, c.Judge(To("4.19.7"), "not-upgradeable").Notices())
	assert.Empty(t, c.Judge(configv1.Update{Version: "4.19.7", Force: true}, "not-upgradeable").Notices())
	assert.Empty(t, c.Judge(To("4.19.7")).Notices())
	assert.Empty(t, c.Judge(To("4.18.22")).Notices())

	c.Version.Spec.Overrides = []configv1.ComponentOverride{{Unmanaged: true}}
	assert.True(t, c.Judge(To("4.18.22")).WaitsForUpgradeable())
	History("4.22.1", configv1.CompletedUpdate)(c)
	assert.False(t, c.Judge(To("4.22.2")).WaitsForUpgradeable())
}

func TestAnUpdateWaitsForAnOperatorBeforeTheClusterVersionReportsIt(t *testing.T) {
	c := New("4.18.20", Objecting("storage", "OldDriver", ""))
	assert.True(t, c.Judge(To("4.19.7"), "not-upgradeable").WaitsForUpgradeable())
	assert.False(t, c.Judge(To("4.18.22")).WaitsForUpgradeable())
}

func TestMachineConfigIsLeftOutOnlyWhileItsPoolBlocks(t *testing.T) {
	const (
		pool     = "stalled-pool"
		operator = "unhealthy-operators"
	)
	setting := func(rule string, mode v1alpha1.Mode) []v1alpha1.RuleSetting {
		return []v1alpha1.RuleSetting{{Name: rule, Mode: mode}}
	}
	for name, c := range map[string]struct {
		spec   spec
		target string
		waived []string
		shown  bool
	}{
		"by default":                          {target: "4.19.7"},
		"in audit mode":                       {target: "4.19.7", spec: spec{Mode: v1alpha1.Audit}},
		"a patch update":                      {target: "4.18.22", shown: true},
		"overridden":                          {target: "4.19.7", waived: []string{pool}, shown: true},
		"disabled":                            {target: "4.19.7", spec: spec{Rules: setting(pool, v1alpha1.Disabled)}, shown: true},
		"stalled-pool in Audit":               {target: "4.19.7", spec: spec{Rules: setting(pool, v1alpha1.Audit)}, shown: true},
		"only unhealthy-operators in Enforce": {target: "4.19.7", spec: spec{Mode: v1alpha1.Audit, Rules: setting(operator, v1alpha1.Enforce)}, shown: true},
		"exempt":                              {target: "4.19.7", spec: spec{Exemptions: []v1alpha1.Exemption{ExemptObjects("worker", pool)}}, shown: true},
	} {
		t.Run(name, func(t *testing.T) {
			degraded := New("4.18.20", Pool("worker", Degraded("")), Unhealthy("machine-config", "Available", "False", time.Hour, ""), Policy(c.spec))
			assert.Equal(t, c.shown, slices.Contains(degraded.Judge(To(c.target), c.waived...).Rules(policy.AnyEffect), operator))
		})
	}
}

func TestWithNoStatusTheRulesThatReadItAreNotChecked(t *testing.T) {
	c := New("4.18.20")
	c.Version.Status = configv1.ClusterVersionStatus{}
	verdict := c.Judge(To("4.19.7"))
	assert.Empty(t, verdict.Findings)
	assert.Equal(t, []string{"downgrade", "minor-skip", "unfinished-update", "not-upgradeable"}, verdict.NotChecked.Rules())
	assert.Equal(t, policy.NotChecked, verdict.Outcome())
}

func TestAHostedControlPlaneIsNotJudged(t *testing.T) {
	verdict := New("4.18.20", Topology(configv1.ExternalTopologyMode), NoPool("master"), NoPool("worker")).Judge(To("4.21.0"))
	assert.Equal(t, v1alpha1.Allow, verdict.Outcome().Answer())
	assert.Equal(t, []rules.Step{{Text: policy.HostedNotice}}, verdict.Notices())
	assert.Empty(t, verdict.Findings)
	// These rules would not judge this request on any cluster.
	judging := slices.DeleteFunc(rules.Names(), func(rule string) bool {
		return rule == "refused-request" || rule == "failing-update" || rule == "wrong-architecture"
	})
	assert.Equal(t, judging, verdict.NotChecked.Rules())
}

func TestAbridgeCountsWhatItLeavesOut(t *testing.T) {
	c := New("4.18.20", Nodes("infra", 1, Roles()))
	for _, name := range []string{"a", "b", "c", "d"} {
		Pool(name, Degraded(""))(c)
	}
	findings := c.Judge(To("4.19.7")).Findings
	assert.Equal(t, findings, policy.Abridge(findings, 3, "list-all"), "replacing a single finding would save no space")
	abridged := policy.Abridge(findings, 2, "list-all")
	assert.Equal(t, findings[:3], abridged[:3])
	assert.Equal(t, "[stalled-pool] This rule has 2 more findings. To list them, run 'list-all'.", abridged[3].Headline())
}
