package kind

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Listing holds the objects that were read for one kind, and their coverage. It is immutable. Two listings that compare
// equal with == contain the same objects.
type Listing struct {
	Coverage
	// contents is nil if there are no objects.
	contents *contents
}

type contents struct {
	// parts are sorted by namespace. No Part is empty.
	parts []*Part

	// values caches all objects as a []T. It is built on first use.
	values     any
	valuesOnce sync.Once
}

// Part holds the objects of one kind in one namespace, sorted by name. A Store returns the same *Part in each listing
// until one of its objects changes. Callers can therefore compare pointers to avoid repeating work.
type Part struct {
	namespace string
	items     []Item
}

// NewListing returns a Listing that contains the given items.
func NewListing(items []Item, coverage Coverage) Listing {
	grouped := map[string][]Item{}
	for _, item := range items {
		grouped[item.Key.Namespace] = append(grouped[item.Key.Namespace], item)
	}
	parts := make([]*Part, 0, len(grouped))
	for namespace, items := range grouped {
		slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.Key.Name, b.Key.Name) })
		parts = append(parts, &Part{namespace: namespace, items: items})
	}
	slices.SortFunc(parts, func(a, b *Part) int { return cmp.Compare(a.namespace, b.namespace) })
	return Listing{Coverage: coverage, contents: &contents{parts: parts}}
}

func (l Listing) parts() []*Part {
	if l.contents == nil {
		return nil
	}
	return l.contents.parts
}

func searchParts(parts []*Part, namespace string) (int, bool) {
	return slices.BinarySearchFunc(parts, namespace, func(p *Part, namespace string) int { return cmp.Compare(p.namespace, namespace) })
}

// NamespaceCount returns the number of namespaces that contain at least one object.
func (l Listing) NamespaceCount() int { return len(l.parts()) }

// Namespaces returns the namespaces that contain at least one object, sorted by name.
func (l Listing) Namespaces() []string { return l.ChangedSince(Listing{}) }

// ChangedSince returns the namespaces whose Part is not the same as in an earlier listing, sorted by name. The result
// includes the namespaces that have gained their first object or lost their last object.
func (l Listing) ChangedSince(earlier Listing) []string {
	if l.contents == earlier.contents {
		return nil
	}
	var changed []string
	before, after := earlier.parts(), l.parts()
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(before) > 0 && len(after) > 0 && before[0] == after[0]:
			before, after = before[1:], after[1:]
		case len(after) == 0 || (len(before) > 0 && before[0].namespace < after[0].namespace):
			changed = append(changed, before[0].namespace)
			before = before[1:]
		default:
			changed = append(changed, after[0].namespace)
			after = after[1:]
		}
	}
	return slices.Compact(changed) // A Part that was replaced is found in both listings.
}

// Part returns the objects in one namespace, or nil if there are none.
func (l Listing) Part(namespace string) *Part {
	if i, found := searchParts(l.parts(), namespace); found {
		return l.parts()[i]
	}
	return nil
}

// Items returns all objects, sorted by namespace and name.
func (l Listing) Items() []Item {
	var items []Item
	for _, part := range l.parts() {
		items = append(items, part.items...)
	}
	return items
}

// Len returns the number of objects. The receiver may be nil.
func (p *Part) Len() int {
	if p == nil {
		return 0
	}
	return len(p.items)
}

// Listings holds everything that was read from a cluster. A kind that was not read has no entry.
type Listings map[*Resource]Listing

// Coverage returns the coverage that the reader reported for a kind. A kind that was not read is Missing, unless it is
// Optional.
func (l Listings) Coverage(resource *Resource) Coverage {
	listing, read := l[resource]
	if !read && !resource.Optional {
		return Coverage{Extent: Missing, Why: resource.GVR.Resource + " were not read"}
	}
	return listing.Coverage
}

// CoverageByKind returns the coverage of the given kinds in a new map, which the caller may modify.
func (l Listings) CoverageByKind(resources ...*Resource) CoverageByKind {
	coverage := CoverageByKind{}
	for _, resource := range resources {
		coverage[resource] = l.Coverage(resource)
	}
	return coverage
}

// SameAs reports whether l and other have the identical listing for each of the given kinds. It compares pointers, not
// objects.
func (l Listings) SameAs(other Listings, resources ...*Resource) bool {
	return !slices.ContainsFunc(resources, func(resource *Resource) bool { return l[resource] != other[resource] })
}

// In returns the trimmed objects of this kind, sorted by namespace and name. The slice is shared and must not be
// modified.
func (k Typed[T]) In(listings Listings) []T { return k.InListing(listings[k.Resource]) }

// InListing is like In, but takes a single listing, which must be of this kind.
func (k Typed[T]) InListing(listing Listing) []T {
	c := listing.contents
	if c == nil {
		return nil
	}
	c.valuesOnce.Do(func() { c.values = k.Values(listing.Items()) })
	return c.values.([]T)
}

// EachInPart iterates over the names and trimmed objects in a Part, sorted by name. The Part must be nil or of this
// kind.
func (k Typed[T]) EachInPart(part *Part) iter.Seq2[types.NamespacedName, T] {
	return func(yield func(types.NamespacedName, T) bool) {
		for i := range part.Len() {
			if item := &part.items[i]; !yield(item.Key, item.value.(T)) {
				return
			}
		}
	}
}

// InPart returns the trimmed objects in a Part, which must be nil or of this kind.
func (k Typed[T]) InPart(part *Part) []T {
	if part == nil {
		return nil
	}
	return k.Values(part.items)
}

// Values returns the trimmed values of the items, which must be of this kind.
func (k Typed[T]) Values(items []Item) []T {
	values := slices.Grow([]T(nil), len(items))
	for _, item := range items {
		values = append(values, item.value.(T))
	}
	return values
}
