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
		"clientConfig":    {"service": kind.FieldSet("namespace", "name")},
		"matchConditions": kind.FieldSet("name"),
	}),
}

// The two kinds that hold admission webhooks.
var (
	ValidatingWebhookKind = kind.Declare(kind.Resource{
		GVR:    admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"),
		Kind:   "ValidatingWebhookConfiguration",
		Fields: webhookFields,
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

// Webhook is an admission webhook that sees some of the writes that an update needs.
type Webhook struct {
	// Kind and Configuration identify the object that holds the webhook.
	Kind          string
	Configuration string
	Name          string
	// Service is empty for a webhook that is called by URL.
	Service types.NamespacedName

	writes     []*Write
	namespaces labels.Selector
	// mustAnswer is set if those writes fail without the webhook's answer, for all objects but any that opt out.
	mustAnswer bool
}

// withWebhook adds a webhook to a list, if it sees any write that an update needs.
func withWebhook(hooks []Webhook, configurationKind, configuration string, hook admissionv1.ValidatingWebhook) []Webhook {
	h := Webhook{
		Kind:          configurationKind,
		Configuration: configuration,
		Name:          hook.Name,
		namespaces:    selectorOf(hook.NamespaceSelector),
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
	failsClosed := ptr.Deref(hook.FailurePolicy, admissionv1.Fail) == admissionv1.Fail
	h.mustAnswer = failsClosed && isOptOut(selectorOf(hook.ObjectSelector)) && len(hook.MatchConditions) == 0
	return append(hooks, h)
}

// selectorOf takes an absent selector to match everything, as the API server does. It stores no invalid one.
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

// isOptOut reports whether a selector matches every object that has no label to escape it by.
func isOptOut(selector labels.Selector) bool { return selector.Matches(labels.Set{}) }
