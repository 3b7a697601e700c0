package apiclient

import (
	"net/http"
	"sync/atomic"
	"time"
)

// serverClock tells the time by the API server's clock, from the Date header of its latest successful response. Error
// responses are ignored, because they can come from a load balancer.
type serverClock struct {
	latest atomic.Pointer[clockReading]
}

type clockReading struct {
	date       time.Time
	receivedAt time.Time
}

func (c *serverClock) now() time.Time {
	reading := c.latest.Load()
	if reading == nil {
		return time.Now()
	}
	return reading.date.Add(time.Since(reading.receivedAt))
}

// wrap returns a transport that sets the clock.
func (c *serverClock) wrap(next http.RoundTripper) http.RoundTripper {
	return &clockTransport{clock: c, next: next}
}

type clockTransport struct {
	clock *serverClock
	next  http.RoundTripper
}

func (t *clockTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil && response.StatusCode == http.StatusOK {
		t.clock.latest.Store(&clockReading{date: date, receivedAt: time.Now()})
	}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the underlying transport, for example to cancel a request.
func (t *clockTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

// Now returns the time by the API server's clock, to within about a second. The cluster wrote the timestamps in its
// objects, so ages must be judged by this clock. Before the first response, Now returns the local time.
func (r *Reader) Now() time.Time { return r.clock.now() }
