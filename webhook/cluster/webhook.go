package cluster

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// platformPrefix starts the names of the platform's own namespaces.
const platformPrefix = "openshift-"

// The kinds that tell whether an admission webhook can keep the platform's pods from starting.
var (
	ValidatingWebhookKind = Declare(Resource{
		GVR: admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"), Kind: "ValidatingWebhookConfiguration",
		Dump: DumpHints{Insights: "validatingwebhookconfigurations"},
	}, func(c *admissionv1.ValidatingWebhookConfiguration) (hooks []PodWebhook) {
		for _, hook := range c.Webhooks {
			hooks = withPodWebhook(hooks, "ValidatingWebhookConfiguration", c.Name, hook)
		}
		return hooks
	})

	MutatingWebhookKind = Declare(Resource{
		GVR: admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"), Kind: "MutatingWebhookConfiguration",
		Dump: DumpHints{Insights: "mutatingwebhookconfigurations"},
	}, func(c *admissionv1.MutatingWebhookConfiguration) (hooks []PodWebhook) {
		for _, hook := range c.Webhooks {
			hooks = withPodWebhook(hooks, "MutatingWebhookConfiguration", c.Name, admissionv1.ValidatingWebhook{
				Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, FailurePolicy: hook.FailurePolicy,
				NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector, MatchConditions: hook.MatchConditions,
			})
		}
		return hooks
	})

	// NamespaceKind is read only if such a webhook selects namespaces. Any but the platform's trims to nil.
	NamespaceKind = Declare(Resource{
		GVR: corev1.SchemeGroupVersion.WithResource("namespaces"), Kind: "Namespace",
		Scopes: namespacesOfWebhooks, ScopedBy: []*Resource{ValidatingWebhookKind.Resource, MutatingWebhookKind.Resource},
		Dump: DumpHints{ShortName: "ns"},
	}, platformLabelsOf)

	// EndpointKind is read only for the Services of such webhooks.
	EndpointKind = Declare(Resource{
		GVR: discoveryv1.SchemeGroupVersion.WithResource("endpointslices"), Kind: "EndpointSlice", Namespaced: true,
		Scopes: endpointsOfWebhooks, ScopedBy: []*Resource{ValidatingWebhookKind.Resource, MutatingWebhookKind.Resource},
		Dump: DumpHints{PlatformOnly: true},
	}, endpointsOf)
)

// Backend is the state of a webhook's server.
type Backend int

// The states of a backend.
const (
	BackendUnknown Backend = iota // it is called by URL, or its endpoints could not be read
	BackendUp
	BackendDown
)

// PodWebhook is an admission webhook without whose answer no pod can be created in the namespaces that it selects.
type PodWebhook struct {
	// Kind and Configuration identify the object that holds the webhook.
	Kind, Configuration, Name string
	// Service is empty for a webhook that is called by URL.
	Service types.NamespacedName
	// These two are set in a Snapshot. Namespaces lists the platform's namespaces that the webhook selects, and is empty if it has no selector.
	Backend    Backend
	Namespaces []string

	selector labels.Selector
}

// PlatformWebhooks returns the PodWebhooks that select one of the platform's namespaces.
func (s *Snapshot) PlatformWebhooks() []PodWebhook { return s.webhooks }

func withPodWebhook(hooks []PodWebhook, kind, configuration string, hook admissionv1.ValidatingWebhook) []PodWebhook {
	everything := metav1.LabelSelector{}
	objects := ptr.Deref(hook.ObjectSelector, everything)
	narrowed := len(objects.MatchLabels)+len(objects.MatchExpressions)+len(hook.MatchConditions) > 0
	selector, err := metav1.LabelSelectorAsSelector(new(ptr.Deref(hook.NamespaceSelector, everything)))
	if err != nil || narrowed || ptr.Deref(hook.FailurePolicy, admissionv1.Fail) != admissionv1.Fail || !slices.ContainsFunc(hook.Rules, coversPodCreation) {
		return hooks
	}
	h := PodWebhook{Kind: kind, Configuration: configuration, Name: hook.Name, selector: selector}
	if service := hook.ClientConfig.Service; service != nil {
		h.Service = types.NamespacedName{Namespace: service.Namespace, Name: service.Name}
	}
	return append(hooks, h)
}

