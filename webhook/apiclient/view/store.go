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

// store holds the trimmed objects of one kind, and knows whether they can be trusted.
type store struct {
	resource *kind.Resource
	// trustFor is how long the objects are trusted after they were last shown to be current.
	trustFor time.Duration
	// onChange is called when the listing may have changed, so never for a node's heartbeat.
	onChange func()

	mu      sync.Mutex
	objects kind.Store
	// listed is set once a list has succeeded.
	listed bool
	noAPI  bool
	// provenAt is when the objects were last shown to be current.
	provenAt time.Time
	// reached is the resourceVersion of the last list, event or bookmark.
	reached string
	// failure is why the last list failed. It is nil if that succeeded.
	failure error
	// touched holds the objects that have had an event since startComparing. It is nil between comparisons.
	touched sets.Set[types.NamespacedName]
}

// listing returns the objects if they can be trusted, and otherwise why not.
func (s *store) listing() kind.Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case time.Since(s.provenAt) >= s.trustFor:
		return kind.Listing{Coverage: s.whyUntrusted()}
	case s.noAPI:
		return kind.Listing{Coverage: apiclient.NoAPI(s.resource)}
	default:
		return s.objects.Listing(kind.Coverage{})
	}
}

func (s *store) whyUntrusted() kind.Coverage {
	name := s.resource.GVR.Resource
	forbidden := apierrors.IsForbidden(s.failure)
	var why string
	switch {
	case forbidden: // The rest of the error only repeats the guard's own name, and is in the log.
		why = "upgrade-guard cannot read " + name + ": " + name + " is forbidden"
	case s.failure != nil:
		why = "upgrade-guard cannot read " + name + ": " + s.failure.Error()
	case s.listed:
		why = "upgrade-guard gets no answer about " + name
	default:
		why = "upgrade-guard has not read " + name + " yet"
	}
	if forbidden && !s.resource.Required { // An admin may withhold the right for good, so no update waits for it.
		return kind.Coverage{Extent: kind.Missing, Why: why}
	}
	if s.listed {
		why = "the view is stale: " + why
	}
	return kind.Coverage{Extent: kind.Stale, Why: why}
}

// lastKnown returns the objects, however stale.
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

// progress returns the resourceVersion that has been reached, and when the objects were last shown to be current.
func (s *store) progress() (reached string, provenAt time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reached, s.provenAt
}

// take takes the result of a list that began at asOf.
func (s *store) take(list apiclient.List, err error, asOf time.Time) {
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
	s.provenAt = asOf
	s.reached = list.ResourceVersion
	s.failure = nil
}

// confirm notes that the objects were shown to be current at asOf.
func (s *store) confirm(asOf time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if asOf.After(s.provenAt) {
		s.provenAt = asOf
	}
}

// distrust makes the objects stale until the next list.
func (s *store) distrust() {
	defer s.onChange()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.provenAt = time.Time{}
}

// apply takes one event of a watch.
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
		s.provenAt = time.Now()
	}
	if s.touched != nil {
		s.touched.Insert(item.Key)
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

// startComparing comes before the list that agreesWith will be given.
func (s *store) startComparing() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.touched = sets.New[types.NamespacedName]()
}

// agreesWith reports whether the store has the listed objects, at their resourceVersions, and no others.
// An object that has had an event since startComparing may rightly differ.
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
