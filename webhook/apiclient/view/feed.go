package view

import (
	"context"
	"errors"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/clock"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// checkInterval is how often a watched kind is shown to be current.
	checkInterval = 45 * time.Second
	// pollInterval is the longest time between two lists of a polled kind.
	pollInterval = 4 * time.Minute
	// staleMargin is how much longer than those a kind is trusted. It leaves time for a slow list and for retries.
	staleMargin = 35 * time.Second
	// forbiddenPause is the wait after a refusal. Each one is an entry in the audit log, and rights seldom change.
	forbiddenPause = 35 * time.Second
	// noAPIPause is the wait before looking again for an API that the cluster does not serve.
	noAPIPause = 10 * time.Second
	// errorLogInterval is the least time between two log lines about one kind's failures.
	errorLogInterval = 10 * time.Minute
)

var (
	errWatchEnded = errors.New("the watch ended at once")
	errWentBack   = errors.New("etcd has gone back to an earlier state")
)

// Source is the API server. It is implemented by apiclient.Reader.
type Source interface {
	List(ctx context.Context, resource *kind.Resource) (apiclient.List, error)
	Versions(ctx context.Context, resource *kind.Resource) (apiclient.List, error)
	CachedVersion(ctx context.Context, resource *kind.Resource) (string, error)
	Watch(ctx context.Context, resource *kind.Resource, resourceVersion string) (watch.Interface, error)
}

// feed keeps the store of one kind current.
type feed struct {
	store
	source    Source
	intervals Intervals
	// onWentBack is called when a list shows that etcd has been restored to an earlier state.
	onWentBack func()
	// wentBack is signalled when another kind's list has shown that.
	wentBack chan struct{}
	// stop is nil unless the feed has been started.
	stop     context.CancelFunc
	loggedAt time.Time
}

func newFeed(resource *kind.Resource, source Source, intervals Intervals, onChange, onWentBack func()) *feed {
	var trustFor time.Duration
	switch resource.Refresh {
	case kind.Poll:
		trustFor = pollInterval + staleMargin
	case kind.WatchOnly:
		trustFor = checkInterval + staleMargin // The API server's bookmarks set this pace.
	default:
		trustFor = intervals.trust
	}
	return &feed{
		store:      store{resource: resource, trustFor: trustFor, onChange: onChange},
		source:     source,
		intervals:  intervals,
		onWentBack: onWentBack,
		wentBack:   make(chan struct{}, 1),
	}
}

func (f *feed) start(ctx context.Context) {
	log := logf.FromContext(ctx).WithValues("resource", f.resource.GVR.Resource)
	ctx, f.stop = context.WithCancel(logf.IntoContext(ctx, log))
	go f.run(ctx)
}

// run lists the kind and follows it with a watch, again and again until ctx ends.
func (f *feed) run(ctx context.Context) {
	// A failed list is soon tried again, so that the view is back when the API server is.
	// A watch that keeps failing costs a whole list each time, so that wait grows much longer.
	afterFailedList := backoff(2, 3*time.Second)
	afterFailedWatch := backoff(4, 25*time.Second)
	for ctx.Err() == nil {
		if err := f.list(ctx); err != nil {
			sleep(ctx, f.pauseAfter(err, afterFailedList))
		} else if f.resource.Refresh == kind.Poll {
			sleep(ctx, wait.Jitter(pollInterval/2, 1)) // The jitter keeps the replicas from asking at once.
		} else {
			err := f.follow(ctx)
			f.logError(ctx, err)
			sleep(ctx, f.pauseAfter(err, afterFailedWatch))
		}
	}
}

func backoff(factor float64, longest time.Duration) wait.DelayFunc {
	steps := wait.Backoff{Duration: 250 * time.Millisecond, Factor: factor, Jitter: 0.2, Steps: math.MaxInt, Cap: longest}
	return steps.DelayWithReset(clock.RealClock{}, time.Minute)
}

func (f *feed) pauseAfter(err error, otherwise wait.DelayFunc) time.Duration {
	switch {
	case apierrors.IsForbidden(err):
		return f.intervals.forbidden
	case apierrors.IsNotFound(err):
		return noAPIPause
	default:
		return otherwise()
	}
}

func (f *feed) list(ctx context.Context) error {
	started := time.Now()
	reached, _ := f.progress()
	list, err := f.source.List(ctx, f.resource)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	f.take(list, err, started)
	f.logError(ctx, err)
	if isNewer(reached, list.ResourceVersion) && f.resource.Refresh != kind.WatchOnly {
		f.onWentBack()
	}
	return err
}

// follow applies the events of one watch after another. It returns when the kind has to be listed again, and says why.
func (f *feed) follow(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	checked := make(chan struct{})
	go func() {
		defer close(checked)
		stop(f.checkUntilWrong(ctx))
	}()
	for ctx.Err() == nil {
		if err := f.watch(ctx); err != nil {
			stop(err)
		}
	}
	<-checked
	return context.Cause(ctx)
}

// watch applies the events of one watch. It returns nil if the next watch can go on from there.
func (f *feed) watch(ctx context.Context) error {
	started := time.Now()
	from, _ := f.progress()
	events, err := f.source.Watch(ctx, f.resource, from)
	if err != nil {
		return err
	}
	defer events.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-f.wentBack:
			f.distrust()
			return errWentBack
		case event, open := <-events.ResultChan():
			if !open {
				return whyEnded(time.Since(started))
			}
			if err := f.apply(event); err != nil {
				return err
			}
		}
	}
}

// whyEnded tells a watch that ran its time from a failed one, which client-go reports as a watch with no events.
func whyEnded(after time.Duration) error {
	if after < time.Second {
		return errWatchEnded
	}
	return nil
}

// logError leaves out what is no fault: an API that is not served, and a watch that is too old to go on.
func (f *feed) logError(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil || apierrors.IsNotFound(err) || apierrors.IsResourceExpired(err) {
		return
	}
	if time.Since(f.loggedAt) >= errorLogInterval {
		f.loggedAt = time.Now()
		logf.FromContext(ctx).Error(err, "Cannot read from the API server")
	}
}

// isNewer reports whether resourceVersion a is known to come after b.
func isNewer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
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

// signal wakes the reader of a channel with a buffer of one, and never waits.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
