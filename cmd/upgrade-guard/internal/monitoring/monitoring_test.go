package monitoring

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

const token = "sha256~hush"

// clientOf returns a client that holds a token, and that is patient enough for a slow machine.
func clientOf(t *testing.T, address string, tls rest.TLSClientConfig) *Client {
	t.Helper()
	parsed, err := ParseURL(address)
	require.NoError(t, err)
	return New(t.Context(), Options{URL: parsed, Config: &rest.Config{BearerToken: token, TLSClientConfig: tls}, Patience: time.Minute})
}

func trusting(server *httptest.Server) rest.TLSClientConfig {
	return rest.TLSClientConfig{CAData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
}

// recorder answers every query with 1.
type recorder struct{ requests, withToken, partial atomic.Int32 }

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.requests.Add(1)
	if strings.Contains(request.Header.Get("Authorization"), token) {
		r.withToken.Add(1)
	}
	if request.FormValue("partial_response") != "false" {
		r.partial.Add(1)
	}
	_, _ = io.WriteString(w, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[0,"1"]}]}}`)
}

func serve(t *testing.T, start func(http.Handler) *httptest.Server, handler http.Handler) *httptest.Server {
	t.Helper()
	server := start(handler)
	t.Cleanup(server.Close)
	return server
}

func TestOnlyCertainAnswersAreReturned(t *testing.T) {
	prometheus, err := localcluster.StartPrometheus(t.Context(), t.TempDir(),
		localcluster.PrometheusRule{Record: "nodes", Expr: "vector(1)", Labels: map[string]string{"arch": "amd64"}},
		localcluster.PrometheusRule{Record: "nodes", Expr: "vector(1)", Labels: map[string]string{"arch": "arm64"}},
	)
	require.NoError(t, err)
	t.Cleanup(prometheus.Stop)

	const exposed, notExposed, unknown = "exposed", "not exposed", "unknown"
	for name, c := range map[string]struct{ query, want string }{
		"1":                             {`group(nodes{_id="",arch="arm64"}) or 0 * group(nodes)`, exposed},
		"1 despite a missing metric":    {`group(renamed) or group(nodes)`, exposed},
		"0":                             {`group(nodes{_id="",arch="s390x"}) or 0 * group(nodes)`, notExposed},
		"0 with a comment":              {"# not_a_metric\n0 * group(max_over_time(nodes[1h]))", notExposed},
		"0 from a missing metric":       {`group(renamed) or 0 * group(nodes)`, unknown},
		"0 from a missing range":        {`group(max_over_time(renamed[1h])) or 0 * group(nodes)`, unknown},
		"0 from a selector of no name":  {`group({__name__=~"renamed.*"}) or 0 * group(nodes)`, unknown},
		"no sample":                     {`renamed`, unknown},
		"two samples":                   {`nodes`, unknown},
		"another value":                 {`count(nodes)`, unknown},
		"not a number":                  {`vector(0) / 0`, unknown},
		"a scalar":                      {`1`, unknown},
		"a range":                       {`nodes{arch="arm64"}[1m]`, unknown},
		"a syntax error":                {`group(`, unknown},
		"MetricsQL":                     {`with (f = group(nodes)) f`, unknown},
		"an error during the execution": {`nodes * on () nodes`, unknown},
		"too long":                      {`group(nodes)` + strings.Repeat(" ", maxQueryBytes), unknown},
	} {
		t.Run(name, func(t *testing.T) {
			answers, err := clientOf(t, prometheus.URL, rest.TLSClientConfig{}).Evaluate(t.Context(), []string{c.query})
			require.NoError(t, err)
			want := map[string]map[string]bool{exposed: {c.query: true}, notExposed: {c.query: false}, unknown: {}}
			assert.Equal(t, want[c.want], answers)
		})
	}
}

func TestEachQueryIsAskedOnceUpToTheLimit(t *testing.T) {
	var seen recorder
	client := clientOf(t, serve(t, httptest.NewServer, &seen).URL, rest.TLSClientConfig{})
	var queries []string
	for i := range maxQueries + 1 {
		queries = append(queries, fmt.Sprint("metric_", i), "metric_0")
	}
	for range 2 {
		answers, err := client.Evaluate(t.Context(), queries)
		require.NoError(t, err)
		assert.Len(t, answers, maxQueries)
	}
	assert.EqualValues(t, maxQueries, seen.requests.Load())
	assert.Zero(t, seen.partial.Load())
}

func TestTheTokenGoesOnlyToAVerifiedServer(t *testing.T) {
	t.Run("https", func(t *testing.T) {
		var seen recorder
		server := serve(t, httptest.NewTLSServer, &seen)
		require.NoError(t, clientOf(t, server.URL, trusting(server)).StartProbe(t.Context())())
		assert.EqualValues(t, 1, seen.withToken.Load())
	})
	t.Run("plain HTTP", func(t *testing.T) {
		var seen recorder
		require.NoError(t, clientOf(t, serve(t, httptest.NewServer, &seen).URL, rest.TLSClientConfig{}).StartProbe(t.Context())())
		assert.Zero(t, seen.withToken.Load())
	})
	t.Run("a kubeconfig that skips verification", func(t *testing.T) {
		var seen recorder
		client := clientOf(t, serve(t, httptest.NewTLSServer, &seen).URL, rest.TLSClientConfig{Insecure: true})
		require.ErrorContains(t, client.StartProbe(t.Context())(), "certificate")
		assert.Zero(t, seen.requests.Load())
	})
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			var seen recorder
			other := serve(t, httptest.NewTLSServer, &seen)
			server := serve(t, httptest.NewTLSServer, http.RedirectHandler(other.URL, status))
			require.ErrorContains(t, clientOf(t, server.URL, trusting(server)).StartProbe(t.Context())(), "redirect")
			assert.Zero(t, seen.requests.Load())
		})
	}
}

func TestAnErrorNamesTheURLAndTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		body, want string
	}{
		"a web page":   {http.StatusOK, "<html>hush", "not from the Prometheus API"},
		"unauthorized": {http.StatusUnauthorized, "hush", "only to an https URL"},
		"forbidden":    {http.StatusForbidden, "hush", "cluster-monitoring-view"},
		"unavailable":  {http.StatusServiceUnavailable, "hush", "503"},
		"a failure":    {http.StatusUnprocessableEntity, `{"status":"error","errorType":"execution","error":"{user=hush}"}`, "execution"},
		"too large":    {http.StatusOK, strings.Repeat(" ", maxResponseBytes+1), "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, httptest.NewServer, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}))
			host := server.Listener.Addr().String()
			_, err := clientOf(t, "http://hush:hush@"+host, rest.TLSClientConfig{}).StartAlerts(t.Context())()
			require.ErrorContains(t, err, c.want)
			assert.ErrorContains(t, err, host)
			assert.NotContains(t, err.Error(), "hush")
		})
	}
}

func TestAServerThatHangsIsWaitedForOnce(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	server := serve(t, httptest.NewServer, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	client := clientOf(t, server.URL, rest.TLSClientConfig{})
	client.patience = 10 * time.Millisecond

	_, err := client.StartAlerts(t.Context())()
	require.ErrorContains(t, err, "no answer within 10ms")
	waited := client.waited
	_, again := client.Evaluate(t.Context(), []string{"up"})
	assert.Equal(t, err, again)
	assert.Equal(t, waited, client.waited)
}
