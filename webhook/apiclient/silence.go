package apiclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/transport"
)

// defaultSilenceLimit lets a command wait for two silent requests in a row, and still end within a minute.
const defaultSilenceLimit = 25 * time.Second

type silenceKey struct{}

type silenceOptions struct {
	limit  time.Duration
	onData func()
}

// WithSilenceLimit returns a context in which a Reader's request fails if the API server sends nothing for that long.
// The Reader calls onData, from any goroutine, whenever a part of a response arrives.
func WithSilenceLimit(ctx context.Context, limit time.Duration, onData func()) context.Context {
	return context.WithValue(ctx, silenceKey{}, silenceOptions{limit: limit, onData: onData})
}

// silenceError is a net.Error, so that callers treat it like any other timeout.
type silenceError struct {
	server string
	limit  time.Duration
}

func (e silenceError) Error() string {
	return fmt.Sprintf("%s did not answer within %s", e.server, e.limit)
}

func (silenceError) Timeout() bool   { return true }
func (silenceError) Temporary() bool { return true }

// limitSilence ends a request when the server stops sending. A limit on the whole request would also end a large
// response on a slow link. If the user has set a request timeout, it replaces the default limit.
func limitSilence(requestTimeout time.Duration) transport.WrapperFunc {
	defaults := silenceOptions{limit: cmp.Or(requestTimeout, defaultSilenceLimit), onData: func() {}}
	return func(next http.RoundTripper) http.RoundTripper {
		return &silenceTransport{defaults: defaults, next: next}
	}
}

type silenceTransport struct {
	defaults silenceOptions
	next     http.RoundTripper
}

func (t *silenceTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Has("watch") { // A watch is silent while nothing changes.
		return t.next.RoundTrip(request)
	}
	options, found := request.Context().Value(silenceKey{}).(silenceOptions)
	if !found {
		options = t.defaults
	}
	// When a context is cancelled, HTTP/1 returns its cause, but HTTP/2 does not.
	ctx, cancel := context.WithCancelCause(request.Context())
	silence := silenceError{server: request.URL.Scheme + "://" + request.URL.Host, limit: options.limit}
	timer := time.AfterFunc(options.limit, func() { cancel(silence) })
	body := &timedBody{
		onData: func() {
			timer.Reset(options.limit)
			options.onData()
		},
		explain: func(err error) error { return cmp.Or(context.Cause(ctx), err) },
		release: func() {
			timer.Stop()
			cancel(nil)
		},
	}

	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer body.release()
		return nil, body.explain(err)
	}
	body.onData()
	body.ReadCloser = response.Body
	response.Body = body
	return response, nil
}

// WrappedRoundTripper lets client-go reach the underlying transport.
func (t *silenceTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

// timedBody is a response body that restarts the timer of its request whenever data arrives.
type timedBody struct {
	io.ReadCloser
	onData  func()
	explain func(error) error
	release func()
}

func (b *timedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.onData()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b *timedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
