// Package kind says what a kind of API object is: where its objects are found, what is kept of each,
// and how much of them a reader has seen. The kinds themselves are declared beside their trimmed types.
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

// Resource declares where the objects of one kind are found.
// The watches, the live reader, the dump reader and the RBAC all follow from it.
type Resource struct {
	GVR        schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// Only narrows what is read.
	Only Selection
	// OnlyNames, if set, is for a kind with many large objects of which few matter.
	// An API server is asked for all their names, and then for the objects whose name passes.
	OnlyNames func(name string) bool
	// Refresh is how the running guard keeps the kind current.
	Refresh Refresh
	// Optional is set if a cluster may well have none, so that a dump without any has no gap.
	Optional bool
	// Required is set for the kinds that the main rules rest on. A guard that may not read one refuses minor updates.
	Required bool
	// Sensitive kinds get a ClusterRole of their own, which an admin can leave out.
	Sensitive bool
	// Fields are all that the trim function reads. They are what collect writes, so none may hold a secret or an address.
	Fields Fields
	Dump   DumpHints

	empty func() metav1.Object
	trim  func(metav1.Object) (any, error)
}

// Refresh is a way to keep a kind current.
type Refresh int

const (
	// WatchAndCompare watches the kind, and often compares the result with a list.
	WatchAndCompare Refresh = iota
	// WatchOnly is for the kinds that tenants create, which can be too many to list often.
	WatchOnly
	// Poll lists the kind every few minutes.
	Poll
)

// DumpHints help to find a kind in files. Its place in a must-gather follows from its group and resource.
type DumpHints struct {
	// ShortName is what oc also calls the kind, and so what people call a file of it.
	ShortName string
	// Insights is the file or folder under config/ in an Insights archive, without .json.
	Insights string
	// IdentifyingField is a field that no other kind has. Insights strips kind and apiVersion from some objects.
	IdentifyingField []string
	// LastField is a field that the API server writes after all that the rules read.
	// YAML that is cut short often still parses, and the lack of this field shows the cut.
	LastField []string
	// PlatformOnly is set if a must-gather or Insights archive leaves out the objects in users' namespaces.
	PlatformOnly bool
	// Bulky is set if most of an object is not among its Fields, which must then include LastField. Only those are parsed.
	Bulky bool
	// Marker is text without which an object is of no use to any rule, and need not be decoded.
	Marker string
}

// Selection is a part of a kind's objects. An empty field selects all.
type Selection struct {
	Namespace string
	Name      string
	// Labels is a label selector, as oc takes it.
	Labels string
}

// Matches reports whether an object is selected. One from a manifest may leave its namespace out.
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

// Declare declares a kind. Trim keeps what is needed of an object, and should drop whatever changes often.
// O may be the API's own type, metav1.PartialObjectMetadata, or a small struct that embeds metav1.ObjectMeta.
func Declare[O any, P interface {
	*O
	metav1.Object
}, T any](resource Resource, trim func(P) T) Typed[T] {
	resource.empty = func() metav1.Object { return P(new(O)) }
	resource.trim = func(object metav1.Object) (any, error) { return trim(object.(P)), nil }
	resource.Fields = resource.Fields.withIdentity()
	return Typed[T]{&resource}
}

// GVK returns the kind's group, version and name.
func (r *Resource) GVK() schema.GroupVersionKind { return r.GVR.GroupVersion().WithKind(r.Kind) }

// New returns an empty object to decode into.
func (r *Resource) New() metav1.Object { return r.empty() }

// Trim trims an object of the type that New returns, or an unstructured one.
func (r *Resource) Trim(object metav1.Object) (Item, error) {
	item := Item{Key: KeyOf(object), ResourceVersion: object.GetResourceVersion()}
	if generic, ok := object.(runtime.Unstructured); ok {
		object = r.New()
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(generic.UnstructuredContent(), object); err != nil {
			return Item{}, fmt.Errorf("decoding a %s: %w", r.Kind, err)
		}
	}
	var err error
	item.value, err = r.trim(object)
	return item, err
}

// Item is one object, trimmed.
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
