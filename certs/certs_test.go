package certs_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/certs"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

type server struct {
	*certs.Serving
	dir, address string
	pair         localcluster.KeyPair
}

func newPair(t *testing.T) localcluster.KeyPair {
	t.Helper()
	pair, err := localcluster.NewKeyPair()
	require.NoError(t, err)
	return pair
}

func serve(t *testing.T) *server {
	t.Helper()
	s := &server{dir: t.TempDir(), pair: newPair(t)}
	require.NoError(t, s.pair.WriteTo(s.dir))
	var err error
	s.Serving, err = certs.Load(s.dir)
	require.NoError(t, err)
	go func() { _ = s.Start(t.Context()) }()

	listener := httptest.NewUnstartedServer(http.NotFoundHandler())
	listener.EnableHTTP2 = true
	listener.TLS = &tls.Config{}
	s.Configure(listener.TLS)
	listener.StartTLS()
	t.Cleanup(listener.Close)
	s.address = listener.Listener.Addr().String()
	return s
}

// dial connects as a client that trusts only s.pair.
func (s *server) dial(t *testing.T, config *tls.Config) (tls.ConnectionState, error) {
	t.Helper()
	config.RootCAs = x509.NewCertPool()
	config.RootCAs.AppendCertsFromPEM(s.pair.Certificate)
	connection, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", s.address)
	if err != nil {
		return tls.ConnectionState{}, err
	}
	defer connection.Close()
	return connection.(*tls.Conn).ConnectionState(), nil
}

func TestOnlyAWholePairReplacesTheOld(t *testing.T) {
	s := serve(t)
	next := newPair(t)
	for name, certificate := range map[string][]byte{
		"an empty file":                 nil,
		"a partly written certificate":  next.Certificate[:300],
		"a certificate without its key": next.Certificate,
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, os.WriteFile(filepath.Join(s.dir, "tls.crt"), certificate, 0o600))
			for range 20 {
				_, err := s.dial(t, &tls.Config{})
				require.NoError(t, err)
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	require.NoError(t, next.WriteTo(s.dir))
	s.pair = next
	require.NoError(t, localcluster.Await(t.Context(), func() error {
		state, err := s.dial(t, &tls.Config{})
		if err == nil {
			assert.Equal(t, state.PeerCertificates[0].NotAfter, s.Expiry())
		}
		return err
	}))
}

func TestProfiles(t *testing.T) {
	s := serve(t)
	accepts := func(version uint16, ciphers ...uint16) bool {
		_, err := s.dial(t, &tls.Config{MinVersion: version, MaxVersion: version, CipherSuites: ciphers})
		return err == nil
	}
	custom := func(version configv1.TLSProtocolVersion) *configv1.TLSSecurityProfile {
		return &configv1.TLSSecurityProfile{Type: configv1.TLSProfileCustomType, Custom: &configv1.CustomTLSProfile{
			TLSProfileSpec: configv1.TLSProfileSpec{MinTLSVersion: version, Ciphers: []string{"ECDHE-RSA-AES256-GCM-SHA384"}},
		}}
	}
	assert.True(t, accepts(tls.VersionTLS12))
	assert.False(t, accepts(tls.VersionTLS11))
	assert.False(t, accepts(tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA))

	require.NoError(t, s.SetProfile(custom(configv1.VersionTLS12)))
	assert.True(t, accepts(tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384))
	assert.False(t, accepts(tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256))

	require.NoError(t, s.SetProfile(&configv1.TLSSecurityProfile{Type: configv1.TLSProfileModernType}))
	require.Error(t, s.SetProfile(custom("VersionTLS99")))
	assert.True(t, accepts(tls.VersionTLS13))
	assert.False(t, accepts(tls.VersionTLS12))
}

func TestHTTP2IsOff(t *testing.T) {
	state, err := serve(t).dial(t, &tls.Config{NextProtos: []string{"h2", "http/1.1"}})
	require.NoError(t, err)
	assert.Equal(t, "http/1.1", state.NegotiatedProtocol)
}

func TestLoadNamesThePathAndTheCause(t *testing.T) {
	dir := t.TempDir()
	_, err := certs.Load(dir)
	require.ErrorContains(t, err, filepath.Join(dir, "tls.crt"))
	require.ErrorContains(t, err, "serving-cert-secret-name")

	require.NoError(t, localcluster.KeyPair{Certificate: newPair(t).Certificate, Key: newPair(t).Key}.WriteTo(dir))
	_, err = certs.Load(dir)
	require.ErrorContains(t, err, filepath.Join(dir, "tls.key")+": tls: private key does not match public key")
}
