package main

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestAManifestInsideAnACMPolicy(t *testing.T) {
	const (
		head    = "apiVersion: policy.open-cluster-management.io/v1, metadata: {name: update}, "
		version = "apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, "
		request = "{complianceType: musthave, objectDefinition: {" + version + "spec: {desiredUpdate: {version: 4.20.2}}}}"
		channel = "{complianceType: musthave, objectDefinition: {" + version + "spec: {channel: eus-4.20}}}"
		waits   = "{complianceType: musthave, objectDefinition: {" + version + "status: {history: [{state: Completed}]}}}"
	)
	configuration := func(spec string) string { return head + "kind: ConfigurationPolicy, spec: {" + spec + "}" }
	templates := func(list ...string) string {
		return configuration("object-templates: [" + strings.Join(list, ", ") + "]")
	}
	for name, c := range map[string]struct {
		policy, says string
		code         int
	}{
		"a ConfigurationPolicy":     {templates(request, waits), "[minor-skip]", 1},
		"a Policy":                  {head + "kind: Policy, spec: {policy-templates: [{objectDefinition: {" + templates(request) + "}}]}", "[minor-skip]", 1},
		"a channel, then a request": {templates(channel, request), "[minor-skip]", 1},
		"a request, then a channel": {templates(request, channel), "[minor-skip]", 1},
		"raw templates":             {configuration("object-templates-raw: '- " + request + "'"), "[minor-skip]", 1},
		"only a status":             {templates(waits), "no ACM policy that writes one", 2},
		"mustnothave":               {templates(strings.Replace(request, "musthave", "MustNotHave", 1)), "mustnothave", 2},
		"a hub template":            {templates(strings.Replace(request, "4.20.2", `"{{hub .Version hub}}"`, 1)), "only ACM can resolve", 2},
		"a misspelled field":        {templates(strings.Replace(request, "desiredUpdate", "desiredupdate", 1)), "unknown field", 2},
		"two requests":              {templates(request, request), "contains 2 ClusterVersions", 2},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, code := invoke(t, New("4.18.20", Platform), "upgrade-guard check -f - --request "+saved(t, "---\n{"+c.policy+"}\n"))
			assert.Contains(t, stdout+stderr, c.says)
			assert.Equal(t, c.code, code)
		})
	}
}

func TestAManifestWithAnotherUpdateServiceIgnoresTheAvailableUpdates(t *testing.T) {
	c := New("4.18.20", Platform, Channel("stable-4.18"), Offer("4.18.22"))
	c.Version.Spec.Upstream = "https://updates.example.com/graph"
	c.Version.Status.Conditions = append(c.Version.Status.Conditions,
		configv1.ClusterOperatorStatusCondition{Type: configv1.RetrievedUpdates, Status: configv1.ConditionTrue})
	for name, want := range map[string]struct {
		field string
		warns bool
	}{
		"no upstream":       {"", true},
		"the same upstream": {"upstream: 'https://updates.example.com/graph', ", true},
		"another upstream":  {"upstream: 'https://other.example.com/graph', ", false},
	} {
		t.Run(name, func(t *testing.T) {
			file := saved(t, manifestHead+"spec: {"+want.field+"desiredUpdate: {version: 4.19.7}}\n")
			stdout, stderr, _ := invoke(t, c, "upgrade-guard check -f - --request "+file)
			assert.Empty(t, stderr)
			assert.Equal(t, want.warns, strings.Contains(stdout, "[not-recommended]"), stdout)
		})
	}
}
