package view

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

const (
	// maxScopeWatches bounds the watches of one polled kind's scopes. Further scopes are only polled.
	maxScopeWatches = 64
	// maxScopeLists bounds the lists in flight for one kind.
	maxScopeLists = 16
	// errorLogInterval is the least time between two log lines about one kind's failures.
	errorLogInterval = 10 * time.Minute
)

// tracker runs the feeds of one kind: a single one, or one for each scope.
type tracker struct {
	kind     *cluster.Resource
	source   Source
	onChange func()
	// revision counts the changes to what listing returns.
	revision atomic.Uint64
	watches  atomic.Int32
	lists    *semaphore.Weighted

	mu       sync.Mutex
	feeds    map[cluster.Selection]*runningFeed
	loggedAt time.Time
}

type runningFeed struct {
	*feed
	version string
	stop    context.CancelFunc
}

func newTracker(kind *cluster.Resource, source Source, onChange func()) *tracker {
	return &tracker{kind: kind, source: source, onChange: onChange, lists: semaphore.NewWeighted(maxScopeLists), feeds: map[cluster.Selection]*runningFeed{}}
}

// track starts and stops feeds until there is one for each scope, and has those with a new version list again.
func (t *tracker) track(ctx context.Context, scopes cluster.Scopes) {
	t.mu.Lock()
	defer t.mu.Unlock()
	changed := false
	for selection, running := range t.feeds {
		if version, wanted := scopes[selection]; !wanted {
			running.stop()
			delete(t.feeds, selection)
			changed = true
		} else if version != running.version {
			running.version = version
			signal(running.relist)
		}
	}
	for selection, version := range scopes {
		if t.feeds[selection] == nil {
			t.feeds[selection], changed = t.start(ctx, selection, version), true
		}
	}
	if changed {
		t.changed()
	}
}

func (t *tracker) start(ctx context.Context, selection cluster.Selection, version string) *runningFeed {
	f := &feed{
		store:  &store{kind: t.kind, extent: cluster.Stale, onChange: t.changed, onError: t.logError},
		source: t.source, selection: selection, lists: t.lists, watches: t.claimWatch, relist: make(chan struct{}, 1),
	}
	ctx, stop := context.WithCancel(logf.IntoContext(ctx, logf.FromContext(ctx).WithValues("resource", t.kind.GVR.Resource)))
	go f.run(ctx)
	return &runningFeed{f, version, stop}
}

// claimWatch lets a polled kind's scopes be watched while there are few. Empty ones may take only half of the watches.
func (t *tracker) claimWatch(items int) (ok bool, release func()) {
	limit := int32(maxScopeWatches)
	switch {
	case !t.kind.Polled:
		return true, func() {}
	case t.kind.Scopes == nil:
		return false, nil
	case items == 0:
		limit /= 2
	}
	release = func() { t.watches.Add(-1) }
	if t.watches.Add(1) > limit {
		release()
		return false, nil
	}
	return true, release
}

func (t *tracker) changed() {
	t.revision.Add(1)
	t.onChange()
}

func (t *tracker) logError(ctx context.Context, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.loggedAt.IsZero() || time.Since(t.loggedAt) >= errorLogInterval {
		t.loggedAt = time.Now()
		logf.FromContext(ctx).Error(err, "Cannot read from the API server")
	}
}

func (t *tracker) running() []*runningFeed {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.feeds))
}

// listing returns the objects that can be trusted, and the worst coverage of any feed.
func (t *tracker) listing() cluster.Listing {
	var all cluster.Listing
	feeds := t.running()
	if len(feeds) == 0 && t.kind.Scopes == nil {
		all.Coverage = cluster.Coverage{Extent: cluster.Stale, Why: "upgrade-guard has not read " + t.kind.GVR.Resource + " yet"}
	}
	if t.kind.Scopes != nil {
		all.Scopes = map[cluster.Selection]bool{}
	}
	seen := map[types.NamespacedName]bool{} // Scopes can overlap.
	for _, f := range feeds {
		part := f.listing()
		if all.Scopes != nil {
			all.Scopes[f.selection] = part.Extent == cluster.Whole
		}
		// Between equal extents the text decides, so that the order of the feeds does not.
		if cmp.Or(cmp.Compare(part.Extent, all.Extent), cmp.Compare(all.Why, part.Why)) > 0 {
			all.Coverage = part.Coverage
		}
		for _, item := range part.Items {
			if part.Extent != cluster.Stale && !seen[item.Key] {
				all.Items, seen[item.Key] = append(all.Items, item), true
			}
		}
	}
	return all
}

// lastKnown returns the objects, however stale.
func (t *tracker) lastKnown() []cluster.Item {
	var items []cluster.Item
	for _, f := range t.running() {
		items = append(items, f.listing().Items...)
	}
	return items
}

// state reports whether every feed has had a list succeed, and whether each has had one succeed or fail.
func (t *tracker) state() (listed, settled bool) {
	feeds := t.running()
	listed = len(feeds) > 0 || t.kind.Scopes != nil
	settled = listed
	for _, f := range feeds {
		succeeded, failing := f.state()
		listed, settled = listed && succeeded, settled && (succeeded || failing)
	}
	return listed, settled
}

// signal wakes the reader of a channel with a buffer of one, and never waits.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
