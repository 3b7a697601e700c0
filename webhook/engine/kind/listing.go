package kind

import (
	"cmp"
	"iter"
	"maps"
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
	byNamespace map[string]*Part

	// values caches all objects as a []T. It is built on first use.
	values     any
	valuesOnce sync.Once
}

// Part holds the objects of one kind in one namespace, sorted by name. A Store returns the same *Part in each listing
// until one of its objects changes. Callers can therefore compare pointers to avoid repeating work.
type Part struct{ items []Item }

// NewListing returns a Listing that contains the given items.
func NewListing(items []Item, coverage Coverage) Listing {
	grouped := map[string][]Item{}
	for _, item := range items {
		grouped[item.Key.Namespace] = append(grouped[item.Key.Namespace], item)
	}
	parts := make(map[string]*Part, len(grouped))
	for namespace, items := range grouped {
		parts[namespace] = newPart(items)
	}
	return Listing{Coverage: coverage, contents: &contents{byNamespace: parts}}
}

func newPart(items []Item) *Part {
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.Key.Name, b.Key.Name) })
	return &Part{items: items}
}

// Namespaces returns the namespaces that contain at least one object, sorted by name.
func (l Listing) Namespaces() []string {
	if l.contents == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(l.contents.byNamespace))
}

// Part returns the objects in one namespace, or nil if there are none.
func (l Listing) Part(namespace string) *Part {
	if l.contents == nil {
		return nil
	}
	return l.contents.byNamespace[namespace]
}

// Items returns all objects, sorted by namespace and name.
func (l Listing) Items() []Item {
	var items []Item
	for _, namespace := range l.Namespaces() {
		items = append(items, l.Part(namespace).items...)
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

// EachInPart iterates over the names and trimmed objects in a Part of this kind, sorted by name.
func (k Typed[T]) EachInPart(part *Part) iter.Seq2[types.NamespacedName, T] {
	return func(yield func(types.NamespacedName, T) bool) {
		for _, item := range part.items {
			if !yield(item.Key, item.value.(T)) {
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
