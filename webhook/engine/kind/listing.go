package kind

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Listing is what was read of one kind. It never changes, and two listings that are == hold the same.
type Listing struct {
	Coverage
	// contents is nil if there are no objects.
	contents *contents
}

type contents struct {
	byNamespace map[string]*Part

	// values is the []T of all objects. It is worked out when it is first asked for.
	values     any
	valuesOnce sync.Once
}

// Part is the objects of one kind in one namespace, sorted by name. The listings of a Store share a Part
// for as long as its objects stay the same, so work that was done for one Part need not be done again.
type Part struct{ items []Item }

// NewListing returns a listing of the items.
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

// Namespaces returns the sorted namespaces that hold an object.
func (l Listing) Namespaces() []string {
	if l.contents == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(l.contents.byNamespace))
}

// Part returns the objects of one namespace, or nil if it has none.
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

// Len returns the number of objects. The Part may be nil.
func (p *Part) Len() int {
	if p == nil {
		return 0
	}
	return len(p.items)
}

// Listings is what was read of a cluster. A kind that was not read has no entry.
type Listings map[*Resource]Listing

// Coverage returns how much of a kind its reader has seen.
func (l Listings) Coverage(resource *Resource) Coverage {
	listing, read := l[resource]
	if !read && !resource.Optional {
		return Coverage{Extent: Missing, Why: resource.GVR.Resource + " were not read"}
	}
	return listing.Coverage
}

// CoverageByKind returns the coverage of some kinds, for a part of a snapshot to add to.
func (l Listings) CoverageByKind(resources ...*Resource) CoverageByKind {
	gaps := CoverageByKind{}
	for _, resource := range resources {
		gaps[resource] = l.Coverage(resource)
	}
	return gaps
}

// SameAs reports whether both hold the very same listing of each of the kinds.
func (l Listings) SameAs(other Listings, resources ...*Resource) bool {
	return !slices.ContainsFunc(resources, func(resource *Resource) bool { return l[resource] != other[resource] })
}

// In returns the kind's trimmed objects, sorted by namespace and name. The slice is shared.
func (k Typed[T]) In(listings Listings) []T { return k.InListing(listings[k.Resource]) }

// InListing is In for a listing of this kind.
func (k Typed[T]) InListing(listing Listing) []T {
	c := listing.contents
	if c == nil {
		return nil
	}
	c.valuesOnce.Do(func() { c.values = k.Values(listing.Items()) })
	return c.values.([]T)
}

// Each yields the kind's trimmed objects in no order. Unlike In, it makes no list of them.
func (k Typed[T]) Each(listings Listings) iter.Seq2[types.NamespacedName, T] {
	return func(yield func(types.NamespacedName, T) bool) {
		c := listings[k.Resource].contents
		if c == nil {
			return
		}
		for _, part := range c.byNamespace {
			for _, item := range part.items {
				if !yield(item.Key, item.value.(T)) {
					return
				}
			}
		}
	}
}

// InPart returns the trimmed objects of a Part of this kind, which may be nil.
func (k Typed[T]) InPart(part *Part) []T {
	if part == nil {
		return nil
	}
	return k.Values(part.items)
}

// Values returns the trimmed values of items of this kind.
func (k Typed[T]) Values(items []Item) []T {
	values := slices.Grow([]T(nil), len(items))
	for _, item := range items {
		values = append(values, item.value.(T))
	}
	return values
}
