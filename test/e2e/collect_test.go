package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

func TestNoOutputShowsASecret(t *testing.T) {
	const message = `Get "https://hush:hush@idp.example.com/keys?token=hush": EOF`
	const shown = "https://***@idp.example.com/keys?***"
	e := guarded(t, "enforce", Platform, Policy(noPolicy),
		Unhealthy("authentication", configv1.OperatorAvailable, configv1.ConditionFalse, time.Hour, message),
		Calls("flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", "1.32", "old-client"),
		Calls("leasecandidates.v1beta1.coordination.k8s.io", "", "hush"),
		func(c *Cluster) {
			c.Operators[0].Status.RelatedObjects = []configv1.ObjectReference{{Resource: "secrets", Name: "hush"}, {Resource: "namespaces", Name: "related"}}
		})
	e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "Blocked")
	service := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(service.Close)
	address := service.Listener.Addr().String()

	for _, c := range []struct{ name, line, want string }{
		{"collect, a message", "upgrade-guard collect", shown},
		{"collect, a caller", "upgrade-guard collect", "old-client"},
		{"collect, a namespace", "upgrade-guard collect", `"related"`},
		{"check", "upgrade-guard check", shown},
		{"check as JSON", "upgrade-guard check -o json", shown},
		{"the webhook", patching(request(minor), "--dry-run=server"), shown},
		{"the policy", "oc get upgradepolicy cluster -o json", shown},
		{"--server", "upgrade-guard check --server=http://hush:hush@" + address, address},
		{"--server with no scheme", "upgrade-guard check --kubeconfig=/dev/null --server=hush:hush@" + address, address},
		{"--graph", "upgrade-guard plan --to 4.20 --graph='http://hush:hush@" + address + "/graph?token=hush'", address},
	} {
		e.step(c.name, func(e *env) {
			output := e.Admin.Run(e.t.Context(), c.line).Output()
			assert.Contains(e.t, output, c.want)
			assert.NotContains(e.t, output, "hush")
		})
	}
}

func TestCollectWritesWhatItCanRead(t *testing.T) {
	e := installed(t, "enforce", New(current, offers, Addon("storage/array-csi", "4.18")))
	e.run("upgrade-guard collect")

	e.step("nearly everything is forbidden", func(e *env) {
		collected := e.updater("limited").Run(e.t.Context(), "upgrade-guard collect")
		assert.Equal(e.t, 2, collected.Code)
		assert.Contains(e.t, collected.Stderr, "you do not have permission to list nodes")
		assert.Contains(e.t, collected.Stdout, `"kind":"ClusterVersion"`)
	})

	e.step("a conversion webhook is unavailable", func(e *env) {
		webhook := httptest.NewTLSServer(http.NotFoundHandler())
		e.t.Cleanup(webhook.Close)
		patchCRD := func(operations string, flags ...string) {
			e.run("oc patch crd clusterserviceversions.operators.coreos.com --type=json " + text.Command(append(flags, "-p", "["+operations+"]")...))
		}
		// Store the object in another version, so that reading it needs a conversion.
		patchCRD(`{"op":"copy","from":"/spec/versions/0","path":"/spec/versions/-"},{"op":"replace","path":"/spec/versions/1/name","value":"v1alpha0"},
			{"op":"replace","path":"/spec/versions/0/storage","value":false}`)
		e.awaitOutput("oc get --raw /apis/operators.coreos.com/v1alpha0/clusterserviceversions", "array-csi")
		e.run("oc label clusterserviceversions -n storage --all stored=again")
		patchCRD(`{"op":"add","path":"/spec/conversion","value":{"strategy":"Webhook",
			"webhook":{"conversionReviewVersions":["v1"],"clientConfig":{"url":"` + webhook.URL + `"}}}}`)
		defer func() { // The next test gets the same CustomResourceDefinition.
			patchCRD(`{"op":"remove","path":"/spec/conversion"},
				{"op":"replace","path":"/spec/versions/0/storage","value":true},{"op":"replace","path":"/spec/versions/1/storage","value":false}`)
			e.awaitOutput("oc delete clusterserviceversions -n storage array-csi --wait=false", "deleted")
			patchCRD(`{"op":"replace","path":"/status/storedVersions","value":["v1alpha1"]}`, "--subresource=status")
			patchCRD(`{"op":"remove","path":"/spec/versions/1"}`)
		}()
		e.awaitOutput("oc get --raw /apis/operators.coreos.com/v1alpha1/namespaces/storage/clusterserviceversions/array-csi", "conversion webhook")

		collected := e.Admin.Run(e.t.Context(), "upgrade-guard collect")
		assert.Equal(e.t, 2, collected.Code)
		assert.Contains(e.t, collected.Stderr, "warning: the file is not complete: cannot list clusterserviceversions")
		checked := e.Admin.Run(e.t.Context(), "upgrade-guard check --to 4.19 -f "+e.file([]byte(collected.Stdout)))
		assert.Contains(e.t, checked.Stdout, "incompatible-addons: cannot list clusterserviceversions")
	})
}
