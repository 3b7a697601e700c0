package cluster

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

var webhookFields = kind.Fields{
	"webhooks": kind.FieldSet("name", "rules", "failurePolicy", "namespaceSelector", "objectSelector").And(kind.Fields{
		"clientConfig":    {"service": kind.FieldSet("namespace", "name", "path")},
		"matchConditions": kind.FieldSet("name"),
	}),
}

// These two kinds configure admission webhooks.
var (
	ValidatingWebhookKind = kind.Declare(kind.Resource{
		GVR:    admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"),
		Kind:   "ValidatingWebhookConfiguration",
		Fields: webhookFields,
		Redact: redactPaths,
		Dump:   kind.DumpHints{Insights: "validatingwebhookconfigurations"},
	}, func(c *admissionv1.ValidatingWebhookConfiguration) (hooks []Webhook) {
		for _, hook := range c.Webhooks {
			hooks = withWebhook(hooks, "ValidatingWebhookConfiguration", c.Name, hook)
		}
		return hooks
	})

	MutatingWebhookKind = kind.Declare(kind.Resource{
		GVR:    admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"),
		Kind:   "MutatingWebhookConfiguration",
		Fields: webhookFields,
		Redact: redactPaths,
		Dump:   kind.DumpHints{Insights: "mutatingwebhookconfigurations"},
	}, func(c *admissionv1.MutatingWebhookConfiguration) (hooks []Webhook) {
		for _, hook := range c.Webhooks {
			hooks = withWebhook(hooks, "MutatingWebhookConfiguration", c.Name, admissionv1.ValidatingWebhook{
				Name:              hook.Name,
				ClientConfig:      hook.ClientConfig,
				Rules:             hook.Rules,
				FailurePolicy:     hook.FailurePolicy,
				NamespaceSelector: hook.NamespaceSelector,
				ObjectSelector:    hook.ObjectSelector,
				MatchConditions:   hook.MatchConditions,
			})
		}
		return hooks
	})
)

// Webhook is an admission webhook that intercepts at least one of the API requests that an update needs.
type Webhook struct {
	// Kind and Configuration are the kind and name of the object that defines the webhook.
	Kind          string
	Configuration string
	Name          string
	// Service is empty for a webhook that is called by URL.
	Service types.NamespacedName
	// APIService is set if an aggregated API serves the webhook. Service is then the API server itself.
	APIService string

	writes     []*Write
	namespaces labels.Selector
	objects    labels.Selector
	// failsClosed is true if a write that matches both selectors fails when the webhook does not respond.
	failsClosed bool
	// mustAnswer is true if the writes fail when the webhook does not respond. This applies to every object, unless the
	// object has a label that excludes it from the webhook.
	mustAnswer bool
}

// withWebhook appends a webhook to hooks if it intercepts any write that an update needs.
func withWebhook(hooks []Webhook, configurationKind, configuration string, hook admissionv1.ValidatingWebhook) []Webhook {
	h := Webhook{
		Kind:          configurationKind,
		Configuration: configuration,
		Name:          hook.Name,
		namespaces:    selectorOf(hook.NamespaceSelector),
		objects:       selectorOf(hook.ObjectSelector),
	}
	for _, write := range neededWrites {
		if slices.ContainsFunc(hook.Rules, write.isCoveredBy) {
			h.writes = append(h.writes, write)
		}
	}
	if len(h.writes) == 0 {
		return hooks
	}
	if service := hook.ClientConfig.Service; service != nil {
		h.Service = types.NamespacedName{Namespace: service.Namespace, Name: service.Name}
	}
	if match := matchAggregatedPath(hook.ClientConfig.Service); match != nil {
		h.APIService = match[2] + "." + match[1]
	}
	h.failsClosed = ptr.Deref(hook.FailurePolicy, admissionv1.Fail) == admissionv1.Fail && len(hook.MatchConditions) == 0
	h.mustAnswer = h.failsClosed && isOptOut(h.objects)
	return append(hooks, h)
}

// selectorOf parses a webhook's selector. An absent selector matches everything, as it does in the API server. An
// invalid selector matches nothing, but the API server never stores one.
func selectorOf(spec *metav1.LabelSelector) labels.Selector {
	if spec == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// isOptOut reports whether a selector matches by default, so that an object needs a label to be excluded.
func isOptOut(selector labels.Selector) bool { return selector.Matches(labels.Set{}) }
