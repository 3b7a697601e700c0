package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// restartPeriod is how long a webhook's Service may have no ready endpoint before the webhook is considered
// unavailable.
const restartPeriod = 10 * time.Minute

// EndpointKind declares the EndpointSlice resource, which shows whether a Service has a ready endpoint.
//
// OpenShift's API server calls a webhook directly at an endpoint, not at the address of its Service. A Service that
// does not exist, or that has the type ExternalName, is therefore the same as a Service with no endpoints.
var EndpointKind = kind.Declare(kind.Resource{
	GVR:        discoveryv1.SchemeGroupVersion.WithResource("endpointslices"),
	Kind:       "EndpointSlice",
	Namespaced: true,
	Refresh:    kind.WatchOnly,
	Fields: kind.Fields{
		"metadata": {
			"labels":      kind.FieldSet(discoveryv1.LabelServiceName),
			"annotations": kind.FieldSet(corev1.EndpointsLastChangeTriggerTime),
		},
		"endpoints": kind.FieldSet("conditions"),
	},
	Dump: kind.DumpHints{PlatformOnly: true},
}, endpointsOf)

// endpoints summarizes one EndpointSlice of a Service.
type endpoints struct {
	service string
	// ready is true if any endpoint is ready. The fields below are then left empty, so that the value rarely changes.
	ready       bool
	terminating bool
	// since is when the readiness of a pod last changed. It is zero after a pod starts terminating or is deleted,
	// because the EndpointSlice controller then removes the annotation.
	since time.Time
}

func endpointsOf(slice *discoveryv1.EndpointSlice) endpoints {
	e := endpoints{service: slice.Labels[discoveryv1.LabelServiceName]}
	for _, endpoint := range slice.Endpoints {
		if ptr.Deref(endpoint.Conditions.Ready, true) {
			return endpoints{service: e.service, ready: true}
		}
		e.terminating = e.terminating || ptr.Deref(endpoint.Conditions.Terminating, false)
	}
	if since, err := time.Parse(time.RFC3339, slice.Annotations[corev1.EndpointsLastChangeTriggerTime]); err == nil {
		e.since = since.UTC()
	}
	return e
}

// Backend is the state of the server behind a webhook.
type Backend int

// These are the possible states of a backend.
const (
	BackendUnknown     Backend = iota // The webhook is called by URL, or its endpoints could not be read.
	BackendUp                         // The Service has a ready endpoint.
	BackendRestarting                 // The Service lost its last ready endpoint recently.
	BackendUnavailable                // No endpoint has been ready for restartPeriod, or for an unknown time with no sign of a restart.
)

// backendOf returns the state of a Service. If missing data makes the state unknown, the Coverage explains what is
// missing.
func backendOf(service types.NamespacedName, objects Objects, clock *calendar.Clock) (Backend, kind.Coverage) {
	listing := objects.Listings[EndpointKind.Resource]
	part := listing.Part(service.Namespace)
	backend := BackendUnavailable
	for _, e := range EndpointKind.EachInPart(part) {
		if e.service != service.Name {
			continue
		}
		if e.ready {
			return BackendUp, kind.Coverage{}
		}
		isBeingReplaced := e.since.IsZero() && e.terminating
		if isBeingReplaced || !clock.HasPassed(e.since.Add(restartPeriod)) {
			backend = BackendRestarting
		}
	}
	coverage := objects.Coverage(EndpointKind.Resource)
	if objects.FromDump && part == nil && listing.NamespaceCount() == 1 { // The dump was taken without -A.
		coverage = coverage.Worse(kind.Coverage{Extent: kind.Partial, Why: "the files contain the EndpointSlices of only one namespace"})
	}
	if coverage.IsIncomplete() {
		return BackendUnknown, coverage
	}
	return backend, kind.Coverage{}
}

// hasTimestamp reports whether any EndpointSlice of a Service shows when it lost its ready endpoints.
func hasTimestamp(service types.NamespacedName, objects Objects) bool {
	part := objects.Listings[EndpointKind.Resource].Part(service.Namespace)
	for _, e := range EndpointKind.EachInPart(part) {
		if e.service == service.Name && !e.since.IsZero() {
			return true
		}
	}
	return false
}
