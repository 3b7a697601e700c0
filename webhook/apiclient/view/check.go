package view

import (
	"context"
	"errors"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// watchLag is how far a sound watch may be behind a list.
	watchLag = 2 * time.Second
	// bookmarkPeriod is a little more than the minute within which the API server sends a watch a bookmark.
	bookmarkPeriod = 65 * time.Second
	checkTimeout   = staleMargin / 2
)

var errMissedChanges = errors.New("the watch has missed changes")

// checkUntilWrong shows again and again that the store is current, and returns once it cannot.
//
// An open watch proves nothing. It can go silent, or wait for a resourceVersion that a restored etcd has not reached.
func (f *feed) checkUntilWrong(ctx context.Context) error {
	check := f.compareWithList
	if f.resource.Refresh == kind.WatchOnly {
		firstBookmarkBy := time.Now().Add(bookmarkPeriod)
		check = func(ctx context.Context) error { return f.explainSilence(ctx, firstBookmarkBy) }
	}
	for ctx.Err() == nil {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// compareWithList waits until it is time, and compares the store with the resourceVersions in a fresh list.
func (f *feed) compareWithList(ctx context.Context) error {
	if !sleep(ctx, f.intervals.compare-watchLag) {
		return ctx.Err()
	}
	started := time.Now()
	reached, _ := f.progress()
	f.startComparing()
	call, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	listed, err := f.source.Versions(call, f.resource)
	if err != nil {
		return err
	}
	if isNewer(reached, listed.ResourceVersion) {
		return errWentBack
	}
	if !sleep(ctx, watchLag) {
		return ctx.Err()
	}
	if !f.agreesWith(listed.Items) {
		return errMissedChanges
	}
	f.confirm(started)
	return nil
}

// explainSilence waits until the watch has brought nothing for checkInterval, and finds out whether there was nothing to bring.
// Each event or bookmark shows that the store is current. But the API server sends no bookmark while its cache stands still.
func (f *feed) explainSilence(ctx context.Context, firstBookmarkBy time.Time) error {
	if !f.awaitSilence(ctx) {
		return ctx.Err()
	}
	started := time.Now()
	call, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	cached, err := f.source.CachedVersion(call, f.resource)
	if err != nil {
		return err
	}
	if reached, _ := f.progress(); !isNewer(cached, reached) {
		f.confirm(started)
		return nil
	}
	if !sleep(ctx, max(bookmarkPeriod-checkInterval, time.Until(firstBookmarkBy))) {
		return ctx.Err()
	}
	if _, provenAt := f.progress(); provenAt.Before(started) {
		return errMissedChanges
	}
	return nil
}

// awaitSilence reports whether the store went without proof for checkInterval before ctx ended.
func (f *feed) awaitSilence(ctx context.Context) bool {
	for {
		_, provenAt := f.progress()
		left := checkInterval - time.Since(provenAt)
		if left <= 0 {
			return true
		}
		if !sleep(ctx, left) {
			return false
		}
	}
}
