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

// Scope is where an update makes a write.
type Scope int

// The reaches.
const (
	OnNodes    Scope = iota // to nodes, which no namespace selector spares
	InPlatform              // in the platform's namespaces
	InDrains                // in any namespace with a pod on a node that is drained
)

// Write is a request to the API server that an update cannot do without.
type Write struct {
	// What is the write, in words that follow "before".
	What string
	// Consequence is what happens without it, in words that follow "so".
	Consequence string
	Scope       Scope

	operation   admissionv1.OperationType
	resource    schema.GroupVersionResource
	subresource string
}

var (
	podCreation = &Write{
		What:        "a pod can be created",
		Consequence: "the update could not start the platform's new pods",
		Scope:       InPlatform,
		operation:   admissionv1.Create,
		resource:    drain.PodKind.GVR,
	}
	podEviction = &Write{
		What:        "a pod can be evicted",
		Consequence: "the drain of a node with such a pod would never end",
		Scope:       InDrains,
		operation:   admissionv1.Create,
		resource:    drain.PodKind.GVR,
		subresource: "eviction",
	}
)

// neededWrites are sorted by their reach.
var neededWrites = []*Write{
	{
		What:        "a node can be updated",
		Consequence: "no pool could cordon or update a node",
		Scope:       OnNodes,
		operation:   admissionv1.Update,
		resource:    nodes.NodeKind.GVR,
	},
	podCreation,
	{
		What:        "a pod can be bound to a node",
		Consequence: "the platform's new pods would never get a node",
		Scope:       InPlatform,
		operation:   admissionv1.Create,
		resource:    drain.PodKind.GVR,
		subresource: "binding",
	},
	{
		What:        "a deployment can be updated",
		Consequence: "the update would stop at the first of the platform's deployments",
		Scope:       InPlatform,
		operation:   admissionv1.Update,
		resource:    appsv1.SchemeGroupVersion.WithResource("deployments"),
	},
	{
		What:        "a daemonset can be updated",
		Consequence: "the update would stop at the first of the platform's daemonsets",
		Scope:       InPlatform,
		operation:   admissionv1.Update,
		resource:    appsv1.SchemeGroupVersion.WithResource("daemonsets"),
	},
	podEviction,
	{
		What:        "a pod can be deleted",
		Consequence: "the drain of a node with such a pod would never end",
		Scope:       InDrains,
		operation:   admissionv1.Delete,
		resource:    drain.PodKind.GVR,
	},
}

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

// matchesResource follows the API server: "*" covers no subresource, and "pods/*" covers pods themselves too.
func (w *Write) matchesResource(pattern string) bool {
	resource, subresource, _ := strings.Cut(pattern, "/")
	return isNamed(w.resource.Resource, resource) && isNamed(w.subresource, subresource)
}

func isNamed[T ~string](name T, patterns ...T) bool {
	return slices.Contains(patterns, name) || slices.Contains(patterns, "*")
}
