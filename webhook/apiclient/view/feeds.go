package view

import (
	"context"
	"slices"
	"sync"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// feeds has a feed for every kind, and runs those that are wanted. One that is not running has read nothing, and is stale.
type feeds struct {
	source    Source
	intervals Intervals
	// changes is signalled when the listing of some kind may have changed.
	changes chan struct{}

	mu     sync.RWMutex
	byKind map[*kind.Resource]*feed
}

func newFeeds(source Source, intervals Intervals) *feeds {
	all := &feeds{
		source:    source,
		intervals: intervals,
		changes:   make(chan struct{}, 1),
		byKind:    map[*kind.Resource]*feed{},
	}
	for _, resource := range Kinds() {
		all.byKind[resource] = all.newFeed(resource)
	}
	return all
}

func (all *feeds) newFeed(resource *kind.Resource) *feed {
	return newFeed(resource, all.source, all.intervals, func() { signal(all.changes) }, all.wentBack)
}

func (all *feeds) of(resource *kind.Resource) *feed {
	all.mu.RLock()
	defer all.mu.RUnlock()
	return all.byKind[resource]
}

// runOnly starts the feeds of the wanted kinds, and stops and forgets the others.
func (all *feeds) runOnly(ctx context.Context, wanted []*kind.Resource) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for resource, f := range all.byKind {
		isWanted := slices.Contains(wanted, resource)
		isRunning := f.stop != nil
		if isWanted && !isRunning {
			f.start(ctx)
		} else if isRunning && !isWanted {
			f.stop()
			all.byKind[resource] = all.newFeed(resource)
		}
	}
}

// haveAnswers reports whether a list of each of the kinds has succeeded or failed.
func (all *feeds) haveAnswers(resources ...*kind.Resource) bool {
	return !slices.ContainsFunc(resources, func(resource *kind.Resource) bool {
		listed, failing := all.of(resource).state()
		return !listed && !failing
	})
}

// wentBack passes the news of a restored etcd to the kinds that are never compared with a list, and so would not notice.
func (all *feeds) wentBack() {
	all.mu.RLock()
	defer all.mu.RUnlock()
	for resource, f := range all.byKind {
		if resource.Refresh == kind.WatchOnly {
			signal(f.wentBack)
		}
	}
}
