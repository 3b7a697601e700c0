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

	"github.com/upgrade-guard/upgrade-guard/webhook/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
)

// platformPrefix starts the names of the platform's own namespaces.
const platformPrefix = "openshift-"

var webhookFields = kind.Fields{
	"webhooks": kind.Just("name", "rules", "failurePolicy", "namespaceSelector", "objectSelector").And(kind.Fields{
		"clientConfig":    {"service": kind.Just("namespace", "name")},
		"matchConditions": kind.Just("name"),
	}),
}

// The kinds that tell whether an admission webhook can keep the platform's pods from starting.
var (
	ValidatingWebhookKind = kind.Declare(kind.Resource{
		GVR:    admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"),
		Kind:   "ValidatingWebhookConfiguration",
		Fields: webhookFields,
		Dump:   kind.DumpHints{Insights: "validatingwebhookconfigurations"},
	}, func(c *admissionv1.ValidatingWebhookConfiguration) (hooks []PodWebhook) {
		for _, hook := range c.Webhooks {
			hooks = withPodWebhook(hooks, "ValidatingWebhookConfiguration", c.Name, hook)
		}
		return hooks
	})

	MutatingWebhookKind = kind.Declare(kind.Resource{
		GVR:    admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"),
		Kind:   "MutatingWebhookConfiguration",
		Fields: webhookFields,
		Dump:   kind.DumpHints{Insights: "mutatingwebhookconfigurations"},
	}, func(c *admissionv1.MutatingWebhookConfiguration) (hooks []PodWebhook) {
		for _, hook := range c.Webhooks {
			hooks = withPodWebhook(hooks, "MutatingWebhookConfiguration", c.Name, admissionv1.ValidatingWebhook{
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

	// NamespaceKind is the labels of namespaces. Any but the platform's trims to nil.
	NamespaceKind = kind.Declare(kind.Resource{
		GVR:     corev1.SchemeGroupVersion.WithResource("namespaces"),
		Kind:    "Namespace",
		Refresh: kind.WatchOnly,
		Fields:  kind.Fields{"metadata": kind.Just("labels", "deletionTimestamp")},
		Dump:    kind.DumpHints{ShortName: "ns"},
	}, platformLabelsOf)

	// EndpointKind tells which Services have a ready endpoint.
	EndpointKind = kind.Declare(kind.Resource{
		GVR:        discoveryv1.SchemeGroupVersion.WithResource("endpointslices"),
		Kind:       "EndpointSlice",
		Namespaced: true,
		Refresh:    kind.WatchOnly,
		Fields: kind.Fields{
			"metadata":  {"labels": kind.Just(discoveryv1.LabelServiceName)},
			"endpoints": kind.Just("conditions"),
		},
		Dump: kind.DumpHints{PlatformOnly: true},
	}, endpointsOf)

	// WebhookKinds are what Webhooks is built from.
	WebhookKinds = []*kind.Resource{ValidatingWebhookKind.Resource, MutatingWebhookKind.Resource, NamespaceKind.Resource, EndpointKind.Resource}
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

func withPodWebhook(hooks []PodWebhook, configurationKind, configuration string, hook admissionv1.ValidatingWebhook) []PodWebhook {
	everything := metav1.LabelSelector{}
	objects := ptr.Deref(hook.ObjectSelector, everything)
	narrowed := len(objects.MatchLabels)+len(objects.MatchExpressions)+len(hook.MatchConditions) > 0
	selector, err := metav1.LabelSelectorAsSelector(new(ptr.Deref(hook.NamespaceSelector, everything)))
	if err != nil || narrowed || ptr.Deref(hook.FailurePolicy, admissionv1.Fail) != admissionv1.Fail || !slices.ContainsFunc(hook.Rules, coversPodCreation) {
		return hooks
	}
	h := PodWebhook{Kind: configurationKind, Configuration: configuration, Name: hook.Name, selector: selector}
	if service := hook.ClientConfig.Service; service != nil {
		h.Service = types.NamespacedName{Namespace: service.Namespace, Name: service.Name}
	}
	return append(hooks, h)
}

func coversPodCreation(rule admissionv1.RuleWithOperations) bool {
	return RuleCovers(rule, admissionv1.Create, drain.PodKind.Resource)
}

// RuleCovers reports whether a webhook's rule matches an operation on the objects of a kind.
func RuleCovers(rule admissionv1.RuleWithOperations, operation admissionv1.OperationType, resource *kind.Resource) bool {
	scope := admissionv1.ClusterScope
	if resource.Namespaced {
		scope = admissionv1.NamespacedScope
	}
	return hasAny(rule.Operations, operation, admissionv1.OperationAll) && hasAny(rule.APIGroups, resource.GVR.Group, "*") &&
		hasAny(rule.APIVersions, resource.GVR.Version, "*") && hasAny(rule.Resources, resource.GVR.Resource, resource.GVR.Resource+"/*", "*", "*/*") &&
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

// endpoints tells whether one EndpointSlice of a Service has a ready endpoint.
type endpoints struct {
	service string
	ready   bool
}

func endpointsOf(slice *discoveryv1.EndpointSlice) endpoints {
	return endpoints{
		service: slice.Labels[discoveryv1.LabelServiceName],
		ready:   slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }),
	}
}

// Webhooks is the admission webhooks that an update depends on.
type Webhooks struct {
	// OnPods are those that select one of the platform's namespaces.
	OnPods []PodWebhook

	gaps kind.Gaps
}

func newWebhooks(objects Objects) *Webhooks {
	// The namespaces and the endpoints are missed only if some webhook calls for them.
	w := &Webhooks{gaps: kind.Gaps{NamespaceKind.Resource: {}, EndpointKind.Resource: {}}}
	configurations := slices.Concat(ValidatingWebhookKind.In(objects.Listings), MutatingWebhookKind.In(objects.Listings))
	for _, hook := range slices.Concat(configurations...) {
		if !hook.selector.Empty() {
			hook.Namespaces = w.platformNamespaces(hook.selector, objects)
			if len(hook.Namespaces) == 0 {
				continue
			}
		}
		if hook.Service.Name != "" {
			hook.Backend = w.backendOf(hook.Service, objects)
		}
		w.OnPods = append(w.OnPods, hook)
	}
	return w
}

// platformNamespaces returns those of the platform's namespaces that a selector matches.
func (w *Webhooks) platformNamespaces(selector labels.Selector, objects Objects) []string {
	w.gaps[NamespaceKind.Resource] = objects.Coverage(NamespaceKind.Resource)
	var selected []string
	found := false
	for _, namespace := range NamespaceKind.In(objects.Listings) {
		if namespace == nil {
			continue
		}
		found = true
		if selector.Matches(namespace) {
			selected = append(selected, namespace[corev1.LabelMetadataName])
		}
	}
	if objects.FromDump && !found {
		w.gaps.Add(NamespaceKind.Resource, kind.Partial, "the files hold none of the platform's namespaces")
	}
	return selected
}

func (w *Webhooks) backendOf(service types.NamespacedName, objects Objects) Backend {
	listing := objects.Listings[EndpointKind.Resource]
	part := listing.Part(service.Namespace)
	if slices.Contains(EndpointKind.InPart(part), endpoints{service: service.Name, ready: true}) {
		return BackendUp
	}
	coverage := objects.Coverage(EndpointKind.Resource)
	if objects.FromDump && part == nil && len(listing.Namespaces()) == 1 { // The dump was taken without -A.
		coverage = coverage.Worse(kind.Coverage{Extent: kind.Partial, Why: "the files hold the EndpointSlices of one namespace only"})
	}
	if coverage.IsGap() {
		w.gaps.Add(EndpointKind.Resource, coverage.Extent, coverage.Why)
		return BackendUnknown
	}
	return BackendDown
}
