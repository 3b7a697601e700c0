package localcluster

import (
	"errors"
	"os"
	"path/filepath"

	"k8s.io/client-go/util/cert"
)

// KeyPair is a serving certificate for loopback, followed by its own CA's, and its key. Both are PEM.
type KeyPair struct{ Certificate, Key []byte }

// NewKeyPair returns a pair under a new CA.
func NewKeyPair() (KeyPair, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	return KeyPair{Certificate: certificate, Key: key}, err
}

// WriteTo writes tls.crt and tls.key.
func (p KeyPair) WriteTo(dir string) error {
	return errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "tls.crt"), p.Certificate, 0o600),
		os.WriteFile(filepath.Join(dir, "tls.key"), p.Key, 0o600),
	)
}
