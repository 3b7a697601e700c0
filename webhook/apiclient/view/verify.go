package view

import (
	"context"
	"errors"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// watchLag is how far a healthy watch is allowed to lag behind a list.
	watchLag = 2 * time.Second
	// bookmarkPeriod is slightly longer than the one-minute interval at which the API server sends bookmarks.
	bookmarkPeriod = 65 * time.Second
	checkTimeout   = staleMargin / 2
)

var errMissedChanges = errors.New("the watch has missed changes")

// verifyUntilFailure repeatedly verifies that the store is current, and returns the first failure.
//
// An open watch does not prove that the store is current. A watch can stop delivering events without an error. After an
// etcd restore, it can also wait for a resourceVersion that etcd has not reached yet.
//
// An open watch proves nothing. It can go silent, or wait for a resourceVersion that a restored etcd has not reached.
func (r *reflector) verifyUntilFailure(ctx context.Context) error {
	check := r.compareWithList
	if r.resource.Refresh == kind.WatchOnly {
		firstBookmarkBy := time.Now().Add(bookmarkPeriod)
		check = func(ctx context.Context) error { return r.verifyIdleWatch(ctx, firstBookmarkBy) }
	}
	for ctx.Err() == nil {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// compareWithList waits until the next comparison is due, and then compares the resourceVersions in the store with those
// in a new list.
func (r *reflector) compareWithList(ctx context.Context) error {
	if !sleep(ctx, r.intervals.compare-watchLag) {
		return ctx.Err()
	}
	started := time.Now()
	reached, _ := r.progress()
	r.startComparing()
	call, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	listed, err := r.source.Versions(call, r.resource)
	if err != nil {
		return err
	}
	if isNewer(reached, listed.ResourceVersion) {
		return errEtcdRestored
	}
	if !sleep(ctx, watchLag) {
		return ctx.Err()
	}
	if !r.agreesWith(listed.Items) {
		return errMissedChanges
	}
	r.markVerified(started)
	return nil
}

// verifyIdleWatch waits until the watch has been idle for checkInterval, and then verifies that no event was missed.
// Every event or bookmark shows that the store is current, but the API server sends no bookmarks while its watch cache
// does not change.
func (r *reflector) verifyIdleWatch(ctx context.Context, firstBookmarkBy time.Time) error {
	if !r.waitUntilIdle(ctx) {
		return ctx.Err()
	}
	started := time.Now()
	call, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	cached, err := r.source.CachedVersion(call, r.resource)
	if err != nil {
		return err
	}
	if reached, _ := r.progress(); !isNewer(cached, reached) {
		r.markVerified(started)
		return nil
	}
	if !sleep(ctx, max(bookmarkPeriod-checkInterval, time.Until(firstBookmarkBy))) {
		return ctx.Err()
	}
	if _, verifiedAt := r.progress(); verifiedAt.Before(started) {
		return errMissedChanges
	}
	return nil
}

// waitUntilIdle waits until the store has not been verified for checkInterval. It returns false if ctx is done first.
func (r *reflector) waitUntilIdle(ctx context.Context) bool {
	for {
		_, verifiedAt := r.progress()
		left := checkInterval - time.Since(verifiedAt)
		if left <= 0 {
			return true
		}
		if !sleep(ctx, left) {
			return false
		}
	}
}
