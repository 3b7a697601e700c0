package view

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

var (
	// ErrNotRead means that the first read of a kind is still in progress.
	ErrNotRead = errors.New("the first read has not finished")
	// ErrWatchForbidden means that the user may read a kind once, but may not follow it.
	ErrWatchForbidden = errors.New("you do not have permission to list and watch")

	errNotResponding = errors.New("the API server is not responding")
	errNotServed     = errors.New("the API server no longer serves this resource type")
)

// Follower keeps the objects of some kinds current on behalf of a user. It uses the same reflectors as a View. A View
// trusts its objects for a short time after a watch has failed, because the webhook must answer. A command can wait, so a
// Follower reports the failure immediately.
type Follower struct {
	reflectors *reflectorSet
}

// NewFollower returns a Follower that can follow any of the given kinds.
func NewFollower(reader *apiclient.Reader, kinds []*kind.Resource) *Follower {
	return &Follower{reflectors: newReflectorSet(userSource{reader}, followerIntervals(), kinds, withoutComparison)}
}

// withoutComparison returns a copy of a kind that is verified by bookmarks, so that only changes are read after the first
// list. A kind that has a single object is still compared with a list. That is cheap, and it detects an etcd restore.
func withoutComparison(resource *kind.Resource) *kind.Resource {
	if resource.Only.Name != "" || resource.Refresh == kind.Poll {
		return resource
	}
	watched := *resource
	watched.Refresh = kind.WatchOnly
	return &watched
}

// Follow starts to follow the given kinds until ctx ends, and stops following all other kinds.
func (f *Follower) Follow(ctx context.Context, kinds []*kind.Resource) {
	f.reflectors.runOnly(ctx, kinds)
}

// Read returns the current objects of a followed kind, like apiclient.Reader.Read but without a request. If the objects
// may be out of date, it returns no objects, and an error that gives the cause.
func (f *Follower) Read(resource *kind.Resource) (kind.Listing, error) {
	s := &f.reflectors.of(resource).store
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.watched && (errors.Is(s.failure, ErrWatchForbidden) || apierrors.IsForbidden(s.watchFailure)):
		return kind.Listing{}, fmt.Errorf("%w %s", ErrWatchForbidden, resource.GVR.GroupResource())
	case !s.watched && s.failure != nil:
		return apiclient.Unread(resource, s.failure)
	case s.failure != nil:
		return interrupted(resource, s.failure)
	case s.noAPI && s.watched && resource.Required && !resource.Optional: // An API server that is starting lacks some APIs.
		return interrupted(resource, errNotServed)
	case s.noAPI:
		return kind.Listing{Coverage: apiclient.NoAPI(resource)}, nil
	case s.watchFailure != nil:
		return interrupted(resource, s.watchFailure)
	case !s.listed, !s.watched && resource.Refresh != kind.Poll:
		return kind.Listing{}, ErrNotRead
	case time.Since(s.verifiedAt) >= s.trustFor:
		return interrupted(resource, errNotResponding)
	default:
		return s.objects.Listing(kind.Coverage{}), nil
	}
}

func interrupted(resource *kind.Resource, cause error) (kind.Listing, error) {
	err := fmt.Errorf("cannot watch %s: %w", resource.GVR.GroupResource(), cause)
	return kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: err.Error()}}, err
}

// userSource reads on behalf of a user, who may have permission to get an object but not to list its kind.
type userSource struct{ *apiclient.Reader }

// List returns ErrWatchForbidden if the user can only get the object. Otherwise a command that waits would silently lack
// an object that the same command has when it reads once.
func (s userSource) List(ctx context.Context, resource *kind.Resource) (apiclient.List, error) {
	list, err := s.Reader.List(ctx, resource)
	if !apierrors.IsForbidden(err) || resource.Only.Name == "" {
		return list, err
	}
	if _, getErr := s.Get(ctx, resource); getErr != nil && !apierrors.IsNotFound(getErr) {
		return list, err
	}
	// An API server that is starting forbids everything for a moment, and that moment may just have ended.
	if list, err = s.Reader.List(ctx, resource); apierrors.IsForbidden(err) {
		return list, fmt.Errorf("%w: %w", ErrWatchForbidden, err)
	}
	return list, err
}
