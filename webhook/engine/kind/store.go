package kind

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Store holds the changing objects of one kind, and returns immutable listings of them. Consecutive listings share the
// Part of every namespace in which no trimmed value has changed.
//
// The zero value is an empty Store. A Store is not safe for concurrent use.
type Store struct {
	// byNamespace holds the objects of each namespace, sorted by name. No slice is empty.
	byNamespace map[string][]Item
	// listed is the contents of the last listing. changed holds the namespaces in which a trimmed value has changed since.
	listed  *contents
	changed sets.Set[string]
}

func searchItems(items []Item, name string) (int, bool) {
	return slices.BinarySearchFunc(items, name, func(item Item, name string) int { return cmp.Compare(item.Key.Name, name) })
}

// Put adds or replaces an object, and reports whether its trimmed value has changed.
func (s *Store) Put(item Item) (changed bool) {
	items := s.byNamespace[item.Key.Namespace]
	if len(items) > 0 {
		item.Key.Namespace = items[0].Key.Namespace // All items share one string to save memory.
	}
	switch i, found := searchItems(items, item.Key.Name); {
	case !found:
		items = slices.Insert(items, i, item)
	case items[i].SameValue(item):
		items[i].ResourceVersion = item.ResourceVersion
		return false
	default:
		items[i] = item
	}
	s.set(item.Key.Namespace, items)
	return true
}

// Delete removes an object, and reports whether it existed.
func (s *Store) Delete(key types.NamespacedName) (changed bool) {
	items := s.byNamespace[key.Namespace]
	i, found := searchItems(items, key.Name)
	if found {
		s.set(key.Namespace, slices.Delete(items, i, i+1))
	}
	return found
}

// DeleteMoved removes an object from the namespace in which it was stored before it got the given key. It is for the
// kinds that have UsedIn, and must be called before Put.
func (s *Store) DeleteMoved(key types.NamespacedName) {
	if _, found := searchItems(s.byNamespace[key.Namespace], key.Name); found {
		return
	}
	for namespace := range s.byNamespace {
		if s.Delete(types.NamespacedName{Namespace: namespace, Name: key.Name}) {
			return
		}
	}
}

// Replace replaces the contents of the store with the given items. Their keys must be distinct.
func (s *Store) Replace(items []Item) {
	listing := NewListing(items, Coverage{})
	for namespace := range s.byNamespace {
		if listing.Part(namespace) == nil {
			s.set(namespace, nil)
		}
	}
	for _, part := range listing.parts() {
		stored := s.byNamespace[part.namespace]
		if slices.EqualFunc(stored, part.items, func(a, b Item) bool { return a.Key == b.Key && a.SameValue(b) }) {
			for i := range stored {
				stored[i].ResourceVersion = part.items[i].ResourceVersion
			}
			continue
		}
		for i := range part.items {
			part.items[i].Key.Namespace = part.namespace
		}
		s.set(part.namespace, part.items)
	}
}

// set records a change to the objects of a namespace.
func (s *Store) set(namespace string, items []Item) {
	if s.byNamespace == nil {
		s.byNamespace = map[string][]Item{}
	}
	if s.changed == nil {
		s.changed = sets.New[string]()
	}
	s.changed.Insert(namespace)
	if len(items) == 0 {
		delete(s.byNamespace, namespace)
	} else {
		s.byNamespace[namespace] = items
	}
}

// All iterates over every object in an unspecified order.
func (s *Store) All() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, items := range s.byNamespace {
			for _, item := range items {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// Listing returns the current objects. Later changes to the store do not affect the result.
func (s *Store) Listing(coverage Coverage) Listing {
	if s.listed == nil || len(s.changed) > 0 {
		parts := slices.Clone(Listing{contents: s.listed}.parts())
		for _, namespace := range slices.Sorted(maps.Keys(s.changed)) {
			part := &Part{namespace: namespace, items: slices.Clone(s.byNamespace[namespace])}
			switch i, found := searchParts(parts, namespace); {
			case found && part.Len() > 0:
				parts[i] = part
			case found:
				parts = slices.Delete(parts, i, i+1)
			case part.Len() > 0:
				parts = slices.Insert(parts, i, part)
			}
		}
		s.listed = &contents{parts: parts}
		s.changed = nil
	}
	return Listing{Coverage: coverage, contents: s.listed}
}
