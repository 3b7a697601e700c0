// Package certs keeps the serving certificate and the TLS settings current, without a restart.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	tlsprofile "github.com/openshift/controller-runtime-common/pkg/tls"
	"github.com/openshift/library-go/pkg/crypto"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

// Serving holds the serving certificate and the TLS settings that the guard's servers share.
type Serving struct {
	watcher *certwatcher.CertWatcher
	config  atomic.Pointer[tls.Config]
}

// Load reads tls.crt and tls.key from dir. Until SetProfile is called, connections use the Intermediate TLS security
// profile, which is the default in OpenShift.
func Load(dir string) (*Serving, error) {
	certFile := filepath.Join(dir, "tls.crt")
	keyFile := filepath.Join(dir, "tls.key")
	watcher, err := certwatcher.New(certFile, keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no serving certificate: %w. On OpenShift, the service CA writes the certificate to the Secret that is "+
			"named in the serving-cert-secret-name annotation of the Service. Check that annotation and the pod's volume. "+
			"On other platforms, set --cert-dir to a directory that contains tls.crt and tls.key", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load the serving certificate from %s and %s: %w", certFile, keyFile, err)
	}
	s := &Serving{watcher: watcher}
	return s, s.SetProfile(nil)
}

// Start reloads the certificate whenever its files change, until ctx is done. If the files are only partly written, or
// the key does not match the certificate, the previous certificate stays in use.
func (s *Serving) Start(ctx context.Context) error { return s.watcher.Start(ctx) }

// SetProfile applies the cluster's TLS security profile to new connections. A nil profile means the default profile. If
// SetProfile returns an error, the previous profile stays in use.
func (s *Serving) SetProfile(profile *configv1.TLSSecurityProfile) error {
	spec, err := tlsprofile.GetTLSProfileSpec(profile)
	if err != nil {
		return err
	}
	// NewTLSConfigFromProfile panics on a TLS version that it does not know.
	if _, err := crypto.TLSVersion(string(spec.MinTLSVersion)); err != nil {
		return err
	}
	// The second result lists the ciphers that Go does not support. They are expected, because the profiles also list
	// ciphers that only OpenSSL has.
	apply, _ := tlsprofile.NewTLSConfigFromProfile(spec)

	// The API server calls webhooks over HTTP/1.1. HTTP/2 is disabled because it would only add attack surface to a port
	// that every pod can reach.
	config := &tls.Config{GetCertificate: s.watcher.GetCertificate, NextProtos: []string{"http/1.1"}}
	apply(config)
	s.config.Store(config)
	return nil
}

// Configure sets up config so that every new connection uses the current certificate and profile.
func (s *Serving) Configure(config *tls.Config) {
	config.GetCertificate = s.watcher.GetCertificate
	config.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return s.config.Load(), nil }
}

// Expiry returns when the certificate in use expires.
func (s *Serving) Expiry() time.Time {
	certificate, _ := s.watcher.GetCertificate(nil) // The watcher never returns an error.
	return certificate.Leaf.NotAfter
}
