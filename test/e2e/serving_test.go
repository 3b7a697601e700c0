package e2e

import (
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestMetricsAreForTheMonitoringAccountAndAreDocumented(t *testing.T) {
	// Between them, these faults bring out every series.
	e := installed(t, "enforce", New(current, stranded, ledger, Stored(To(Mirrored("unknown"))), Policy(noPolicy)))
	e.setPolicy(`{"rules":[{"name":"blocked-drain","mode":"Audit"}]}`)
	e.run("oc delete clusterrolebinding upgrade-guard-read-pods")
	e.run("oc apply -f manifests/components/monitoring/reader.yaml")
	guard := e.startGuard("--metrics-secure=true")
	scrape := func(account string) (string, error) {
		token, err := e.Token(t.Context(), account)
		e.ok(err)
		return guard.Get(t.Context(), "https://"+guard.Metrics+"/metrics", token)
	}

	var metrics string
	e.await(func() (err error) {
		if metrics, err = scrape("upgrade-guard-metrics"); err == nil && !regexp.MustCompile("unpooled_nodes 2").MatchString(metrics) {
			err = errors.New("no assessment yet")
		}
		return err
	})
	_, err := scrape("upgrade-guard")
	assert.ErrorContains(t, err, "403")
	for name, token := range map[string]string{"no token": "", "an invalid token": "made-up"} {
		e.step(name, func(e *env) {
			_, err := guard.Get(e.t.Context(), "https://"+guard.Metrics+"/metrics", token)
			assert.ErrorContains(e.t, err, "401")
		})
	}

	names := regexp.MustCompile(`upgrade_guard_\w+`)
	namesIn := func(file string) []string {
		content, err := os.ReadFile(filepath.Join(e.Root, file))
		e.ok(err)
		return names.FindAllString(string(content), -1)
	}
	served := names.FindAllString(metrics, -1)
	assert.Subset(t, served, namesIn("manifests/components/monitoring/alerts.yaml"))
	assert.Subset(t, served, namesIn("docs/reference.md"))
	assert.Subset(t, namesIn("docs/reference.md"), served)
}

func TestTLSFollowsTheClustersProfile(t *testing.T) {
	e := guarded(t, "enforce", stranded)
	dialTLS12 := func() error {
		config := e.guard.HTTP.Transport.(*http.Transport).TLSClientConfig.Clone()
		config.MaxVersion = tls.VersionTLS12
		connection, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", e.guard.Webhook)
		if err != nil {
			return err
		}
		return connection.Close()
	}
	e.ok(dialTLS12())

	e.run("oc create -f " + e.file([]byte(`---
{apiVersion: config.openshift.io/v1, kind: APIServer, metadata: {name: cluster},
  spec: {tlsSecurityProfile: {type: Modern, modern: {}}}}`)))
	e.await(func() error {
		if dialTLS12() == nil {
			return errors.New("TLS 1.2 is still accepted")
		}
		return nil
	})
	e.awaitDenial("[unpooled-nodes]")

	e.run("oc delete apiserver cluster")
	e.await(dialTLS12)
}

func TestInGosFIPSModeOnlyApprovedCiphersAreServed(t *testing.T) {
	e := guarded(t, "enforce", stranded, Signed(minor))
	dialChaCha := func() error {
		config := e.guard.HTTP.Transport.(*http.Transport).TLSClientConfig.Clone()
		config.MaxVersion = tls.VersionTLS12
		config.CipherSuites = []uint16{tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256}
		connection, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", e.guard.Webhook)
		if err != nil {
			return err
		}
		return connection.Close()
	}
	e.ok(dialChaCha())

	e.guard.Kill()
	e.run("oc set env -n upgrade-guard deployment/upgrade-guard GODEBUG=fips140=on")
	e.guard = e.startGuard()
	assert.ErrorContains(t, dialChaCha(), "handshake failure")
	e.awaitOutput(patching(`{"spec":{"desiredUpdate":{"version":"","image":"`+Mirrored(minor)+`"}}}`, "--dry-run=server"), "[unpooled-nodes]")
}
