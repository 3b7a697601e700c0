package server

import (
	"context"
	"errors"
	"sync"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

// outage is a run of failed reads.
type outage struct {
	mu    sync.Mutex
	since time.Time
	err   error
}

func (o *outage) failed(ctx context.Context, err error) {
	if errors.Is(ctx.Err(), context.Canceled) { // The guard is stopping.
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		o.since = time.Now()
		logf.FromContext(ctx).Error(err, "Cannot read from the API server")
	}
	o.err = err
}

// end reports whether there was an outage to end.
func (o *outage) end() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	ended := o.err != nil
	o.err = nil
	return ended
}

func (o *outage) state() (time.Time, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.since, o.err
}
