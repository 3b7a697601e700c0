package view

import (
	"context"
	"errors"
	"maps"
	"math"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/utils/clock"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

const (
	// A watched kind is compared with a fresh list every checkInterval, and a polled one is listed within pollInterval.
	checkInterval = 45 * time.Second
	pollInterval  = 4 * time.Minute
	// staleMargin is how much longer than that a view is trusted. It leaves time for a slow list and for retries.
	staleMargin = 35 * time.Second
	// watchLag is how far a sound watch may be behind a list.
	watchLag = 2 * time.Second
	// lookAgainAfter is the wait after an answer that seldom changes: no such API, or no right to it.
	lookAgainAfter = 10 * time.Second
	listTimeout    = time.Minute
)

var errDiverged = errors.New("the watch has missed changes")

// Source is the API server. It is implemented by apiclient.Reader.
type Source interface {
	List(ctx context.Context, kind *cluster.Resource, selection cluster.Selection) (items []cluster.Item, resourceVersion string, err error)
	Versions(ctx context.Context, kind *cluster.Resource, selection cluster.Selection) (map[types.NamespacedName]string, error)
	Watch(ctx context.Context, kind *cluster.Resource, selection cluster.Selection, options metav1.ListOptions) (watch.Interface, error)
}

// feed keeps a store of one selection of one kind current.
//
// A watch brings changes at once but proves nothing: it can be refused, go silent, or wait for a
// resourceVersion that a restored etcd has not reached. So only a list makes the store trusted.
type feed struct {
	*store
	source    Source
	selection cluster.Selection
	// lists bounds the lists in flight. The feeds of one kind share it.
	lists *semaphore.Weighted
	// watches is asked after each list whether to follow it with a watch. Release is called when that ends.
	watches func(items int) (ok bool, release func())
	// relist makes the feed list again at once.
	relist chan struct{}
}

func (f *feed) run(ctx context.Context) {
	defer f.close()
	// This is far quicker than client-go's default, under which a view could lag a recovered API server by a minute.
	delay := wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 3 * time.Second}.
		DelayWithReset(clock.RealClock{}, time.Minute)
	for ctx.Err() == nil {
		switch err := f.listAndFollow(ctx); {
		case err == nil:
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
			f.pause(ctx, lookAgainAfter)
		default:
			f.pause(ctx, delay())
		}
	}
}

// listAndFollow returns when it is time to list again.
func (f *feed) listAndFollow(ctx context.Context) error {
	if err := f.lists.Acquire(ctx, 1); err != nil {
		return err
	}
	started := time.Now()
	listing, cancel := context.WithTimeout(ctx, listTimeout)
	items, resourceVersion, err := f.source.List(listing, f.kind, f.selection)
	cancel()
	f.lists.Release(1)
	switch {
	case apierrors.IsNotFound(err):
		f.replace(nil, cluster.NoAPI, started)
		return err
	case err != nil:
		f.fail(ctx, err)
		return err
	}
	f.replace(items, cluster.Whole, started)

	ok, release := f.watches(len(items))
	if !ok {
		f.pause(ctx, wait.Jitter(pollInterval/2, 1)) // The jitter keeps many feeds from asking at once.
		return nil
	}
	defer release()
	return f.follow(ctx, resourceVersion)
}

// follow applies a watch's events until it ends for good, or a check finds that it has missed some.
func (f *feed) follow(ctx context.Context, resourceVersion string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	quiet := logf.IntoContext(ctx, logr.Discard()) // The watcher would log every retry.
	watcher, err := watchtools.NewRetryWatcherWithContext(quiet, resourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return f.source.Watch(ctx, f.kind, f.selection, options)
		},
	})
	if err != nil {
		return err
	}
	checked := make(chan error, 1)
	go func() { checked <- f.checkUntilWrong(ctx) }()
	for {
		select {
		case <-f.relist:
			return nil
		case err := <-checked:
			return err
		case event, open := <-watcher.ResultChan():
			if !open {
				return ctx.Err()
			}
			if err := f.apply(event); err != nil {
				return err
			}
		}
	}
}

// checkUntilWrong compares the store with the API server's resourceVersions now and then, which costs far less than a list.
func (f *feed) checkUntilWrong(ctx context.Context) error {
	for sleep(ctx, f.interval()-watchLag) {
		started := time.Now()
		f.forgetEvents()
		checking, cancel := context.WithTimeout(ctx, staleMargin/2)
		listed, err := f.source.Versions(checking, f.kind, f.selection)
		cancel()
		if err != nil {
			return err
		}
		if !sleep(ctx, watchLag) {
			break
		}
		// An object that had an event meanwhile may rightly differ from the list.
		stored, changed := f.versions()
		maps.DeleteFunc(listed, func(key types.NamespacedName, _ string) bool { return changed.Has(key) })
		maps.DeleteFunc(stored, func(key types.NamespacedName, _ string) bool { return changed.Has(key) })
		if !maps.Equal(listed, stored) {
			logf.FromContext(ctx).Info("The watch has missed changes; listing again")
			return errDiverged
		}
		f.confirm(started)
	}
	return ctx.Err()
}

func (f *feed) pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-f.relist:
	case <-time.After(d):
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
