package kind

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Store holds the objects of one kind while they change, and hands out listings of them.
// A listing shares with the one before it every namespace in which no trimmed value has changed.
// The zero Store is empty. It is not safe for concurrent use.
type Store struct {
	namespaces map[string]*shelf
	// listed is what the last listing held. It is nil once a trimmed value has changed.
	listed *contents
}

// shelf holds the objects of one namespace.
type shelf struct {
	// namespace is the one copy of the name that all the items point to.
	namespace string
	byName    map[string]Item
	// listed is nil once a trimmed value in this namespace has changed.
	listed *Part
}

// Put adds or replaces an object, and reports whether its trimmed value is new.
func (s *Store) Put(item Item) (changed bool) {
	target := s.shelfOf(item.Key.Namespace)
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

func (s *Store) shelfOf(namespace string) *shelf {
	if s.namespaces == nil {
		s.namespaces = map[string]*shelf{}
	}
	if s.namespaces[namespace] == nil {
		s.namespaces[namespace] = &shelf{namespace: namespace, byName: map[string]Item{}}
	}
	return s.namespaces[namespace]
}

// Delete removes an object, and reports whether it was there.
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

// Replace makes the store hold exactly these objects.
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

// All yields every object, in no order.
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

// Listing returns the objects as they are now.
func (s *Store) Listing(coverage Coverage) Listing {
	if s.listed == nil {
		s.listed = &contents{byNamespace: make(map[string]*Part, len(s.namespaces))}
		for namespace, each := range s.namespaces {
			s.listed.byNamespace[namespace] = each.part()
		}
	}
	return Listing{Coverage: coverage, contents: s.listed}
}

func (s *shelf) part() *Part {
	if s.listed == nil {
		items := make([]Item, 0, len(s.byName))
		s.listed = newPart(slices.AppendSeq(items, maps.Values(s.byName)))
	}
	return s.listed
}
