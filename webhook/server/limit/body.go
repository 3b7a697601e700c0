// Package limit bounds what callers can make the webhook's port hold: connections, bodies, and what is decoded from them.
//
// Any pod can reach that port. A plain limit would let it keep the API server out by using all that there is,
// so the API server's reviews have a share of memory of their own, the express lane. A caller that sends its body
// slowly is cut off once another waits for the memory.
package limit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// maxBodyBytes has room for two objects of the largest size that etcd stores, 1.5 MiB.
	maxBodyBytes = 4 << 20
	// maxValues is over five times what a ClusterVersion with 100 history entries and 160 offers needs.
	maxValues = 100_000
	// headBytes of a body are read before it is given a lane. Most reviews end within them.
	headBytes = 32 << 10
	// maxExpressBytes is the largest body that the express lane takes. That ClusterVersion's review has 800 KB.
	maxExpressBytes = 2 << 20

	// laneBodyBytes is how much of bodies each lane holds.
	laneBodyBytes = 16 << 20
	// laneDecodedBytes is how much each lane holds of what the bodies decode to.
	laneDecodedBytes = 32 << 20
	// costPerByte is how often decoding may copy a byte.
	costPerByte = 4
	// costPerValue is the memory that a JSON value may take. Even {} can become a struct in a slice that grows.
	costPerValue = 400

	// maxWait ends a little before the API server's own timeout.
	maxWait = 4 * time.Second
	// grace is how long a body may take to arrive while others wait for its place.
	grace = 200 * time.Millisecond
)

// ErrBusy says that a body was turned away because of other callers, and not for any fault of its own.
var ErrBusy = errors.New("upgrade-guard is too busy to read the request")

var errTooLarge = fmt.Errorf("the body is too large: the limit is %d MiB", maxBodyBytes>>20)

// The lanes share out the memory of the whole process.
var (
	// express is for reviews that seem to come from the API server.
	express = newLane()
	// common is for all others.
	common = newLane()
)

type lane struct {
	bodies  *semaphore.Weighted
	decoded *semaphore.Weighted
	// waiting counts the callers that wait for room in bodies.
	waiting atomic.Int32
}

func newLane() *lane {
	return &lane{bodies: semaphore.NewWeighted(laneBodyBytes), decoded: semaphore.NewWeighted(laneDecodedBytes)}
}

// WithBody reads a request's body, and calls use once there is room to decode it.
// IsGenuine tells from the start of a body whether it is from the API server.
func WithBody(w http.ResponseWriter, r *http.Request, isGenuine func(head []byte) bool, use func(body []byte)) error {
	size := r.ContentLength
	if size > maxBodyBytes {
		return errTooLarge
	}
	if size < 0 { // The length is not stated, so assume the largest.
		size = maxBodyBytes
	}
	ctx, cancel := context.WithTimeout(r.Context(), maxWait)
	defer cancel()

	body := bytes.NewBuffer(make([]byte, 0, min(size, headBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(r.Body, headBytes+1)); err != nil {
		return fmt.Errorf("reading the body: %w", err)
	}
	whole := body.Len() <= headBytes
	l := common
	if (whole || size <= maxExpressBytes) && isGenuine(body.Bytes()) {
		l = express
	}
	if !whole {
		l.waiting.Add(1)
		err := l.bodies.Acquire(ctx, size)
		l.waiting.Add(-1)
		if err != nil {
			return ErrBusy
		}
		defer l.bodies.Release(size)
		if err := l.readRest(w, r, body, size); err != nil {
			return err
		}
	}

	values := countValues(body.Bytes())
	if values > maxValues {
		return fmt.Errorf("the body is too large: the limit is %d JSON values", maxValues)
	}
	cost := int64(min(costPerByte*body.Len()+costPerValue*values, laneDecodedBytes))
	if err := l.decoded.Acquire(ctx, cost); err != nil {
		return ErrBusy
	}
	defer l.decoded.Release(cost)
	use(body.Bytes())
	return nil
}

// readRest gives up on a slow body, but only if another is waiting for its place.
func (l *lane) readRest(w http.ResponseWriter, r *http.Request, body *bytes.Buffer, size int64) error {
	done := make(chan struct{})
	wasCut := make(chan bool)
	go func() { wasCut <- l.cutIfInTheWay(w, done) }()
	body.Grow(int(size) - body.Len() + bytes.MinRead)
	_, err := body.ReadFrom(io.LimitReader(r.Body, size+1-int64(body.Len())))
	close(done)
	switch {
	case <-wasCut:
		return ErrBusy
	case err != nil:
		return fmt.Errorf("reading the body: %w", err)
	case body.Len() > maxBodyBytes:
		return errTooLarge
	default:
		return nil
	}
}

// cutIfInTheWay ends the read once it has taken longer than grace and another caller waits. It reports whether it did.
func (l *lane) cutIfInTheWay(w http.ResponseWriter, done <-chan struct{}) bool {
	for {
		select {
		case <-done:
			return false
		case <-time.After(grace):
			if l.waiting.Load() > 0 {
				return http.NewResponseController(w).SetReadDeadline(time.Now()) == nil
			}
		}
	}
}

// countValues counts the members and items of a JSON text, by the comma or bracket before each.
func countValues(text []byte) int {
	values := 0
	inString := false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++ // Skip the escaped character, which may be a quote.
		case '"':
			inString = !inString
		case ',', '{', '[':
			if !inString {
				values++
			}
		}
	}
	return values
}
