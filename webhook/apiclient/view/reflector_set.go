package view

import (
	"context"
	"slices"
	"sync"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// reflectorSet has a reflector for every kind, and runs only those that are needed. A reflector that is not running has
// no objects, and its kind is reported as stale.
type reflectorSet struct {
	source    Source
	intervals Intervals
	// readAs returns the declaration by which a kind is read.
	readAs func(*kind.Resource) *kind.Resource
	// changes is signalled when the listing of some kind may have changed.
	changes chan struct{}

	mu     sync.RWMutex
	byKind map[*kind.Resource]*reflector
}

func newReflectorSet(source Source, intervals Intervals, kinds []*kind.Resource, readAs func(*kind.Resource) *kind.Resource) *reflectorSet {
	set := &reflectorSet{
		source:    source,
		intervals: intervals,
		readAs:    readAs,
		changes:   make(chan struct{}, 1),
		byKind:    map[*kind.Resource]*reflector{},
	}
	for _, resource := range kinds {
		set.byKind[resource] = set.newReflector(resource)
	}
	return set
}

func asDeclared(resource *kind.Resource) *kind.Resource { return resource }

func (set *reflectorSet) newReflector(resource *kind.Resource) *reflector {
	return newReflector(set.readAs(resource), set.source, set.intervals, func() { signal(set.changes) }, set.etcdRestored)
}

func (set *reflectorSet) of(resource *kind.Resource) *reflector {
	set.mu.RLock()
	defer set.mu.RUnlock()
	return set.byKind[resource]
}

// runOnly starts the reflectors of the wanted kinds. It stops all other reflectors and discards their objects.
func (set *reflectorSet) runOnly(ctx context.Context, wanted []*kind.Resource) {
	set.mu.Lock()
	defer set.mu.Unlock()
	for resource, r := range set.byKind {
		isWanted := slices.Contains(wanted, resource)
		isRunning := r.stop != nil
		if isWanted && !isRunning {
			r.start(ctx)
		} else if isRunning && !isWanted {
			r.stop()
			set.byKind[resource] = set.newReflector(resource)
		}
	}
}

// haveTriedList reports whether each of the kinds has been listed at least once, successfully or not.
func (set *reflectorSet) haveTriedList(resources ...*kind.Resource) bool {
	return !slices.ContainsFunc(resources, func(resource *kind.Resource) bool {
		listed, failing := set.of(resource).state()
		return !listed && !failing
	})
}

// etcdRestored notifies the watch-only kinds that etcd has been restored. These kinds are never compared with a list, so
// they cannot detect the restore themselves.
func (set *reflectorSet) etcdRestored() {
	set.mu.RLock()
	defer set.mu.RUnlock()
	for _, r := range set.byKind {
		if r.resource.Refresh == kind.WatchOnly {
			signal(r.etcdRestored)
		}
	}
}
