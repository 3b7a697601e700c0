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
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestBlockingWebhook(t *testing.T) {
	type hook = admissionv1.MutatingWebhook
	down := func(change func(*hook)) *Cluster {
		return New("4.18.20", Namespace("openshift-dns", map[string]string{"team": "platform"}), Namespace("shop", map[string]string{"team": "shop"}), Injector(false, change))
	}
	cases{
		"it fails open":            {down(func(h *hook) { h.FailurePolicy = new(admissionv1.Ignore) }), To("4.19.7"), nil},
		"it spares the platform":   {down(func(h *hook) { h.NamespaceSelector = In("team", "shop") }), To("4.19.7"), nil},
		"pods opt in":              {down(func(h *hook) { h.ObjectSelector = In("inject", "true") }), To("4.19.7"), nil},
		"it has match conditions":  {down(func(h *hook) { h.MatchConditions = []admissionv1.MatchCondition{{Name: "some"}} }), To("4.19.7"), nil},
		"it sees only subresource": {down(func(h *hook) { h.Rules[0].Resources = []string{"pods/exec"} }), To("4.19.7"), nil},
		"down":                     {down(func(h *hook) { h.NamespaceSelector = In("team", "platform") }), To("4.19.7"), []found{{reason: rules.WebhookUnavailable, effect: policy.Refuses, objects: []string{"injector"}}}},
		"down, on nodes":           {down(Intercepts(admissionv1.Update, "", "nodes")), To("4.19.7"), []found{{reason: rules.WebhookUnavailable, effect: policy.Refuses, objects: []string{"injector"}}}},
		"up":                       {New("4.18.20", Injector(true)), To("4.19.7"), []found{{reason: rules.WebhookMustStayAvailable, effect: policy.Warns, objects: []string{"injector"}}}},
		"called by URL":            {down(func(h *hook) { h.ClientConfig = admissionv1.WebhookClientConfig{URL: new("https://example.com")} }), To("4.19.7"), []found{{reason: rules.WebhookMustStayAvailable, effect: policy.Warns, objects: []string{"injector"}}}},
		"down, on a patch":         {New("4.18.20", Injector(false)), To("4.18.22"), []found{{reason: rules.WebhookUnavailable, effect: policy.Warns, objects: []string{"injector"}}}},
		"restarting":               {New("4.18.20", Injector(false), terminatingEndpoint), To("4.19.7"), []found{{reason: rules.WebhookRestarting, effect: policy.Warns, objects: []string{"injector"}}}},
	}.run(t, "blocking-webhook")
}

func TestWhichUnavailableWebhooksStopAnUpdate(t *testing.T) {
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
		"restarting":                     {warns, []Option{Injector(false), terminatingEndpoint}},
		"only just down, on nodes":       {silent, []Option{Injector(false, nodes), downFor(9 * time.Minute)}},
		"up, on nodes":                   {silent, []Option{Injector(true, nodes)}},
	} {
		t.Run(name, func(t *testing.T) {
			options := []Option{Operator("dns", "4.18.20")}
			for _, namespace := range []string{"openshift-dns", "openshift-cluster-version", "openshift-gitops", "shop"} {
				options = append(options, Namespace(namespace, nil))
			}
			assert.Equal(t, c.want, effectOf(t, "blocking-webhook", New("4.18.20", append(options, c.options...)...)))
		})
	}
}

func TestBlockingWebhookInProgress(t *testing.T) {
	var (
		none        configv1.Update
		nodes       = Intercepts(admissionv1.Update, "", "nodes")
		deployments = Intercepts(admissionv1.Update, "apps", "deployments")
		evictions   = Intercepts(admissionv1.Create, "", "pods/eviction")
		inShop      = func(h *admissionv1.MutatingWebhook) { h.NamespaceSelector = In(corev1.LabelMetadataName, "shop") }
		shop        = Namespace("shop", nil)
		waiting     = Nodes("worker", 3, Waiting)
		stops       = []found{{reason: rules.WebhookUnavailable, effect: policy.BlocksProgress, objects: []string{"injector"}}}
		onlyWarns   = []found{{reason: rules.WebhookUnavailable, effect: policy.Warns, objects: []string{"injector"}}}
		drained     = MCO("lastAppliedDrain", "drain-rendered-a")
	)
	draining := func(age time.Duration, options ...NodeOption) Option {
		return Nodes("worker", 1, append([]NodeOption{Draining(age)}, options...)...)
	}
	cases{
		"down":                               {New("4.18.20", Partial("4.19.7"), Injector(false)), none, stops},
		"up":                                 {New("4.18.20", Partial("4.19.7"), Injector(true)), none, nil},
		"down for nine minutes":              {New("4.18.20", Partial("4.19.7"), Injector(false), downFor(9*time.Minute)), none, nil},
		"nodes, between two nodes":           {New("4.19.7", waiting, Injector(false, nodes)), none, stops},
		"nodes, with only paused pools left": {New("4.19.7", waiting, Pool("worker", Paused), Injector(false, nodes)), none, onlyWarns},
		"nodes, paused during a drain":       {New("4.19.7", draining(time.Hour), Pool("worker", Paused), Injector(false, nodes)), none, stops},
		"a drain may just have evicted it":   {New("4.19.7", draining(time.Minute), Injector(false, nodes)), none, onlyWarns},
		"it was down before that drain":      {New("4.19.7", draining(time.Minute), Injector(false, nodes), downFor(time.Hour)), none, stops},
		"deployments, after the history":     {New("4.19.7", waiting, Injector(false, deployments)), none, onlyWarns},
		"pods, after the history":            {New("4.19.7", waiting, Injector(false)), none, onlyWarns},
		"pods, and a drain needs a replacement": {
			New("4.19.7", draining(time.Hour), Workload("shop/web", "min=1", On("master-0", "worker-0"), Unready), Injector(false)), none, stops,
		},
		"evictions":                       {New("4.19.7", waiting, Injector(false, evictions)), none, stops},
		"evictions, after the last drain": {New("4.19.7", draining(time.Hour, drained), Injector(false, evictions)), none, onlyWarns},
		"evictions of a pod on the node": {
			New("4.19.7", draining(time.Hour), shop, Workload("shop/web", "", On("worker-0")), Injector(false, evictions, inShop)), none, stops,
		},
		"evictions of a pod elsewhere": {
			New("4.19.7", draining(time.Hour), shop, Workload("shop/web", "", On("master-0")), Injector(false, evictions, inShop)), none, onlyWarns,
		},
	}.runInProgress(t, "blocking-webhook")
}

// downFor sets when the Service that Injector has just added lost its last ready endpoint.
func downFor(age time.Duration) Option {
	return changeEndpointSlice(func(s *discoveryv1.EndpointSlice, now time.Time) {
		s.Annotations = map[string]string{corev1.EndpointsLastChangeTriggerTime: now.Add(-age).Format(time.RFC3339)}
	})
}

// changeEndpointSlice changes the EndpointSlice that Injector has just added.
func changeEndpointSlice(change func(*discoveryv1.EndpointSlice, time.Time)) Option {
	return func(c *Cluster) { change(c.Others[len(c.Others)-1].(*discoveryv1.EndpointSlice), c.Now) }
}

var terminatingEndpoint = changeEndpointSlice(func(s *discoveryv1.EndpointSlice, _ time.Time) { s.Endpoints[0].Conditions.Terminating = new(true) })
