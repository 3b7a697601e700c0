package cluster

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Resource declares where the objects of one kind are found. The watches, the live reader,
// the dump reader, the RBAC and the oc get hints all follow from it.
type Resource struct {
	GVR        schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// Only narrows what is read.
	Only Selection
	// Scopes, if set, narrows that further, to the parts that the objects of the kinds in ScopedBy make worth reading.
	Scopes   func(Objects) Scopes
	ScopedBy []*Resource
	// Polled kinds are listed every few minutes, and not watched.
	Polled bool
	// Sensitive kinds get a ClusterRole of their own, which an admin can leave out.
	Sensitive bool
	// Optional is set if a cluster may well have none, so that a missing API, or a dump without any, is no gap.
	Optional bool
	Dump     DumpHints

	empty func() metav1.Object
	trim  func(metav1.Object) any
}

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
	// Marker is text without which an object is of no use to any rule, and need not be decoded.
	Marker string
}

// Scopes are the selections to read. Each has a version, which changes when it should be read again.
type Scopes map[Selection]string

// Selection is a part of a kind's objects. An empty field selects all.
type Selection struct {
	Namespace, Name string
	// Labels is a label selector, as oc takes it.
	Labels string
}

// Matches reports whether an object is selected. One from a manifest may leave its namespace out.
func (s Selection) Matches(object metav1.Object) bool {
	selector, err := labels.Parse(s.Labels)
	return err == nil && selector.Matches(labels.Set(object.GetLabels())) &&
		(s.Name == "" || s.Name == object.GetName()) &&
		(s.Namespace == "" || s.Namespace == cmp.Or(object.GetNamespace(), s.Namespace))
}

// Kind is a Resource whose objects are trimmed to values of type T.
type Kind[T any] struct{ *Resource }

// Declare declares a kind. Trim keeps what is needed of an object, and should drop whatever changes often.
// O may be the API's own type, metav1.PartialObjectMetadata, or a small struct that embeds metav1.ObjectMeta.
func Declare[O any, P interface {
	*O
	metav1.Object
}, T any](resource Resource, trim func(P) T) Kind[T] {
	resource.empty = func() metav1.Object { return P(new(O)) }
	resource.trim = func(object metav1.Object) any { return trim(object.(P)) }
	return Kind[T]{&resource}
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
	item.value = r.trim(object)
	return item, nil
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

// Values returns the trimmed values of items of this kind, sorted by namespace and name.
func (k Kind[T]) Values(items []Item) []T {
	items = slices.Clone(items)
	slices.SortStableFunc(items, compareItems)
	values := slices.Grow([]T(nil), len(items))
	for _, item := range items {
		values = append(values, item.value.(T))
	}
	return values
}

func compareItems(a, b Item) int {
	return cmp.Or(cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
}

// From returns what was Set for the kind, sorted by namespace and name.
func (k Kind[T]) From(objects Objects) []T { return k.Values(objects.Listing(k.Resource).Items) }

// In returns what a snapshot holds of the kind, sorted by namespace and name. The slice is shared.
func (k Kind[T]) In(s *Snapshot) []T {
	if len(s.listings[k.Resource].Items) == 0 {
		return nil
	}
	values, found := s.values.Load(k.Resource)
	if !found {
		values, _ = s.values.LoadOrStore(k.Resource, k.Values(s.listings[k.Resource].Items))
	}
	return values.([]T)
}
