package cluster

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// Scope describes where an update makes a write.
type Scope int

// These are the possible scopes of a write.
const (
	OnNodes    Scope = iota // The write is to a node. Namespace selectors do not apply to nodes.
	InPlatform              // The write is in one of OpenShift's own namespaces.
	InDrains                // The write is in any namespace that has a pod on a drained node.
)

// Write is a request to the API server that an update needs in order to complete.
type Write struct {
	// What describes the write, as a clause that can follow the word "before".
	What string
	// Consequence describes what happens if the write fails, as a clause that can follow the word "so".
	Consequence string
	Scope       Scope

	operation   admissionv1.OperationType
	resource    schema.GroupVersionResource
	subresource string
}

var (
	podCreation = &Write{
		What:        "a pod can be created",
		Consequence: "the update would not be able to create OpenShift's new pods",
		Scope:       InPlatform,
		operation:   admissionv1.Create,
		resource:    drain.PodKind.GVR,
	}
	podEviction = &Write{
		What:        "a pod can be evicted",
		Consequence: "the drain of any node that runs an affected pod would never finish",
		Scope:       InDrains,
		operation:   admissionv1.Create,
		resource:    drain.PodKind.GVR,
		subresource: "eviction",
	}
)

// neededWrites lists the writes that an update needs, sorted by Scope.
var neededWrites = []*Write{
	{
		What:        "a Node object can be changed",
		Consequence: "the Machine Config Operator would not be able to cordon or update any node",
		Scope:       OnNodes,
		operation:   admissionv1.Update,
		resource:    nodes.NodeKind.GVR,
	},
	podCreation,
	{
		What:        "a pod can be bound to a node",
		Consequence: "OpenShift's new pods would never be scheduled",
		Scope:       InPlatform,
		operation:   admissionv1.Create,
		resource:    drain.PodKind.GVR,
		subresource: "binding",
	},
	{
		What:        "a Deployment can be updated",
		Consequence: "the update would stop when it tries to update one of OpenShift's Deployments",
		Scope:       InPlatform,
		operation:   admissionv1.Update,
		resource:    appsv1.SchemeGroupVersion.WithResource("deployments"),
	},
	{
		What:        "a DaemonSet can be updated",
		Consequence: "the update would stop when it tries to update one of OpenShift's DaemonSets",
		Scope:       InPlatform,
		operation:   admissionv1.Update,
		resource:    appsv1.SchemeGroupVersion.WithResource("daemonsets"),
	},
	podEviction,
	{
		What:        "a pod can be deleted",
		Consequence: "the drain of any node that runs an affected pod would never finish",
		Scope:       InDrains,
		operation:   admissionv1.Delete,
		resource:    drain.PodKind.GVR,
	},
}

// StartsPod reports whether a new pod needs the write in order to start.
func (w *Write) StartsPod() bool { return w.Scope == InPlatform && w.resource == drain.PodKind.GVR }

// EvictsPod reports whether the write is the eviction of a pod.
func (w *Write) EvictsPod() bool { return w == podEviction }

// CoversUpdateOfVersion reports whether a webhook's rule matches an update of the ClusterVersion.
func CoversUpdateOfVersion(rule admissionv1.RuleWithOperations) bool {
	write := Write{operation: admissionv1.Update, resource: VersionKind.GVR}
	return write.matches(rule, admissionv1.ClusterScope)
}

func (w *Write) isCoveredBy(rule admissionv1.RuleWithOperations) bool {
	if w.Scope == OnNodes {
		return w.matches(rule, admissionv1.ClusterScope)
	}
	return w.matches(rule, admissionv1.NamespacedScope)
}

func (w *Write) matches(rule admissionv1.RuleWithOperations, scope admissionv1.ScopeType) bool {
	return isNamed(scope, ptr.Deref(rule.Scope, scope)) &&
		isNamed(w.operation, rule.Operations...) &&
		isNamed(w.resource.Group, rule.APIGroups...) &&
		isNamed(w.resource.Version, rule.APIVersions...) &&
		slices.ContainsFunc(rule.Resources, w.matchesResource)
}

// matchesResource matches in the same way as the API server: "*" does not match subresources, and "pods/*" also matches
// pods.
func (w *Write) matchesResource(pattern string) bool {
	resource, subresource, _ := strings.Cut(pattern, "/")
	return isNamed(w.resource.Resource, resource) && isNamed(w.subresource, subresource)
}

func isNamed[T ~string](name T, patterns ...T) bool {
	return slices.Contains(patterns, name) || slices.Contains(patterns, "*")
}
