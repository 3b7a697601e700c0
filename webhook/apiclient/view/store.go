package view

import (
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// store holds the trimmed objects of one kind, and tracks whether they are current.
type store struct {
	resource *kind.Resource
	// trustFor is how long the objects are considered current after they were last verified.
	trustFor time.Duration
	// onChange is called when the listing may have changed. It is not called for a change to a field that is trimmed away,
	// such as a node's heartbeat.
	onChange func()

	mu      sync.Mutex
	objects kind.Store
	// listed is set once a list has succeeded.
	listed bool
	noAPI  bool
	// verifiedAt is when the objects were last verified to be current.
	verifiedAt time.Time
	// reached is the resourceVersion of the last list, event or bookmark.
	reached string
	// failure is the error of the last list, or nil if the last list succeeded.
	failure error
	// watched is set once a watch has started.
	watched bool
	// watchFailure is why the kind had to be listed again. It is reset to nil when the next watch starts.
	watchFailure error
	// touched holds the keys of the objects that received an event since startComparing. It is nil between comparisons.
	touched sets.Set[types.NamespacedName]
}

// listing returns the objects if they are current. Otherwise it returns no objects, and a coverage that gives the
// reason.
func (s *store) listing() kind.Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case time.Since(s.verifiedAt) >= s.trustFor:
		return kind.Listing{Coverage: s.staleCoverage()}
	case s.noAPI:
		return kind.Listing{Coverage: apiclient.NoAPI(s.resource)}
	default:
		return s.objects.Listing(kind.Coverage{})
	}
}

func (s *store) staleCoverage() kind.Coverage {
	name := s.resource.Name()
	forbidden := apierrors.IsForbidden(s.failure)
	var why string
	switch {
	case forbidden: // The full error only adds the name of the guard's service account, and is in the log.
		why = "upgrade-guard cannot read " + name + ": " + name + " is forbidden"
	case s.failure != nil:
		why = "upgrade-guard cannot read " + name + ": " + s.failure.Error()
	case s.listed:
		why = "the API server is not responding to upgrade-guard's requests for " + name
	default:
		why = "upgrade-guard has not read " + name + " yet"
	}
	if forbidden && !s.resource.Required { // An admin may withhold this permission permanently, so it must not block updates.
		return kind.Coverage{Extent: kind.Missing, Why: why}
	}
	if s.listed {
		why = "the cached data is stale: " + why
	}
	return kind.Coverage{Extent: kind.Stale, Why: why}
}

// lastKnown returns the objects even if they are stale.
func (s *store) lastKnown() kind.Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects.Listing(kind.Coverage{})
}

// state reports whether any list has succeeded, and whether the last one failed.
func (s *store) state() (listed, failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listed, s.failure != nil
}

// progress returns the latest resourceVersion that the store has seen, and when the objects were last verified.
func (s *store) progress() (reached string, verifiedAt time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reached, s.verifiedAt
}

// applyList stores the result of a list that started at asOf.
func (s *store) applyList(list apiclient.List, err error, asOf time.Time) {
	defer s.onChange()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && !apierrors.IsNotFound(err) {
		s.failure = err
		return
	}
	s.objects.Replace(list.Items)
	s.listed = true
	s.noAPI = err != nil
	s.verifiedAt = asOf
	s.reached = list.ResourceVersion
	s.failure = nil
}

// markWatching records that a watch has started.
func (s *store) markWatching() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watched = true
	s.watchFailure = nil
}

// markWatchFailed records that changes are no longer being received.
func (s *store) markWatchFailed(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchFailure = err
}

// markVerified records that the objects were current at asOf.
func (s *store) markVerified(asOf time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if asOf.After(s.verifiedAt) {
		s.verifiedAt = asOf
	}
}

// markStale marks the objects as stale until the next successful list.
func (s *store) markStale() {
	defer s.onChange()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.verifiedAt = time.Time{}
}

// apply updates the store with one watch event.
func (s *store) apply(event watch.Event) error {
	if event.Type == watch.Error {
		return apierrors.FromObject(event.Object)
	}
	item, err := s.resource.Trim(event.Object.(metav1.Object))
	if err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.reached = item.ResourceVersion
	if s.resource.Refresh == kind.WatchOnly {
		s.verifiedAt = time.Now()
	}
	if s.touched != nil {
		s.touched.Insert(item.Key)
	}
	if s.resource.UsedIn != nil && (event.Type == watch.Modified || event.Type == watch.Deleted) {
		s.objects.DeleteMoved(item.Key)
	}
	var changed bool
	switch event.Type {
	case watch.Deleted:
		changed = s.objects.Delete(item.Key)
	case watch.Added, watch.Modified:
		changed = s.objects.Put(item)
	default: // A bookmark carries only its resourceVersion.
	}
	if changed {
		s.onChange()
	}
	return nil
}

// startComparing starts to track which objects receive events. Call it before fetching the list for agreesWith.
func (s *store) startComparing() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.touched = sets.New[types.NamespacedName]()
}

// agreesWith reports whether the store contains exactly the listed objects, with the same resourceVersions. Objects that
// received an event since startComparing are ignored, because they are expected to differ.
func (s *store) agreesWith(listed []kind.Item) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	touched := s.touched
	s.touched = nil

	expected := map[types.NamespacedName]string{}
	for _, item := range listed {
		if !touched.Has(item.Key) {
			expected[item.Key] = item.ResourceVersion
		}
	}
	for item := range s.objects.All() {
		if !touched.Has(item.Key) && expected[item.Key] != item.ResourceVersion {
			return false
		}
		delete(expected, item.Key)
	}
	return len(expected) == 0
}
