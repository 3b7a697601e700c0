package view

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// store holds trimmed objects, and knows whether they can be trusted.
type store struct {
	kind *cluster.Resource
	// onChange is called when a trimmed value or the coverage has changed, so never for a node's heartbeat.
	onChange func()
	// onError is called for each failed list.
	onError func(context.Context, error)

	mu    sync.Mutex
	items map[types.NamespacedName]cluster.Item // nil until the first list
	// changed holds the objects that have had an event since forgetEvents.
	changed sets.Set[types.NamespacedName]
	// extent is Stale before the first list, and from when expiry fires until the next.
	extent cluster.Extent
	expiry *time.Timer
	// failure is why the last list failed. It is empty if that succeeded.
	failure string
}

func (s *store) interval() time.Duration {
	if s.kind.Polled {
		return pollInterval
	}
	return checkInterval
}

// edit runs change under the lock, and calls onChange if it reports one or the coverage differs afterwards.
func (s *store) edit(change func() bool) {
	s.mu.Lock()
	before := s.coverage()
	changed := change() || s.coverage() != before
	s.mu.Unlock()
	if changed {
		s.onChange()
	}
}

func (s *store) coverage() cluster.Coverage {
	resource := s.kind.GVR.Resource
	var why string
	switch {
	case s.extent == cluster.NoAPI:
		why = "the cluster has no " + s.kind.Kind + " API"
	case s.extent != cluster.Stale:
	case s.items == nil && s.failure == "":
		why = "upgrade-guard has not read " + resource + " yet"
	case s.items == nil:
		why = "upgrade-guard cannot read " + resource + ": " + s.failure
	case s.failure == "":
		why = "the view is stale: upgrade-guard gets no answer about " + resource
	default:
		why = "the view is stale: upgrade-guard cannot read " + resource + ": " + s.failure
	}
	return cluster.Coverage{Extent: s.extent, Why: why}
}

// listing returns the last known objects, even if they are stale.
func (s *store) listing() cluster.Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cluster.Listing{Coverage: s.coverage(), Items: slices.Collect(maps.Values(s.items))}
}

// state reports whether any list has succeeded, and whether the last one failed.
func (s *store) state() (listed, failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.items != nil, s.failure != ""
}

// replace takes the result of a list that began at asOf.
func (s *store) replace(list []cluster.Item, extent cluster.Extent, asOf time.Time) {
	items := make(map[types.NamespacedName]cluster.Item, len(list))
	for _, item := range list {
		items[item.Key] = item
	}
	s.edit(func() bool {
		same := maps.EqualFunc(s.items, items, cluster.Item.SameValue)
		s.items, s.changed = items, sets.New[types.NamespacedName]()
		s.trust(extent, asOf)
		return !same
	})
}

// confirm notes that the objects were shown to be current at asOf.
func (s *store) confirm(asOf time.Time) {
	s.edit(func() bool {
		s.trust(cluster.Whole, asOf)
		return false
	})
}

func (s *store) trust(extent cluster.Extent, asOf time.Time) {
	s.extent, s.failure = extent, ""
	if s.expiry != nil {
		s.expiry.Stop()
	}
	var expiry *time.Timer
	expiry = time.AfterFunc(time.Until(asOf.Add(s.interval()+staleMargin)), func() {
		s.edit(func() bool {
			if s.expiry == expiry { // Stop is too late for a timer that has already fired.
				s.extent = cluster.Stale
			}
			return false
		})
	})
	s.expiry = expiry
}

func (s *store) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expiry != nil {
		s.expiry.Stop()
	}
}

func (s *store) fail(ctx context.Context, err error) {
	if ctx.Err() != nil { // The feed is being stopped.
		return
	}
	s.onError(ctx, err)
	s.edit(func() bool {
		s.failure = err.Error()
		if apierrors.IsForbidden(err) { // The rest only repeats the guard's own name, and is in the log.
			s.failure = s.kind.GVR.Resource + " is forbidden"
		}
		return false
	})
}

func (s *store) apply(event watch.Event) error {
	if event.Type == watch.Error {
		return apierrors.FromObject(event.Object)
	}
	item, err := s.kind.Trim(event.Object.(metav1.Object))
	if err != nil {
		return err
	}
	s.edit(func() bool {
		old, found := s.items[item.Key]
		s.changed.Insert(item.Key)
		if event.Type == watch.Deleted {
			delete(s.items, item.Key)
			return found
		}
		s.items[item.Key] = item
		return !found || !old.SameValue(item)
	})
	return nil
}

func (s *store) forgetEvents() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.changed)
}

// versions returns each object's resourceVersion, and the objects that have had an event since forgetEvents.
func (s *store) versions() (map[types.NamespacedName]string, sets.Set[types.NamespacedName]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions := make(map[types.NamespacedName]string, len(s.items))
	for key, item := range s.items {
		versions[key] = item.ResourceVersion
	}
	return versions, s.changed.Clone()
}