func coversPodCreation(rule admissionv1.RuleWithOperations) bool {
	return RuleCovers(rule, admissionv1.Create, PodKind.Resource)
}

// RuleCovers reports whether a webhook's rule matches an operation on the objects of a kind.
func RuleCovers(rule admissionv1.RuleWithOperations, operation admissionv1.OperationType, kind *Resource) bool {
	scope := admissionv1.ClusterScope
	if kind.Namespaced {
		scope = admissionv1.NamespacedScope
	}
	return hasAny(rule.Operations, operation, admissionv1.OperationAll) && hasAny(rule.APIGroups, kind.GVR.Group, "*") &&
		hasAny(rule.APIVersions, kind.GVR.Version, "*") && hasAny(rule.Resources, kind.GVR.Resource, kind.GVR.Resource+"/*", "*", "*/*") &&
		slices.Contains([]admissionv1.ScopeType{scope, admissionv1.AllScopes}, ptr.Deref(rule.Scope, scope))
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return slices.Contains(wanted, item) })
}

func platformLabelsOf(namespace *metav1.PartialObjectMetadata) labels.Set {
	if !strings.HasPrefix(namespace.Name, platformPrefix) || namespace.DeletionTimestamp != nil {
		return nil
	}
	return labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: namespace.Name})
}

// Endpoints tells whether one EndpointSlice of a Service has a ready endpoint.
type Endpoints struct {
	service types.NamespacedName
	ready   bool
}

func endpointsOf(slice *discoveryv1.EndpointSlice) Endpoints {
	return Endpoints{
		types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]},
		slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }),
	}
}

func podWebhooks(objects Objects) []PodWebhook {
	return slices.Concat(slices.Concat(ValidatingWebhookKind.From(objects), MutatingWebhookKind.From(objects))...)
}

func namespacesOfWebhooks(objects Objects) Scopes {
	if slices.ContainsFunc(podWebhooks(objects), func(h PodWebhook) bool { return !h.selector.Empty() }) {
		return Scopes{{}: ""}
	}
	return nil
}

func endpointsOfWebhooks(objects Objects) Scopes {
	scopes := Scopes{}
	for _, hook := range podWebhooks(objects) {
		if hook.Service.Name != "" {
			scopes[hook.endpoints()] = ""
		}
	}
	return scopes
}

func (h PodWebhook) endpoints() Selection {
	return Selection{Namespace: h.Service.Namespace, Labels: discoveryv1.LabelServiceName + "=" + h.Service.Name}
}

func (s *Snapshot) surveyWebhooks(objects Objects) {
	ready, withEndpoints := map[types.NamespacedName]bool{}, map[string]bool{}
	for _, slice := range EndpointKind.In(s) {
		ready[slice.service], withEndpoints[slice.service.Namespace] = ready[slice.service] || slice.ready, true
	}
	platform := slices.DeleteFunc(slices.Clone(NamespaceKind.In(s)), func(namespace labels.Set) bool { return namespace == nil })
	for _, hook := range podWebhooks(objects) {
		if !hook.selector.Empty() {
			if objects.MayBePartial && len(platform) == 0 {
				s.markIncomplete(NamespaceKind.Resource, Partial, "the files hold none of the platform's namespaces")
			}
			for _, namespace := range platform {
				if hook.selector.Matches(namespace) {
					hook.Namespaces = append(hook.Namespaces, namespace[corev1.LabelMetadataName])
				}
			}
		}
		// A dump that was taken without -A has the endpoints of one namespace only.
		leftOut := objects.MayBePartial && len(withEndpoints) == 1 && !withEndpoints[hook.Service.Namespace]
		switch {
		case hook.Service.Name == "":
		case ready[hook.Service]:
			hook.Backend = BackendUp
		case s.hasRead(EndpointKind.Resource, hook.endpoints()) && !leftOut:
			hook.Backend = BackendDown
		}
		if hook.selector.Empty() || len(hook.Namespaces) > 0 {
			s.webhooks = append(s.webhooks, hook)
		}
	}
}
