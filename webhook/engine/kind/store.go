package kind

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Store holds the changing objects of one kind, and returns immutable listings of them. Consecutive listings share the
// Part of every namespace in which no trimmed value has changed.
//
// The zero value is an empty Store. A Store is not safe for concurrent use.
type Store struct {
	namespaces map[string]*namespaceStore
	// listed caches the contents of the last listing. It is reset to nil when a trimmed value changes.
	listed *contents
}

// namespaceStore holds the objects in one namespace.
type namespaceStore struct {
	// namespace is the namespace's name. All items share this string to save memory.
	namespace string
	byName    map[string]Item
	// listed caches the last Part. It is reset to nil when a trimmed value in this namespace changes.
	listed *Part
}

// Put adds or replaces an object, and reports whether its trimmed value has changed.
func (s *Store) Put(item Item) (changed bool) {
	target := s.storeFor(item.Key.Namespace)
	if old, found := target.byName[item.Key.Name]; found && old.SameValue(item) {
		old.ResourceVersion = item.ResourceVersion
		target.byName[old.Key.Name] = old
		return false
	}
	item.Key.Namespace = target.namespace
	target.byName[item.Key.Name] = item
	target.listed = nil
	s.listed = nil
	return true
}

func (s *Store) storeFor(namespace string) *namespaceStore {
	if s.namespaces == nil {
		s.namespaces = map[string]*namespaceStore{}
	}
	if s.namespaces[namespace] == nil {
		s.namespaces[namespace] = &namespaceStore{namespace: namespace, byName: map[string]Item{}}
	}
	return s.namespaces[namespace]
}

// Delete removes an object, and reports whether it existed.
func (s *Store) Delete(key types.NamespacedName) (changed bool) {
	target := s.namespaces[key.Namespace]
	if target == nil {
		return false
	}
	if _, found := target.byName[key.Name]; !found {
		return false
	}
	delete(target.byName, key.Name)
	if len(target.byName) == 0 {
		delete(s.namespaces, key.Namespace)
	}
	target.listed = nil
	s.listed = nil
	return true
}

// Replace replaces the contents of the store with the given items.
func (s *Store) Replace(items []Item) {
	kept := make(map[types.NamespacedName]bool, len(items))
	for _, item := range items {
		kept[item.Key] = true
		s.Put(item)
	}
	for item := range s.All() {
		if !kept[item.Key] {
			s.Delete(item.Key)
		}
	}
}

// All iterates over every object in an unspecified order.
func (s *Store) All() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, each := range s.namespaces {
			for _, item := range each.byName {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// Listing returns the current objects. Later changes to the store do not affect the result.
func (s *Store) Listing(coverage Coverage) Listing {
	if s.listed == nil {
		s.listed = &contents{byNamespace: make(map[string]*Part, len(s.namespaces))}
		for namespace, each := range s.namespaces {
			s.listed.byNamespace[namespace] = each.part()
		}
	}
	return Listing{Coverage: coverage, contents: s.listed}
}

func (s *namespaceStore) part() *Part {
	if s.listed == nil {
		items := make([]Item, 0, len(s.byName))
		s.listed = newPart(slices.AppendSeq(items, maps.Values(s.byName)))
	}
	return s.listed
}
