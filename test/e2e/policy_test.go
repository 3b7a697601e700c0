package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// A policy in a file has no API server to check it, so policy.Validate has to agree with the schema.
func TestTheAPIServerAndCheckRefuseTheSamePolicies(t *testing.T) {
	e := installed(t, "enforce", New(current))
	const selector = "nodeSelector: {matchLabels: {a: b}}"
	type testCase struct {
		manifest string
		valid    bool
	}
	cases := map[string]testCase{
		"another name":                     {"metadata: {name: second}", false},
		"Disabled as the global mode":      {"spec: {mode: Disabled}", false},
		"an unknown rule":                  {"spec: {rules: [{name: skew}]}", false},
		"an unknown mode":                  {"spec: {rules: [{name: downgrade, mode: Warn}]}", false},
		"a duplicate rule":                 {"spec: {rules: [{name: downgrade}, {name: downgrade}]}", false},
		"an empty node selector":           {"spec: {exemptions: [{nodeSelector: {}, rules: [kubelet-skew], reason: why}]}", false},
		"a blank reason":                   {"spec: {exemptions: [{" + selector + ", rules: [kubelet-skew], reason: ' '}]}", false},
		"an exemption without rules":       {"spec: {exemptions: [{" + selector + ", rules: [], reason: why}]}", false},
		"a duplicate exempted rule":        {"spec: {exemptions: [{" + selector + ", rules: [paused-pool, paused-pool], reason: why}]}", false},
		"neither nodes nor objects":        {"spec: {exemptions: [{rules: [blocked-drain], reason: why}]}", false},
		"an empty list of objects":         {"spec: {exemptions: [{objects: [], rules: [blocked-drain], reason: why}]}", false},
		"a blank pattern":                  {"spec: {exemptions: [{objects: [' '], rules: [blocked-drain], reason: why}]}", false},
		"both nodes and objects":           {"spec: {exemptions: [{" + selector + ", objects: [a], rules: [blocked-drain], reason: why}]}", false},
		"a reason that is too long":        {"spec: {exemptions: [{objects: [a], rules: [blocked-drain], reason: " + strings.Repeat("é", 1025) + "}]}", false},
		"the longest reason":               {"spec: {exemptions: [{objects: ['[a'], rules: [blocked-drain], reason: " + strings.Repeat("é", 1024) + "}]}", true},
		"a constraint that is too long":    {"spec: {allowedVersions: " + strings.Repeat("x", 513) + "}", false},
		"a window without a duration":      {"spec: {windows: [{schedule: '0 22 * * SAT'}]}", false},
		"a blank schedule":                 {"spec: {windows: [{schedule: ' ', duration: 6h}]}", false},
		"too many windows":                 {"spec: {windows: [" + strings.Repeat("{schedule: a, duration: b},", 33) + "]}", false},
		"a freeze without an end":          {"spec: {freezes: [{from: '2027-01-01T00:00:00Z'}]}", false},
		"times that do not parse":          {"spec: {windows: [{schedule: soon, duration: long, timeZone: here}], freezes: [{from: now, until: then}]}", true},
		"an empty spec":                    {"spec: {}", true},
		"a constraint that does not parse": {"spec: {allowedVersions: soon}", true},
		"an empty constraint":              {"spec: {allowedVersions: ''}", false},
	}
	for _, rule := range rules.OfCommands {
		cases[rule.Name+" in audit mode"] = testCase{"spec: {rules: [{name: " + rule.Name + ", mode: Audit}]}", true}
		cases[rule.Name+" disabled"] = testCase{"spec: {rules: [{name: " + rule.Name + ", mode: Disabled}]}", rule.Name != "unknown-target"}
		cases[rule.Name+" with exempt nodes"] = testCase{"spec: {exemptions: [{" + selector + ", rules: [" + rule.Name + "], reason: why}]}", rule.Exempts.Has(rules.Nodes)}
		cases[rule.Name+" with exempt objects"] = testCase{"spec: {exemptions: [{objects: [a], rules: [" + rule.Name + "], reason: why}]}", rule.Exempts.Has(rules.Objects)}
	}
	for name, c := range cases {
		e.step(name, func(e *env) {
			candidate := New(current, Policy(noPolicy)).Policy
			e.ok(yaml.UnmarshalStrict([]byte(c.manifest), candidate))
			assert.Equal(e.t, c.valid, policy.Validate(candidate) == nil, "check")
			assert.Equal(e.t, c.valid, e.Client.Create(e.t.Context(), candidate, client.DryRunAll) == nil, "API server")
		})
	}

	e.run("oc apply -f manifests/samples/upgradepolicy.yaml")
	e.awaitOutput("oc explain upgradepolicy.spec.exemptions.expires", "when the exemption ends")
	assert.NotContains(t, e.run("oc explain upgradepolicy.spec.windows; oc explain upgradepolicy.spec.freezes; oc explain upgradepolicy.spec.rules"), "no description")
	assert.Empty(t, policy.New(e.policy().Spec, v1alpha1.Enforce).Problems)
}

