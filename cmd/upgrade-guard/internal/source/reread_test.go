package source_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestAPolicyFromStandardInputStillAppliesWhenTheClusterIsReadAgain(t *testing.T) {
	c := fixture.New("4.18.20", fixture.Policy(v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Audit}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/clusterversions/version") {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(fixture.JSON(c.Version))
	}))
	t.Cleanup(server.Close)
	options := source.Options{
		Paths:   []string{"-"},
		Files:   archive.Options{Stdin: bytes.NewReader(fixture.JSON(c.Policy))},
		Connect: func() (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil },
	}

	first, err := source.Read(t.Context(), options)
	require.NoError(t, err)
	again, err := source.Read(t.Context(), first.OptionsToReread(options))
	require.NoError(t, err)
	assert.Equal(t, v1alpha1.Audit, again.Policy.Mode)
}
