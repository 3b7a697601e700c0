package check_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
)

func FuzzReadManifest(f *testing.F) {
	const version = `{"apiVersion":"config.openshift.io/v1","kind":"ClusterVersion","metadata":{"name":"version"},"spec":{}}`
	const policy = `{"apiVersion":"policy.open-cluster-management.io/v1","kind":"ConfigurationPolicy","spec":`
	f.Add([]byte(version))
	f.Add([]byte(policy + `{"object-templates":[{"objectDefinition":` + version + `}]}}`))
	f.Add([]byte(policy + `{"object-templates-raw":"- objectDefinition: {kind: ClusterVersion, spec: {}}"}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		manifest, err := check.ReadManifest(bytes.NewReader(file))
		require.NotEqual(t, manifest == nil, err == nil, "a file gives either a manifest or an error")
	})
}
