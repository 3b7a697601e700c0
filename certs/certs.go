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

// Serving is the TLS side of the guard's servers.
type Serving struct {
	watcher *certwatcher.CertWatcher
	config  atomic.Pointer[tls.Config]
}

// Load reads tls.crt and tls.key from dir. Until it is given a profile, it follows Intermediate, OpenShift's default.
func Load(dir string) (*Serving, error) {
	certFile := filepath.Join(dir, "tls.crt")
	keyFile := filepath.Join(dir, "tls.key")
	watcher, err := certwatcher.New(certFile, keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no serving certificate: %w. On OpenShift the service CA writes it to the Secret that the Service's "+
			"serving-cert-secret-name annotation names: check that annotation and the pod's volume. Elsewhere, point --cert-dir at "+
			"a folder with tls.crt and tls.key", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot serve with %s and %s: %w", certFile, keyFile, err)
	}
	s := &Serving{watcher: watcher}
	return s, s.SetProfile(nil)
}

// Start reloads the certificate whenever it changes, until ctx ends.
// A pair that is half-written or does not match leaves the old one in use.
func (s *Serving) Start(ctx context.Context) error { return s.watcher.Start(ctx) }

// SetProfile applies the cluster's TLS profile to new connections. Nil is the default profile.
// One that cannot be applied leaves the last in force.
func (s *Serving) SetProfile(profile *configv1.TLSSecurityProfile) error {
	spec, err := tlsprofile.GetTLSProfileSpec(profile)
	if err != nil {
		return err
	}
	// NewTLSConfigFromProfile panics on a TLS version that it does not know.
	if _, err := crypto.TLSVersion(string(spec.MinTLSVersion)); err != nil {
		return err
	}
	// The second result names the ciphers that Go lacks. That is no fault: the profiles also list those of OpenSSL.
	apply, _ := tlsprofile.NewTLSConfigFromProfile(spec)

	// The API server calls webhooks over HTTP/1.1, so HTTP/2 would only widen what any pod can attack.
	config := &tls.Config{GetCertificate: s.watcher.GetCertificate, NextProtos: []string{"http/1.1"}}
	apply(config)
	s.config.Store(config)
	return nil
}

// Configure makes a server follow the current certificate and profile.
func (s *Serving) Configure(config *tls.Config) {
	config.GetCertificate = s.watcher.GetCertificate
	config.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return s.config.Load(), nil }
}

// Expiry returns when the certificate in use expires.
func (s *Serving) Expiry() time.Time {
	certificate, _ := s.watcher.GetCertificate(nil) // It never fails.
	return certificate.Leaf.NotAfter
}
