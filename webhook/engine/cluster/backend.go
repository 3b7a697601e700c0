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

// restartPeriod is how long a webhook's server may be without a ready endpoint before it is taken to be dead.
const restartPeriod = 10 * time.Minute

// EndpointKind tells which Services have a ready endpoint. OpenShift's API server calls a webhook at an endpoint,
// and never at its Service's address. So a Service that is missing, or of the type ExternalName, is one with no endpoint.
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

// endpoints sums up one EndpointSlice of a Service.
type endpoints struct {
	service string
	// ready is set if any endpoint is. The other fields are then left empty, so that the value seldom changes.
	ready       bool
	terminating bool
	// since is when a pod's readiness last changed. The controller stops saying so when a pod terminates or goes.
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

// Backend is the state of a webhook's server.
type Backend int

// The states of a backend.
const (
	BackendUnknown     Backend = iota // it is called by URL, or its endpoints could not be read
	BackendUp                         // it has a ready endpoint
	BackendRestarting                 // it has none, but only just
	BackendUnavailable                // it has had none for ten minutes, or for an unknown time with no sign of a restart
)

// backendOf returns the state of a Service, and the gap that keeps it unknown, if any.
func backendOf(service types.NamespacedName, objects Objects, clock *calendar.Clock) (Backend, kind.Coverage) {
	listing := objects.Listings[EndpointKind.Resource]
	part := listing.Part(service.Namespace)
	backend := BackendUnavailable
	for _, e := range EndpointKind.InPart(part) {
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
	if objects.FromDump && part == nil && len(listing.Namespaces()) == 1 { // The dump was taken without -A.
		coverage = coverage.Worse(kind.Coverage{Extent: kind.Partial, Why: "the files hold the EndpointSlices of one namespace only"})
	}
	if coverage.IsIncomplete() {
		return BackendUnknown, coverage
	}
	return backend, kind.Coverage{}
}
