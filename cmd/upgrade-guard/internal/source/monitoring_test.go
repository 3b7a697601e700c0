package source

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

func TestEvaluateFailsOnlyForANamedURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(server.Close)
	l, err := connectTo(func() (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil })
	require.NoError(t, err)
	start := func(t *testing.T, named *url.URL) (*Cluster, error) {
		t.Helper()
		c, options := &Cluster{}, Options{Prometheus: named, MonitoringPatience: time.Minute}
		_, err := c.startMonitoring(t.Context(), l.monitoring(t.Context(), options), options)()
		return c, err
	}

	t.Run("the cluster's own monitoring", func(t *testing.T) {
		c, err := start(t, nil)
		require.NoError(t, err)
		for range 2 {
			exposed, err := c.Evaluate(t.Context(), []string{"up"})
			require.NoError(t, err)
			assert.Empty(t, exposed)
		}
		require.Len(t, c.Notes, 1)
		assert.Regexp(t, "^known risks were not evaluated: .*cannot get the Route.*oc port-forward.*--prometheus", c.Notes[0])
	})
	t.Run("a named URL", func(t *testing.T) {
		c, err := start(t, &url.URL{Scheme: "http", Host: server.Listener.Addr().String()})
		require.ErrorContains(t, err, server.URL)
		_, err = c.Evaluate(t.Context(), []string{"up"})
		require.ErrorContains(t, err, server.URL)
		assert.Empty(t, c.Notes)
	})
}
