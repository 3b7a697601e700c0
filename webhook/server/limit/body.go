// Package limit bounds the resources that callers of the webhook can use: connections, request bodies, and the memory
// for decoding those bodies.
//
// Any pod can reach the webhook's port. With a single limit, one pod could use up all the memory and lock out the API
// server. Reviews from the API server therefore have their own memory quota. A caller that sends its body slowly is
// disconnected as soon as another caller is waiting for memory.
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
	// maxValues limits the number of JSON values in a body. It is more than five times the number in the review of a
	// ClusterVersion with 100 history entries and 160 available updates.
	maxValues = 100_000
	// headBytes is how much of a body is read before a quota is chosen for it. Most reviews are smaller than this.
	headBytes = 32 << 10
	// maxPriorityBytes is the size of the largest body that can use the priority quota. The review of the large
	// ClusterVersion described above is 800 KB.
	maxPriorityBytes = 2 << 20

	// quotaBodyBytes is how much memory each quota has for request bodies.
	quotaBodyBytes = 16 << 20
	// quotaDecodedBytes is how much memory each quota has for decoded objects.
	quotaDecodedBytes = 32 << 20
	// costPerByte is the number of copies that decoding may make of each byte.
	costPerByte = 4
	// costPerValue is the memory that one decoded JSON value may need. Even {} can become a struct in a growing slice.
	costPerValue = 400

	// maxWait is how long a request waits for memory. It is slightly shorter than the API server's webhook timeout.
	maxWait = 4 * time.Second
	// gracePeriod is how long a body may take to arrive while other callers are waiting for memory.
	gracePeriod = 200 * time.Millisecond
)

// ErrBusy means that a request was rejected because of the load from other callers. The request itself may be valid.
var ErrBusy = errors.New("upgrade-guard is too busy to read the request")

var errTooLarge = fmt.Errorf("the body is too large: the limit is %d MiB", maxBodyBytes>>20)

// The quotas are shared by the whole process.
var (
	// priorityQuota is for reviews that appear to come from the API server.
	priorityQuota = newQuota()
	// defaultQuota is for all other requests.
	defaultQuota = newQuota()
)

// quota is an amount of memory that a class of requests shares.
type quota struct {
	bodies  *semaphore.Weighted
	decoded *semaphore.Weighted
	// waiting is the number of callers that are waiting to acquire bodies.
	waiting atomic.Int32
}

func newQuota() *quota {
	return &quota{bodies: semaphore.NewWeighted(quotaBodyBytes), decoded: semaphore.NewWeighted(quotaDecodedBytes)}
}

// WithBody reads the body of a request, waits until there is enough memory to decode it, and then calls use.
// fromAPIServer receives the start of the body, and reports whether the request appears to come from the API server.
func WithBody(w http.ResponseWriter, r *http.Request, fromAPIServer func(head []byte) bool, use func(body []byte)) error {
	size := r.ContentLength
	if size > maxBodyBytes {
		return errTooLarge
	}
	if size < 0 { // The length is unknown, so assume the maximum.
		size = maxBodyBytes
	}
	ctx, cancel := context.WithTimeout(r.Context(), maxWait)
	defer cancel()

	body := bytes.NewBuffer(make([]byte, 0, min(size, headBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(r.Body, headBytes+1)); err != nil {
		return fmt.Errorf("reading the body: %w", err)
	}
	whole := body.Len() <= headBytes
	q := defaultQuota
	if (whole || size <= maxPriorityBytes) && fromAPIServer(body.Bytes()) {
		q = priorityQuota
	}
	if !whole {
		q.waiting.Add(1)
		err := q.bodies.Acquire(ctx, size)
		q.waiting.Add(-1)
		if err != nil {
			return ErrBusy
		}
		defer q.bodies.Release(size)
		if err := q.readRest(w, r, body, size); err != nil {
			return err
		}
	}

	values := countValues(body.Bytes())
	if values > maxValues {
		return fmt.Errorf("the body is too large: the limit is %d JSON values", maxValues)
	}
	cost := int64(min(costPerByte*body.Len()+costPerValue*values, quotaDecodedBytes))
	if err := q.decoded.Acquire(ctx, cost); err != nil {
		return ErrBusy
	}
	defer q.decoded.Release(cost)
	use(body.Bytes())
	return nil
}

// readRest reads the remainder of the body. It aborts a slow read only if another caller is waiting for memory.
func (q *quota) readRest(w http.ResponseWriter, r *http.Request, body *bytes.Buffer, size int64) error {
	done := make(chan struct{})
	aborted := make(chan bool)
	go func() { aborted <- q.abortIfBlockingOthers(w, done) }()
	body.Grow(int(size) - body.Len() + bytes.MinRead)
	_, err := body.ReadFrom(io.LimitReader(r.Body, size+1-int64(body.Len())))
	close(done)
	switch {
	case <-aborted:
		return ErrBusy
	case err != nil:
		return fmt.Errorf("reading the body: %w", err)
	case body.Len() > maxBodyBytes:
		return errTooLarge
	default:
		return nil
	}
}

// abortIfBlockingOthers aborts the read once it has taken longer than gracePeriod and another caller is waiting. It
// reports whether it aborted the read.
func (q *quota) abortIfBlockingOthers(w http.ResponseWriter, done <-chan struct{}) bool {
	for {
		select {
		case <-done:
			return false
		case <-time.After(gracePeriod):
			if q.waiting.Load() > 0 {
				return http.NewResponseController(w).SetReadDeadline(time.Now()) == nil
			}
		}
	}
}

// countValues estimates the number of object members and array items in a JSON text, by counting the comma or opening
// bracket before each.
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
