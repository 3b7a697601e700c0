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
	// checkInterval is how often the store of a watched kind is verified to be current.
	checkInterval = 45 * time.Second
	// pollInterval is the longest time between two lists of a polled kind.
	pollInterval = 4 * time.Minute
	// staleMargin is added to checkInterval or pollInterval to give the age at which data becomes stale. It leaves time for
	// a slow list and for retries.
	staleMargin = 35 * time.Second
	// forbiddenPause is how long to wait after a Forbidden error. It is long because every attempt adds an entry to the
	// audit log, and permissions rarely change.
	forbiddenPause = 35 * time.Second
	// noAPIPause is how long to wait before checking again for an API that the cluster does not serve.
	noAPIPause = 10 * time.Second
	// errorLogInterval is the minimum time between two logged errors for the same kind.
	errorLogInterval = 10 * time.Minute
)

var (
	errWatchEnded   = errors.New("the watch closed immediately after it started")
	errEtcdRestored = errors.New("etcd was restored to an earlier state")
)

// Source lists and watches objects on the API server. It is implemented by apiclient.Reader.
type Source interface {
	List(ctx context.Context, resource *kind.Resource) (apiclient.List, error)
	Versions(ctx context.Context, resource *kind.Resource) (apiclient.List, error)
	CachedVersion(ctx context.Context, resource *kind.Resource) (string, error)
	Watch(ctx context.Context, resource *kind.Resource, resourceVersion string) (watch.Interface, error)
}

// reflector keeps the store of one kind current. Unlike the Reflector of client-go, it also verifies that its watch
// still delivers events.
type reflector struct {
	store
	source    Source
	intervals Intervals
	// onEtcdRestored is called when a list shows that etcd has been restored to an earlier state.
	onEtcdRestored func()
	// etcdRestored is signalled when the list of another kind shows that etcd has been restored.
	etcdRestored chan struct{}
	// stop is nil until the reflector is started.
	stop     context.CancelFunc
	loggedAt time.Time
}

func newReflector(resource *kind.Resource, source Source, intervals Intervals, onChange, onEtcdRestored func()) *reflector {
	var trustFor time.Duration
	switch resource.Refresh {
	case kind.Poll:
		trustFor = pollInterval + staleMargin
	case kind.WatchOnly:
		trustFor = checkInterval + staleMargin // The API server's bookmark interval determines this value.
	default:
		trustFor = intervals.trust
	}
	return &reflector{
		store:          store{resource: resource, trustFor: trustFor, onChange: onChange},
		source:         source,
		intervals:      intervals,
		onEtcdRestored: onEtcdRestored,
		etcdRestored:   make(chan struct{}, 1),
	}
}

func (r *reflector) start(ctx context.Context) {
	log := logf.FromContext(ctx).WithValues("resource", r.resource.Name())
	ctx, r.stop = context.WithCancel(logf.IntoContext(ctx, log))
	go r.run(ctx)
}

// run lists the kind and then watches it. It starts over after every failure, until ctx is done.
func (r *reflector) run(ctx context.Context) {
	// A failed list is retried quickly, so that the view recovers as soon as the API server does. Every failed watch causes
	// a full list, so the backoff for watches grows much longer.
	afterFailedList := backoff(2, 3*time.Second)
	afterFailedWatch := backoff(4, 25*time.Second)
	for ctx.Err() == nil {
		if err := r.list(ctx); err != nil {
			sleep(ctx, r.pauseAfter(err, afterFailedList))
		} else if r.resource.Refresh == kind.Poll {
			sleep(ctx, wait.Jitter(pollInterval/2, 1)) // The jitter keeps the replicas from listing at the same time.
		} else {
			err := r.watchAndVerify(ctx)
			r.markWatchFailed(err)
			r.logError(ctx, err)
			sleep(ctx, r.pauseAfter(err, afterFailedWatch))
		}
	}
}

func backoff(factor float64, longest time.Duration) wait.DelayFunc {
	steps := wait.Backoff{Duration: 250 * time.Millisecond, Factor: factor, Jitter: 0.2, Steps: math.MaxInt, Cap: longest}
	return steps.DelayWithReset(clock.RealClock{}, time.Minute)
}

func (r *reflector) pauseAfter(err error, otherwise wait.DelayFunc) time.Duration {
	switch {
	case apierrors.IsForbidden(err):
		return r.intervals.forbidden
	case apierrors.IsNotFound(err):
		return r.intervals.noAPI
	default:
		return otherwise()
	}
}

func (r *reflector) list(ctx context.Context) error {
	started := time.Now()
	reached, _ := r.progress()
	list, err := r.source.List(ctx, r.resource)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r.applyList(list, err, started)
	r.logError(ctx, err)
	if isNewer(reached, list.ResourceVersion) && r.resource.Refresh != kind.WatchOnly {
		r.onEtcdRestored()
	}
	return err
}

// watchAndVerify runs consecutive watches, and verifies the store in the background. It returns when the kind must be
// listed again, and the error gives the reason.
func (r *reflector) watchAndVerify(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	checked := make(chan struct{})
	go func() {
		defer close(checked)
		stop(r.verifyUntilFailure(ctx))
	}()
	for ctx.Err() == nil {
		if err := r.watch(ctx); err != nil {
			stop(err)
		}
	}
	<-checked
	return context.Cause(ctx)
}

// watch applies the events of a single watch. It returns nil if the next watch can resume where this one ended.
func (r *reflector) watch(ctx context.Context) error {
	started := time.Now()
	from, _ := r.progress()
	events, err := r.source.Watch(ctx, r.resource, from)
	if err != nil {
		return err
	}
	defer events.Stop()
	r.markWatching()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.etcdRestored:
			r.markStale()
			return errEtcdRestored
		case event, open := <-events.ResultChan():
			if !open {
				return errorIfClosedEarly(time.Since(started))
			}
			if err := r.apply(event); err != nil {
				return err
			}
		}
	}
}

// errorIfClosedEarly distinguishes a watch that timed out normally from one that failed. Client-go reports some failures
// as a watch that closes without any event.
func errorIfClosedEarly(after time.Duration) error {
	if after < time.Second {
		return errWatchEnded
	}
	return nil
}

// logError logs a failure at most once per errorLogInterval. It ignores expected errors: an API that is not served, and
// a resourceVersion that is too old to resume from.
func (r *reflector) logError(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil || apierrors.IsNotFound(err) || apierrors.IsResourceExpired(err) {
		return
	}
	if time.Since(r.loggedAt) >= errorLogInterval {
		r.loggedAt = time.Now()
		logf.FromContext(ctx).Error(err, "Cannot read from the API server")
	}
}

// isNewer reports whether resourceVersion a is known to come after b.
func isNewer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// sleep waits for d. It returns false if ctx is done first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// signal notifies the reader of c without blocking. The channel must have a buffer of one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