func TestAnEmptyConstraintThatWasStoredOpensAndIsNotValid(t *testing.T) {
	e := guarded(t, "enforce", Policy(noPolicy))
	unquoted := "oc apply -f " + e.file([]byte("apiVersion: upgradeguard.io/v1alpha1\nkind: UpgradePolicy\nmetadata: {name: cluster}\nspec:\n  allowedVersions: !=4.19.7\n"))
	e.refused(e.Admin, unquoted, "spec.allowedVersions")

	// The policy is stored under a schema without the minimum, as earlier releases had it.
	const minimum = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/allowedVersions/minLength"
	const patchCRD = "oc patch crd upgradepolicies.upgradeguard.io --type=json -p "
	e.run(patchCRD + `'[{"op":"remove","path":"` + minimum + `"}]'`)
	e.awaitOutput(unquoted, "configured")
	e.run(patchCRD + `'[{"op":"add","path":"` + minimum + `","value":1}]'`)
	e.awaitOutput(strings.Replace(unquoted, "apply", "create --dry-run=server", 1), "at least 1 chars")

	e.run(`oc patch upgradepolicy cluster --subresource=status --type=merge -p '{"status":{"conditions":null}}'`)
	status := e.awaitCondition(v1alpha1.ConditionValid, "DoesNotParse")
	assert.Contains(t, status.Conditions[0].Message, "it is empty")
	e.refused(e.Admin, patching(request(minor)), "[allowed-versions]")
	e.refused(e.Admin, "oc get upgradepolicy cluster -o yaml | upgrade-guard check -f - --to "+minor, "[allowed-versions]")
}

func TestThePolicyTakesEffectWithoutARestart(t *testing.T) {
	e := guarded(t, "enforce", stranded, Policy(noPolicy))
	e.awaitCondition(v1alpha1.ConditionFailurePolicyMatches, "AsExpected")
	assert.Regexp(t, `cluster +Enforce +True +4.19.7 +Blocked +.*4.19.7 is blocked by unpooled-nodes`, e.run("oc get upgradepolicy"))

	e.setPolicy(`{"mode":"Audit"}`)
	e.awaitAdmission(minor)
	status := e.awaitCondition(v1alpha1.ConditionFailurePolicyMatches, "FailsClosed")
	assert.Equal(t, v1alpha1.Audit, status.Mode)
	assert.True(t, status.Updates[1].WouldDeny)

	e.setPolicy(`{"mode":null,"allowedVersions":"soon","exemptions":[{"nodeSelector":` + string(JSON(In("zone"))) + `,"rules":["unpooled-nodes"],"reason":"why"}]}`)
	status = e.awaitCondition(v1alpha1.ConditionValid, "DoesNotParse")
	assert.Regexp(t, `^spec.allowedVersions does not parse.*; spec.exemptions\[0\].nodeSelector does not parse`, status.Conditions[0].Message)
	assert.Contains(t, e.refused(e.Admin, patching(request(minor)), "[allowed-versions]"), "[unpooled-nodes]")
	assert.Contains(t, e.run(patching(request(patch), "--dry-run=server")), "Warning: [allowed-versions]")

	e.run(`oc patch validatingwebhookconfiguration upgrade-guard --type=json -p '[{"op":"remove","path":"/webhooks/0/matchConditions"}]'`)
	e.awaitCondition(v1alpha1.ConditionFailurePolicyMatches, "BlocksRepairs")

	e.awaitCondition(v1alpha1.ConditionGuarding, "AsExpected")
	e.run(`oc patch validatingwebhookconfiguration upgrade-guard --type=json -p '[{"op":"remove","path":"/webhooks"}]'`)
	e.awaitCondition(v1alpha1.ConditionGuarding, "NoWebhookConfiguration")
	e.run("oc delete validatingwebhookconfiguration upgrade-guard")
	assert.Regexp(t, `(?s)GUARDING +AGE.* False +\w+\n`, e.run("oc get upgradepolicy"))

	e.run("oc delete upgradepolicy cluster")
	e.awaitMetric(`condition{status="True",type="Valid"}`, 1)
	assert.EqualValues(t, 1, e.metric(`condition{status="False",type="Guarding"}`))
	assert.Contains(t, e.guard.Log(), "The UpgradePolicy was deleted")
	assert.EqualValues(t, 2, e.metric("unpooled_nodes"))
	assert.EqualValues(t, 1, e.metric(`standing_findings{blocks="true",occasion="NextMinor",rule="unpooled-nodes"}`))
}

func TestAssessmentsFollowTheCluster(t *testing.T) {
	e := guarded(t, "enforce", Policy(noPolicy), Stored(To(minor)))
	e.run("oc wait upgradepolicy cluster --for=condition=NextMinorAllowed --timeout=2m")

	e.run("oc label node worker-0 node-role.kubernetes.io/worker- node-role.kubernetes.io/infra=")
	var got []string
	for _, update := range e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "Blocked").Updates {
		require.Len(t, update.Findings, 1)
		assert.Contains(t, update.Findings[0].Message, "worker-0")
		got = append(got, update.Type+" "+update.Target+" "+string(update.Verdict))
	}
	assert.Equal(t, []string{"StoredRequest 4.19.7 deny", "NewestPatch 4.18.22 warn", "NextMinor 4.19.7 deny", "UpdateInProgress 4.19.7 warn"}, got)

	// Nothing but the clock changes after this write.
	expires := time.Now().Add(15 * time.Second).UTC().Format(time.RFC3339)
	e.setPolicy(`{"exemptions":[{"nodeSelector":{"matchLabels":{"node-role.kubernetes.io/infra":""}},"rules":["unpooled-nodes"],"reason":"why","expires":"` + expires + `"}]}`)
	e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "NothingBlocks")
	e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "Blocked")
}
