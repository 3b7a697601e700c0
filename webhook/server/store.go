package server

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store keeps, of each object O that a reflector hands it, only the value T that is read.
// Its revision moves only when one of those values does, so a heartbeat changes nothing.
type store[O client.Object, T any] struct {
	trim func(O) T
	// onChange, if set, is called after each change.
	onChange func()

	mu       sync.RWMutex
	values   map[string]T // nil until the first list
	revision uint64
}

func (s *store[O, T]) get(name string) T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.values[name]
}

func (s *store[O, T]) all() []T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.AppendSeq(make([]T, 0, len(s.values)), maps.Values(s.values))
}

// version is zero until the first list.
func (s *store[O, T]) version() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.revision
}

// write runs edit under the lock, and counts a change if it reports one.
func (s *store[O, T]) write(edit func() (changed bool)) error {
	s.mu.Lock()
	changed := edit()
	if changed {
		s.revision++
	}
	s.mu.Unlock()
	if changed && s.onChange != nil {
		s.onChange()
	}
	return nil
}

// The rest implements cache.TransformingStore. A reflector passes only objects of the type that it expects.

func (s *store[O, T]) Add(item any) error { return s.Update(item) }

func (s *store[O, T]) Update(item any) error {
	name, value := item.(O).GetName(), s.trim(item.(O))
	return s.write(func() bool {
		if old, found := s.values[name]; found && reflect.DeepEqual(old, value) {
			return false
		}
		s.values[name] = value
		return true
	})
}

func (s *store[O, T]) Delete(item any) error {
	return s.write(func() bool {
		delete(s.values, item.(O).GetName())
		return true
	})
}

func (s *store[O, T]) Replace(items []any, _ string) error {
	values := make(map[string]T, len(items))
	for _, item := range items {
		values[item.(O).GetName()] = s.trim(item.(O))
	}
	return s.write(func() bool {
		changed := !reflect.DeepEqual(s.values, values)
		s.values = values
		return changed
	})
}

func (s *store[O, T]) Resync() error { return nil }

func (s *store[O, T]) Transformer() cache.TransformFunc {
	return func(item any) (any, error) {
		dropBulk(item.(O))
		return item, nil
	}
}

// dropBulk frees most of an object while it waits for the rest of its list.
func dropBulk(object client.Object) {
	object.SetManagedFields(nil)
	if node, ok := object.(*corev1.Node); ok {
		node.Status = corev1.NodeStatus{Conditions: node.Status.Conditions, NodeInfo: node.Status.NodeInfo}
	}
}
