package rules_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		"down, on nodes": {down(Intercepts(admissionv1.Update, "", "nodes")), To("4.19.7"), `
			blocks: webhook inject.example.com of MutatingWebhookConfiguration injector must answer before a node can be updated. Its Service mesh/injector has no ready endpoint, so no pool could cordon or update a node.
			fix: bring the webhook's server up. To see its Service:
			  oc describe service injector -n mesh
			Or set its failurePolicy to Ignore:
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

func TestWhichDeadWebhooksHaltAnUpdate(t *testing.T) {
	type hook = admissionv1.MutatingWebhook
	var (
		nodes       = Intercepts(admissionv1.Update, "", "nodes")
		deployments = Intercepts(admissionv1.Update, "apps", "deployments")
		evictions   = Intercepts(admissionv1.Create, "", "pods/eviction")
		single      = Topology(configv1.SingleReplicaTopologyMode)
	)
	notIn := func(key string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"mesh"}}}}
	}
	only := func(namespace string) func(*hook) {
		return func(h *hook) { h.NamespaceSelector = In(corev1.LabelMetadataName, namespace) }
	}
	slice := func(change func(*discoveryv1.EndpointSlice, time.Time)) Option {
		return func(c *Cluster) { change(c.Others[len(c.Others)-1].(*discoveryv1.EndpointSlice), c.Now) }
	}
	downFor := func(age time.Duration) Option {
		return slice(func(s *discoveryv1.EndpointSlice, now time.Time) {
			s.Annotations = map[string]string{corev1.EndpointsLastChangeTriggerTime: now.Add(-age).Format(time.RFC3339)}
		})
	}
	terminating := slice(func(s *discoveryv1.EndpointSlice, _ time.Time) { s.Endpoints[0].Conditions.Terminating = new(true) })
	namesItsOwn := func(c *Cluster) {
		c.Operators[0].Status.RelatedObjects = []configv1.ObjectReference{{Resource: "namespaces", Name: "openshift-dns"}}
	}
	for name, c := range map[string]struct {
		want    string
		options []Option
	}{
		"nodes, whatever the namespaces": {blocks, []Option{Injector(false, nodes, only("shop"))}},
		"nodes, on a single node":        {blocks, []Option{Injector(false, nodes), single}},
		"the status of nodes":            {silent, []Option{Injector(false, Intercepts(admissionv1.Update, "", "nodes/status"))}},
		"deployments":                    {blocks, []Option{Injector(false, deployments)}},
		"only new deployments":           {silent, []Option{Injector(false, Intercepts(admissionv1.Create, "apps", "deployments"))}},
		"a tenant's deployments":         {silent, []Option{Injector(false, deployments, only("shop"))}},
		"daemonsets":                     {blocks, []Option{Injector(false, Intercepts(admissionv1.OperationAll, "apps", "daemonsets"))}},
		"bindings":                       {blocks, []Option{Injector(false, Intercepts(admissionv1.Create, "", "*/binding"))}},
		"deletions":                      {blocks, []Option{Injector(false, Intercepts(admissionv1.Delete, "", "pods"))}},
		"evictions":                      {blocks, []Option{Injector(false, evictions)}},
		"evictions, but for its own":     {blocks, []Option{Injector(false, evictions, func(h *hook) { h.NamespaceSelector = notIn(corev1.LabelMetadataName) })}},
		"a tenant's evictions":           {warns, []Option{Injector(false, evictions, only("shop"))}},
		"evictions in no namespace":      {silent, []Option{Injector(false, evictions, only("gone"))}},
		"evictions, on a single node":    {silent, []Option{Injector(false, evictions), single}},
		"a star covers no subresource":   {silent, []Option{Injector(false, Intercepts(admissionv1.Create, "", "*"), only("shop"))}},
		"pods that may opt out":          {blocks, []Option{Injector(false, func(h *hook) { h.ObjectSelector = notIn("app") })}},
		"an add-on's namespace":          {silent, []Option{Injector(false, only("openshift-gitops")), namesItsOwn}},
		"an operator's namespace":        {blocks, []Option{Injector(false, only("openshift-dns")), namesItsOwn}},
		"the version operator's":         {blocks, []Option{Injector(false, only("openshift-cluster-version")), namesItsOwn}},
		"down for ten minutes":           {blocks, []Option{Injector(false), downFor(10 * time.Minute)}},
		"only just down":                 {warns, []Option{Injector(false), downFor(9 * time.Minute)}},
		"restarting":                     {warns, []Option{Injector(false), terminating}},
		"only just down, on nodes":       {silent, []Option{Injector(false, nodes), downFor(9 * time.Minute)}},
		"up, on nodes":                   {silent, []Option{Injector(true, nodes)}},
	} {
		options := []Option{Operator("dns", "4.18.20")}
		for _, namespace := range []string{"openshift-dns", "openshift-cluster-version", "openshift-gitops", "shop"} {
			options = append(options, Namespace(namespace, nil))
		}
		assert.Equal(t, c.want, effectOf(t, "blocking-webhook", New("4.18.20", append(options, c.options...)...)), name)
	}
}
