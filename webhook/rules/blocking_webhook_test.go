package rules_test

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestBlockingWebhook(t *testing.T) {
	type hook = admissionv1.MutatingWebhook
	down := func(change func(*hook)) *Cluster {
		return New("4.18.20", Namespace("openshift-dns", map[string]string{"team": "platform"}), Namespace("shop", map[string]string{"team": "shop"}), Injector(false, change))
	}
	cases{
		"it fails open":            {down(func(h *hook) { h.FailurePolicy = new(admissionv1.Ignore) }), To("4.19.7"), ""},
		"it spares the platform":   {down(func(h *hook) { h.NamespaceSelector = In("team", "shop") }), To("4.19.7"), ""},
		"pods opt in":              {down(func(h *hook) { h.ObjectSelector = In("inject", "true") }), To("4.19.7"), ""},
		"it has match conditions":  {down(func(h *hook) { h.MatchConditions = []admissionv1.MatchCondition{{Name: "some"}} }), To("4.19.7"), ""},
		"it sees only subresource": {down(func(h *hook) { h.Rules[0].Resources = []string{"pods/exec"} }), To("4.19.7"), ""},
		"down": {down(func(h *hook) { h.NamespaceSelector = In("team", "platform") }), To("4.19.7"), `
			blocks: webhook inject.example.com of MutatingWebhookConfiguration injector must answer before a pod can be created in openshift-dns. Its Service mesh/injector has no ready endpoint, so the update could not start the platform's new pods.
			fix: bring the webhook's server up. To see its Service:
			  oc describe service injector -n mesh
			Or have its namespaceSelector leave out the openshift-* namespaces, or set its failurePolicy to Ignore:
			  oc edit mutatingwebhookconfiguration injector`},
		"up": {New("4.18.20", Injector(true)), To("4.19.7"), `
			warns: webhook inject.example.com of MutatingWebhookConfiguration injector must answer before a pod can be created in any namespace, the platform's included. It has to stay up through every drain, or the update stops.
			fix: see that it has replicas on several nodes. Or have its namespaceSelector leave out the openshift-* namespaces, or set its failurePolicy to Ignore:
			  oc edit mutatingwebhookconfiguration injector`},
		"called by URL": {down(func(h *hook) { h.ClientConfig = admissionv1.WebhookClientConfig{URL: new("https://example.com")} }), To("4.19.7"), `
			warns: webhook inject.example.com of MutatingWebhookConfiguration injector must answer before a pod can be created in any namespace, the platform's included. It has to stay up through every drain, or the update stops. Whether it is up now is not known.
			fix: see that it has replicas on several nodes. Or have its namespaceSelector leave out the openshift-* namespaces, or set its failurePolicy to Ignore:
			  oc edit mutatingwebhookconfiguration injector`},
	}.run(t, "blocking-webhook")
}
