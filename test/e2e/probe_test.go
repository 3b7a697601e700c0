package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"

	"github.com/stretchr/testify/assert"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestGuardingIsProvenByAProbe(t *testing.T) {
	e := guarded(t, "audit", Policy(v1alpha1.UpgradePolicySpec{}))
	e.awaitCondition(v1alpha1.ConditionGuarding, "AsExpected")
	assert.Empty(t, e.run("oc get leases -n upgrade-guard -l upgradeguard.io/probe -o name"), "a probe stores nothing")

	set := func(field, value string, entries ...string) {
		var patch []string
		for _, entry := range entries {
			patch = append(patch, `{"op":"replace","path":"/webhooks/`+entry+`/clientConfig/`+field+`","value":"`+value+`"}`)
		}
		e.run("oc patch validatingwebhookconfiguration upgrade-guard --type=json -p '[" + strings.Join(patch, ",") + "]'")
	}
	trusted, url := base64.StdEncoding.EncodeToString(e.CA()), e.WebhookURL()
	for _, fault := range []struct {
		name, field, wrong, right string
		entries                   []string
	}{
		{"a wrong CA bundle", "caBundle", base64.StdEncoding.EncodeToString([]byte("no certificate")), trusted, []string{"0", "1"}},
		{"a closed port", "url", "https://127.0.0.1:1/validate-clusterversion", url, []string{"0", "1"}},
		{"only updates go to a closed port", "url", "https://127.0.0.1:1/validate-clusterversion", url, []string{"0"}},
	} {
		e.step(fault.name, func(e *env) {
			set(fault.field, fault.wrong, fault.entries...)
			e.awaitCondition(v1alpha1.ConditionGuarding, "Unreachable")
			e.awaitMetric(`condition{status="False",type="Guarding"}`, 1)
			set(fault.field, fault.right, fault.entries...)
			e.awaitCondition(v1alpha1.ConditionGuarding, "AsExpected")
		})
	}
}
