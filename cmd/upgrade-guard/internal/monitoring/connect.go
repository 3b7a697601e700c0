package monitoring

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

const maxResponseBytes = 4 << 20

// connect finds the server and the credentials for it. It sends nothing to that server.
func connect(ctx context.Context, options Options) (promv1.API, error) {
	if options.URL != nil && options.URL.Scheme != "https" {
		return newAPI(*options.URL, promapi.DefaultRoundTripper) // Credentials are never sent over plain HTTP.
	}
	config := rest.CopyConfig(cmp.Or(options.Config, &rest.Config{}))

	ingressCA := make(chan string, 1)
	go func() {
		var bundle string
		if options.API != nil {
			bundle, _ = get(ctx, options.API, ingressCAKind) // The certificate may be from a CA that is trusted anyway.
		}
		ingressCA <- bundle
	}()

	address, transport := options.URL, &http.Transport{}
	if address == nil {
		var err error
		if address, err = routeURL(ctx, options.API); err != nil {
			return nil, err
		}
		if config.BearerToken == "" && config.BearerTokenFile == "" && config.ExecProvider == nil && config.AuthProvider == nil {
			return nil, errors.New("the Route accepts only a token, such as the one from oc login, and your kubeconfig has none")
		}
		transport.Proxy = config.Proxy
	}
	roots, err := trustedCAs(config, <-ingressCA)
	if err != nil {
		return nil, err
	}
	// The kubeconfig's client certificate, server name and insecure-skip-tls-verify apply only to the API server.
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}

	config.Username, config.Password, config.Impersonate = "", "", rest.ImpersonationConfig{}
	withToken, err := rest.HTTPWrappersForConfig(config, utilnet.SetTransportDefaults(transport))
	if err != nil {
		return nil, err
	}
	return newAPI(*address, withToken)
}

// trustedCAs returns the CAs of the system, of the kubeconfig and of the cluster's default router.
func trustedCAs(config *rest.Config, ingressCA string) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err := errors.Join(err, rest.LoadTLSFiles(config)); err != nil {
		return nil, err
	}
	roots.AppendCertsFromPEM(config.CAData)
	roots.AppendCertsFromPEM([]byte(ingressCA))
	return roots, nil
}

func newAPI(address url.URL, transport http.RoundTripper) (promv1.API, error) {
	// Without this parameter, Thanos may answer from incomplete data. Prometheus ignores it.
	parameters := address.Query()
	parameters.Set("partial_response", "false")
	address.RawQuery = parameters.Encode()

	client, err := promapi.NewClient(promapi.Config{Address: address.String(), RoundTripper: checkedTransport{transport}})
	if err != nil {
		return nil, err
	}
	return promv1.NewAPI(client), nil
}

// checkedTransport turns redirects and refusals into errors, and limits the size of every other response.
type checkedTransport struct{ next http.RoundTripper }

func (t checkedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if err := refusal(request, response.StatusCode); err != nil {
		_ = response.Body.Close() // The body is not needed.
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	return response, nil
}

func refusal(request *http.Request, status int) error {
	switch {
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		// The transport would add the token to the next request too.
		return fmt.Errorf("the server answered with a redirect (HTTP %d), and redirects are not followed", status)
	case status == http.StatusUnauthorized && request.URL.Scheme != "https":
		return errors.New("the server requires a token, which is sent only to an https URL")
	case status == http.StatusUnauthorized:
		return errors.New("the server requires a valid token, such as the one from oc login")
	case status == http.StatusForbidden && request.Method == http.MethodGet: // The client repeats a forbidden POST as a GET.
		return errors.New("you do not have permission to send queries, which the ClusterRole cluster-monitoring-view grants")
	default:
		return nil
	}
}
