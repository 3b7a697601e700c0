package policy_test

import (
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

func FuzzPolicy(f *testing.F) {
	f.Add(`{mode: Enforce, allowedVersions: "<4.21, !=4.20.3", forbidForce: true, rules: [{name: minor-skip, mode: Audit, strict: true, overridable: false}]}`)
	f.Add(`{windows: [{schedule: "0 22 * * SAT", duration: 6h, timeZone: Europe/Berlin}], freezes: [{from: "2027-11-20T00:00:00Z", until: x, reason: "a\nb"}]}`)
	f.Add(`{exemptions: [{objects: ["shop/*", "["], rules: [blocked-drain], reason: a, expires: "2999-01-01T00:00:00Z"}]}`)
	f.Add(`{exemptions: [{nodeSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}, rules: [unpooled-nodes], reason: a}]}`)
	f.Add(`{mode: audit, allowedVersions: 4.18-4.20, rules: [{name: unknown-target, mode: Disabled}], exemptions: [{rules: [unpooled-nodes]}]}`)
	f.Fuzz(func(t *testing.T, written string) {
		var spec v1alpha1.UpgradePolicySpec
		if yaml.Unmarshal([]byte(written), &spec) != nil {
			t.Skip()
		}
		c := New("4.18.20", Policy(spec), Nodes("infra", 1, Roles("infra")), Workload("shop/db", "min=1", On("worker-0")))
		pol, _ := c.View()
		require.True(t, policy.Validate(c.Policy) == nil || len(pol.Problems) > 0, "a policy that the schema refuses must set Valid=False")
		verdict := c.Judge(To("4.19.7"))
		for _, line := range append(slices.Clone(pol.Problems), strings.Split(strings.Join(wordsOf(verdict), ""), "\n")...) {
			require.Equal(t, text.Line(line), line)
		}

		// Only a mode, or an exemption that names the rule, can keep a rule from blocking.
		isRelaxed := func(rule string) bool {
			return spec.Mode == v1alpha1.Audit || slices.ContainsFunc(spec.Rules, func(s v1alpha1.RuleSetting) bool {
				return s.Name == rule && (s.Mode == v1alpha1.Audit || s.Mode == v1alpha1.Disabled && rule != "unknown-target")
			}) || slices.ContainsFunc(spec.Exemptions, func(e v1alpha1.Exemption) bool {
				selects := len(e.Objects)+len(e.NodeSelector.MatchLabels)+len(e.NodeSelector.MatchExpressions) > 0
				return selects && e.Reason != "" && slices.Contains(e.Rules, rule) && rule != "unknown-target"
			})
		}
		mustBlock := []string{"unpooled-nodes", "blocked-drain", "unknown-target"}
		for field, rule := range map[string]string{"spec.allowedVersions": "allowed-versions", "spec.windows[": "maintenance-window", "spec.freezes[": "maintenance-window"} {
			if slices.ContainsFunc(pol.Problems, func(p string) bool {
				return strings.HasPrefix(p, field) && strings.Contains(p, "does not parse, so it blocks")
			}) {
				mustBlock = append(mustBlock, rule)
			}
		}
		blockers := slices.Concat(verdict.Rules(policy.Refuses.Is), c.Judge(To("latest")).Rules(policy.Refuses.Is))
		require.Subset(t, blockers, slices.DeleteFunc(mustBlock, isRelaxed))
	})
}

func FuzzOverride(f *testing.F) {
	f.Add("4.19.7", "4.18.20", "unpooled-nodes", "why")
	f.Add("4.19.7", "", " all ", "a\n[downgrade]")
	f.Add("4.19.7", "4.18.2", "all", "why")
	f.Add("4.19.7", " 4.18.20", "minor-skip, unpooled-nodes,x", " ... ")
	f.Fuzz(func(t *testing.T, target, from, names, reason string) {
		c := New("4.18.20", Nodes("infra", 1, Roles("infra")), Overridden(target, names, reason))
		c.Version.Annotations[v1alpha1.OverrideFromAnnotation] = from
		pol, snapshot := c.View()
		decision := pol.Decide(policy.Request{
			Stored: c.Version, Spec: configv1.ClusterVersionSpec{DesiredUpdate: new(To("4.19.7"))}, Annotations: c.Version.Annotations,
			Caller: policy.VerifiedCaller, MayOverride: func() (bool, error) { return true, nil },
			StoredPolicy: func() (*v1alpha1.UpgradePolicy, error) { return &v1alpha1.UpgradePolicy{}, nil },
		}, snapshot)

		trim := strings.TrimSpace
		namesTheRule := trim(names) == "all" || slices.ContainsFunc(strings.Split(names, ","), func(name string) bool { return trim(name) == "unpooled-nodes" })
		applies := target == "4.19.7" && (from == "" || trim(from) == "4.18.20") && namesTheRule && trim(reason) != "" && trim(reason) != "..."
		require.Equal(t, applies, decision.Summary.Verdict != v1alpha1.Deny, decision.OverrideProblem)
		require.True(t, applies || decision.OverrideProblem != "" || target+from+names+reason == "", "an override that is ignored must be explained")
		words := decision.OverrideProblem + decision.Summary.OverrideReason
		require.Equal(t, text.Line(words), words)
	})
}
