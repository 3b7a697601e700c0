// Package kind describes the kinds of API object that the guard reads: where to find the objects, which fields to keep,
// and whether all objects were read.
//
// To save memory, every object is trimmed when it is read. Trimming converts the object to a small value that holds
// only what the rules need. Each kind is declared with Declare, in the package that defines its trimmed type.
package kind

import (
	"cmp"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Resource describes how to read the objects of one kind. The watches, the readers for live clusters and for dumps, and
// the RBAC manifests are all derived from it.
type Resource struct {
	GVR        schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// UsedIn is optional. For a cluster-scoped kind, it returns the namespace that uses an object. The object is then stored
	// in the Part of that namespace, so that a change affects only one namespace.
	UsedIn func(metav1.Object) string
	// Only restricts which objects are read.
	Only Selection
	// OnlyNames is an optional filter for a kind that has many large objects, of which only a few are relevant. The
	// reader first lists all names, and then gets the objects for which OnlyNames returns true.
	OnlyNames func(name string) bool
	// FromWatchCache lists the kind from the API server's watch cache, which can lag behind etcd. It is for a polled kind
	// whose label selector leaves out most objects. Before Kubernetes 1.31, a consistent list reads all of them from etcd.
	FromWatchCache bool
	// Refresh is how the running guard keeps its copy of the objects up to date.
	Refresh Refresh
	// Optional is true if it is normal for a cluster to have no objects of this kind. A dump without them is not
	// reported as missing data.
	Optional bool
	// Required is true for the kinds that the main rules depend on. The guard refuses minor updates if it has no
	// permission to read one of them.
	Required bool
	// Sensitive is true if permission to read this kind is granted by a separate ClusterRole, which an admin can choose
	// not to install.
	Sensitive bool
	// Fields must include every field that the trim function reads. The collect command writes these fields to a file,
	// so they must not contain secrets or network addresses.
	Fields Fields
	// Redact is optional. It clears the values within Fields that are not read, and that Kept must not write.
	Redact func(metav1.Object)
	Dump   DumpHints

	empty func() metav1.Object
	trim  func(metav1.Object) (any, error)
}

// Refresh is a strategy for keeping cached objects up to date.
type Refresh int

const (
	// WatchAndCompare watches the kind, and frequently lists it to verify that the watch has not missed a change.
	WatchAndCompare Refresh = iota
	// WatchOnly watches the kind. It is used for kinds that tenants create, which can have too many objects to list
	// frequently.
	WatchOnly
	// Poll lists the kind every few minutes.
	Poll
)

// DumpHints help to find the objects of a kind in a dump, which is a set of files saved from a cluster. No hint is
// needed for the path in a must-gather, because it is derived from the group and resource.
type DumpHints struct {
	// ShortName is the kind's short name in oc, such as mcp. Users often use it as a file name.
	ShortName string
	// AmbiguousName is true if a file that is named after the kind usually holds something else, as network.yaml does.
	AmbiguousName bool
	// Insights is the name of the file or directory under config/ in an Insights archive, without the .json extension.
	Insights string
	// IdentifyingField is the path of a field that no other kind has. It is needed because Insights removes kind and
	// apiVersion from some objects.
	IdentifyingField []string
	// LastField is the path of a field that the API server writes after all the fields that the rules read. Truncated
	// YAML is often still valid, so the absence of this field is used to detect truncation.
	LastField []string
	// PlatformOnly is true if a must-gather or Insights archive omits the objects in user namespaces.
	PlatformOnly bool
	// Marker is text that appears in every object that is relevant to a rule. A must-gather file without the text
	// does not need to be parsed.
	Marker string
}

// Selection selects a subset of a kind's objects. An empty field matches every object.
type Selection struct {
	Namespace string
	Name      string
	// Labels is a label selector, in the form that oc accepts.
	Labels string
}

// Matches reports whether an object is selected. An object with no namespace matches any namespace, because manifests
// often omit it.
func (s Selection) Matches(object metav1.Object) bool {
	if s.Name != "" && s.Name != object.GetName() {
		return false
	}
	if s.Namespace != "" && s.Namespace != cmp.Or(object.GetNamespace(), s.Namespace) {
		return false
	}
	selector, err := labels.Parse(s.Labels)
	return err == nil && selector.Matches(labels.Set(object.GetLabels()))
}

// Typed is a Resource whose objects are trimmed to values of type T.
type Typed[T any] struct{ *Resource }

// Declare defines a kind. The trim function converts an object to the value that is stored. It should drop fields that
// change often, because each change to the value causes the snapshot to be updated.
//
// O can be the API's own type, metav1.PartialObjectMetadata, or a small struct that embeds metav1.ObjectMeta.
func Declare[O any, P interface {
	*O
	metav1.Object
}, T any](resource Resource, trim func(P) T) Typed[T] {
	resource.empty = func() metav1.Object { return P(new(O)) }
	resource.trim = func(object metav1.Object) (any, error) { return trim(object.(P)), nil }
	resource.Fields = resource.Fields.withIdentity()
	return Typed[T]{&resource}
}

// GVK returns the resource's group, version and kind.
func (r *Resource) GVK() schema.GroupVersionKind { return r.GVR.GroupVersion().WithKind(r.Kind) }

// Name returns the resource's name for a message. It includes the group if the name alone would suggest another kind.
func (r *Resource) Name() string {
	if r.Dump.AmbiguousName {
		return r.GVR.GroupResource().String()
	}
	return r.GVR.Resource
}

// New returns an empty object to decode into.
func (r *Resource) New() metav1.Object { return r.empty() }

// Trim converts an object to an Item. The object must be unstructured, or have the type that New returns.
func (r *Resource) Trim(object metav1.Object) (Item, error) {
	item := Item{Key: KeyOf(object), ResourceVersion: object.GetResourceVersion()}
	if generic, ok := object.(runtime.Unstructured); ok {
		object = r.New()
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(generic.UnstructuredContent(), object); err != nil {
			return Item{}, fmt.Errorf("decoding a %s: %w", r.Kind, err)
		}
	}
	if r.UsedIn != nil {
		item.Key.Namespace = r.UsedIn(object)
	}
	var err error
	item.value, err = r.trim(object)
	return item, err
}

// Item is one trimmed object and its identity.
type Item struct {
	Key             types.NamespacedName
	ResourceVersion string

	value any
}

// KeyOf returns an object's namespace and name.
func KeyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// SameValue reports whether two items were trimmed to the same value.
func (i Item) SameValue(other Item) bool { return reflect.DeepEqual(i.value, other.value) }
