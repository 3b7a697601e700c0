package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// through returns the flag for a kubeconfig whose calls go to the API server as the admin's, unless intercept answers them.
func (e *env) through(intercept func(http.ResponseWriter, *http.Request) (answered bool)) string {
	e.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", e.Admin.Kubeconfig)
	e.ok(err)
	server, err := url.Parse(config.Host)
	e.ok(err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.FlushInterval, proxy.ErrorHandler = -1, func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	transport, err := rest.TransportFor(config)
	e.ok(err)
	proxy.Transport = retryingTransport{transport}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	e.t.Cleanup(func() { _ = front.Config.Close() }) // The server's own Close would wait for the watches.
	return "--kubeconfig=" + e.file(fmt.Appendf(nil,
		"{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", front.URL))
}

// retryingTransport repeats a read that the API server answers with 429 Too Many Requests, as it does while it fills a
// watch cache. Otherwise the client would repeat the read, and a test that counts requests would count it twice.
type retryingTransport struct{ next http.RoundTripper }

func (t retryingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	for {
		response, err := t.next.RoundTrip(request)
		if err != nil || request.Method != http.MethodGet || response.StatusCode != http.StatusTooManyRequests {
			return response, err
		}
		_ = response.Body.Close()
		time.Sleep(50 * time.Millisecond)
	}
}
