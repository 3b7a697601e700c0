// Package monitoring asks a cluster's Prometheus API which known risks apply to the cluster, and which alerts are firing.
package monitoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// DefaultPatience is how long one command waits, in total, for the monitoring of one cluster.
const DefaultPatience = 4 * time.Second

// Options say how to reach the monitoring of one cluster. Either URL or API must be set.
type Options struct {
	// URL, if set, is used instead of the cluster's Route.
	URL *url.URL
	// Config holds the user's credentials. It is nil if the user has none.
	Config *rest.Config
	// API reads the Route and the ingress CA. It is nil if the cluster was read from files.
	API *apiclient.Reader
	// Patience replaces DefaultPatience if it is not zero.
	Patience time.Duration
}

// Client queries the monitoring of one cluster. After one failure, every later call fails at once with the same error.
// A Client is not safe for concurrent use.
type Client struct {
	url     *url.URL
	connect func() (promv1.API, error)
	// patience is the limit on waiting, and waited is how much of it has been used.
	patience, waited time.Duration
	failure          error
	// samples holds the result of each query that has been asked.
	samples map[string]sample
}

// New returns a client that makes no request until it is used. The lookup of the Route ends when ctx ends.
func New(ctx context.Context, options Options) *Client {
	return &Client{
		url:      options.URL,
		connect:  sync.OnceValues(func() (promv1.API, error) { return connect(ctx, options) }),
		patience: cmp.Or(options.Patience, DefaultPatience),
		samples:  map[string]sample{},
	}
}

// ParseURL parses the address of a Prometheus API.
func ParseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("the value must be an http or https URL, such as " + forwardedURL)
	}
	return parsed, nil
}

// Prepare starts to look up the Route in the background. It sends nothing to the Route.
func (c *Client) Prepare() {
	go func() { _, _ = c.connect() }() // The first query reports any error.
}

// StartProbe starts a trivial query. The function that it returns waits for the answer.
func (c *Client) StartProbe(ctx context.Context) func() error {
	wait := start(ctx, c, func(ctx context.Context, api promv1.API) (model.Vector, error) { return query(ctx, api, "vector(1)") })
	return func() error {
		_, err := wait()
		return err
	}
}

// start runs ask in the background, and returns a function that waits for its result. Only the time that is spent in
// that function uses up the client's patience. The function returns on time even if a login plugin ignores the context.
func start[T any](ctx context.Context, c *Client, ask func(context.Context, promv1.API) (T, error)) func() (T, error) {
	var none T
	if c.failure != nil {
		return func() (T, error) { return none, c.failure }
	}
	ctx, cancel := context.WithCancel(ctx)
	var result T
	done := make(chan error, 1)
	go func() {
		api, err := c.connect()
		if err == nil {
			result, err = ask(ctx, api)
		}
		done <- err
	}()
	return func() (T, error) {
		defer cancel()
		if err := c.await(done); err != nil {
			c.failure = c.explain(err)
			return none, c.failure
		}
		return result, nil
	}
}

func (c *Client) await(done <-chan error) error {
	began := time.Now()
	defer func() { c.waited += time.Since(began) }()
	select {
	case err := <-done:
		return err
	case <-time.After(c.patience - c.waited):
		return fmt.Errorf("there was no answer within %s", c.patience)
	}
}

// explain says what failed. For the cluster's own monitoring, it also says how to do without the Route.
func (c *Client) explain(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // The URL of a request can contain the whole query.
	}
	if response, ok := errors.AsType[*promv1.Error](err); ok {
		err = describeResponse(response)
	}
	switch {
	case c.url != nil:
		return fmt.Errorf("cannot query Prometheus at %s: %s", text.Line(c.url.String()), text.Short(text.Line(err.Error())))
	case errors.Is(err, ErrNoRouteAPI):
		return fmt.Errorf("%w. Pass the URL of the cluster's Prometheus with --prometheus", err)
	default:
		return fmt.Errorf("cannot query the cluster's monitoring: %s. To connect without the Route, run '%s', and pass --prometheus %s to check or plan",
			text.Short(text.Line(err.Error())), PortForward, forwardedURL)
	}
}

// describeResponse leaves out the server's own message, which can quote the labels of a series.
func describeResponse(response *promv1.Error) error {
	switch response.Type {
	case promv1.ErrClient, promv1.ErrServer:
		return errors.New(response.Msg)
	case promv1.ErrBadResponse:
		return errors.New("the response is not from the Prometheus API")
	default:
		return fmt.Errorf("the query failed with the error type %q", response.Type)
	}
}

// query sends an instant query. A result of any other type than a vector has no samples.
func query(ctx context.Context, api promv1.API, promQL string) (model.Vector, error) {
	value, _, err := api.Query(ctx, promQL, time.Time{})
	vector, _ := value.(model.Vector)
	if slices.Contains(vector, nil) {
		return nil, &promv1.Error{Type: promv1.ErrBadResponse}
	}
	return vector, err
}
