package server

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
)

const (
	probeInterval = 10 * time.Second
	staleAfter    = time.Minute
	listTimeout   = time.Minute
)

// retry is far quicker than client-go's default, under which a view could lag a recovered API server by a minute.
var retry = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 3 * time.Second}

// watcher keeps a store of one resource current, and knows when it is not.
//
// It uses a bare reflector rather than the manager's cache, which would hold whole
// objects and would not start while an API is missing or a right is revoked.
type watcher[O client.Object, T any] struct {
	store[O, T]

	client   client.WithWatch
	resource string
	empty    client.ObjectList
	// only selects one object by name, for RBAC that grants no more.
	only fields.Selector

	// absent is set while the cluster has no such API, which counts as having no such objects.
	absent           atomic.Bool
	listing, probing outage
}

// newWatcher watches the object of that name, or all if name is empty.
func newWatcher[O client.Object, T any](c client.WithWatch, resource, name string, empty client.ObjectList, trim func(O) T) *watcher[O, T] {
	w := &watcher[O, T]{store: store[O, T]{trim: trim}, client: c, resource: resource, empty: empty, only: fields.Everything()}
	if name != "" {
		w.only = fields.OneTermEqualSelector(metav1.ObjectNameField, name)
	}
	return w
}

func (w *watcher[O, T]) run(ctx context.Context) {
	ctx = logf.IntoContext(ctx, logf.FromContext(ctx).WithValues("resource", w.resource))
	go wait.UntilWithContext(ctx, w.probe, probeInterval)

	var expected O
	reflector := cache.NewReflectorWithOptions(&cache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return w.listPage(ctx, options.Continue)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return w.client.Watch(ctx, w.newList(), &client.ListOptions{FieldSelector: w.only, Raw: &options})
		},
	}, expected, w, cache.ReflectorOptions{Name: w.resource, Backoff: &retry})
	// The reflector would log every retry. An outage is logged once.
	reflector.RunWithContext(logf.IntoContext(ctx, logr.Discard()))
}

// listPage asks for no resourceVersion, since with one the API server ignores the limit and sends every node at once.
func (w *watcher[O, T]) listPage(ctx context.Context, token string) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list := w.newList()
	err := w.client.List(ctx, list, &client.ListOptions{FieldSelector: w.only, Limit: apiclient.PageSize, Continue: token})
	if err = w.noteAbsence(ctx, err); err != nil {
		w.listing.failed(ctx, err)
		return nil, err
	}
	return list, meta.EachListItem(list, func(item runtime.Object) error {
		dropBulk(item.(O))
		return nil
	})
}

// Replace is how the reflector hands over a whole list, paged or streamed.
func (w *watcher[O, T]) Replace(items []any, resourceVersion string) error {
	defer w.listing.end()
	if len(items) > apiclient.PageSize {
		// Once the reflector lets go of the list, the runtime would take minutes to return its memory.
		time.AfterFunc(time.Second, debug.FreeOSMemory)
	}
	return w.store.Replace(items, resourceVersion)
}

// probe notices what a watch does not: it outlives revoked rights, and client-go retries some of its failures in silence.
func (w *watcher[O, T]) probe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, probeInterval)
	defer cancel()
	err := w.noteAbsence(ctx, w.client.List(ctx, w.newList(), &client.ListOptions{FieldSelector: w.only, Limit: 1}))
	if err != nil {
		w.probing.failed(ctx, err)
	} else if w.probing.end() {
		logf.FromContext(ctx).Info("Reading from the API server again")
	}
}

// noteAbsence takes the error of a list, and returns it unless it means that there is no such API.
func (w *watcher[O, T]) noteAbsence(ctx context.Context, err error) error {
	absent := apierrors.IsNotFound(err)
	if err != nil && !absent {
		return err
	}
	if !w.absent.Swap(absent) && absent {
		logf.FromContext(ctx).Info("The cluster has no such API")
	}
	return nil
}

func (w *watcher[O, T]) newList() client.ObjectList {
	return w.empty.DeepCopyObject().(client.ObjectList)
}

// pending reports whether the first list has neither succeeded nor failed.
func (w *watcher[O, T]) pending() bool {
	_, err := w.listing.state()
	return w.version() == 0 && err == nil
}

// fault says why the store cannot be trusted at now, or is nil.
func (w *watcher[O, T]) fault(now time.Time) error {
	synced := w.version() > 0
	for _, o := range []*outage{&w.probing, &w.listing} {
		if since, err := o.state(); err != nil && (!synced || now.Sub(since) >= staleAfter) {
			return fmt.Errorf("cannot read %s: %w", w.resource, err)
		}
	}
	if !synced {
		return fmt.Errorf("has not read %s yet", w.resource)
	}
	return nil
}
