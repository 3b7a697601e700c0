package cluster

import (
	"regexp"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// APIServiceKind declares the APIService resource, which shows whether an aggregated API is available.
var APIServiceKind = kind.Declare(kind.Resource{
	GVR:      schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
	Kind:     "APIService",
	Refresh:  kind.WatchOnly,
	Optional: true,
	// The message of a condition is left out, because it can contain network addresses.
	Fields: kind.Fields{"status": {"conditions": kind.FieldSet("type", "status", "lastTransitionTime")}},
	Dump:   kind.DumpHints{PlatformOnly: true},
}, apiServiceOf)

type apiServiceObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// apiService holds the condition Available of an APIService.
type apiService struct {
	// available is empty if the API server has not yet reported the condition.
	available metav1.ConditionStatus
	since     time.Time
}

func apiServiceOf(object *apiServiceObject) apiService {
	if c := meta.FindStatusCondition(object.Status.Conditions, "Available"); c != nil {
		return apiService{available: c.Status, since: c.LastTransitionTime.UTC()}
	}
	return apiService{}
}

// aggregatedPath matches the start of a path in an API group, and captures the group and the version.
var aggregatedPath = regexp.MustCompile(`^/apis/([^/]+)/([^/]+)`)

// matchAggregatedPath returns the match of aggregatedPath if a webhook is called through the API server, and otherwise nil.
func matchAggregatedPath(service *admissionv1.ServiceReference) []string {
	if service == nil || service.Namespace != metav1.NamespaceDefault || service.Name != "kubernetes" {
		return nil
	}
	return aggregatedPath.FindStringSubmatch(ptr.Deref(service.Path, ""))
}

// redactPaths keeps only the part of a webhook's path that names an aggregated API. The rest could contain a token.
func redactPaths(object metav1.Object) {
	var services []*admissionv1.ServiceReference
	switch c := object.(type) {
	case *admissionv1.ValidatingWebhookConfiguration:
		for _, hook := range c.Webhooks {
			services = append(services, hook.ClientConfig.Service)
		}
	case *admissionv1.MutatingWebhookConfiguration:
		for _, hook := range c.Webhooks {
			services = append(services, hook.ClientConfig.Service)
		}
	}
	for _, service := range services {
		if match := matchAggregatedPath(service); match != nil {
			service.Path = &match[0]
		} else if service != nil {
			service.Path = nil
		}
	}
}

// aggregatedBackendOf is like backendOf, for the APIService with the given name. It also reports whether the APIService
// shows when its state began.
func aggregatedBackendOf(name string, objects Objects, clock *calendar.Clock) (backend Backend, timed bool, coverage kind.Coverage) {
	listing, read := objects.Listings[APIServiceKind.Resource]
	for key, api := range APIServiceKind.EachInPart(listing.Part("")) {
		switch {
		case key.Name != name:
		case api.available == metav1.ConditionTrue:
			return BackendUp, true, kind.Coverage{}
		case api.available == metav1.ConditionFalse && clock.HasPassed(api.since.Add(restartPeriod)):
			return BackendUnavailable, !api.since.IsZero(), kind.Coverage{}
		default:
			return BackendRestarting, true, kind.Coverage{}
		}
	}
	switch {
	case !read:
		return BackendUnknown, false, kind.Coverage{Extent: kind.Missing, Why: "a webhook is served by APIService " + name + ", but the files contain no APIServices"}
	case listing.IsIncomplete():
		return BackendUnknown, false, listing.Coverage
	default:
		return BackendUnavailable, false, kind.Coverage{}
	}
}
