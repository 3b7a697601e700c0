package graphs_test

import (
	"bytes"
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/test/fixture"
)

var graph = fixture.Graph("4.16.9>4.17.9")

// origins reads one required channel and one that is not.
func origins(t *testing.T, location, required string) ([]string, error) {
	t.Helper()
	source, err := graphs.NewSource(location)
	if err != nil {
		return nil, err
	}
	read, err := graphs.Read(t.Context(), source, "arm64", []route.Wanted{{Channel: required, Required: true}, {Channel: "absent"}})
	var names []string
	for _, g := range read.Graphs {
		names = append(names, g.Origin)
	}
	return names, cmp.Or(err, read.Missing)
}

func TestAFolder(t *testing.T) {
	folder := t.TempDir()
	fromPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(graph)
	require.NoError(t, err)
	for name, data := range map[string][]byte{"plain": fromPowerShell, "both": nil, "arm64-both": graph, "amd64-foreign": graph, "cut": graph[:50]} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+".json"), data, 0o600))
	}
	for channel, file := range map[string]string{"plain": "plain.json", "both": "arm64-both.json"} {
		t.Run("reads "+file, func(t *testing.T) {
			read, err := origins(t, folder, channel)
			require.NoError(t, err)
			assert.Equal(t, []string{filepath.Join(folder, file)}, read)
		})
	}
	for channel, want := range map[string]string{
		"foreign":  "has no update graph for channel foreign: neither foreign.json nor arm64-foreign.json exists",
		"cut":      "cut.json is not a valid update graph",
		"../plain": "is not a valid file name",
	} {
		t.Run("refuses channel "+channel, func(t *testing.T) {
			_, err := origins(t, folder, channel)
			require.ErrorContains(t, err, want)
		})
	}
	_, err = origins(t, filepath.Join(folder, "plain.json"), "plain")
	require.ErrorContains(t, err, "is a file. Specify the directory")
}

func TestAnUpdateService(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		channel := r.URL.Query().Get("channel")
		assert.Equal(t, url.Values{"channel": {channel}, "arch": {"arm64"}}, r.URL.Query(), "it is told nothing else")
		assert.Equal(t, "application/json", r.Header.Get("Accept"))
		switch channel {
		case "served":
			_, _ = w.Write(graph)
		case "huge":
			_, _ = w.Write(bytes.Repeat([]byte(" "), 17<<20))
		case "broken":
			w.WriteHeader(http.StatusBadGateway)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//user:SECRET@", 1) + "/graph"

	read, err := origins(t, address, "served")
	require.NoError(t, err)
	assert.Len(t, read, 1)
	for channel, want := range map[string]string{"huge": "is larger than 16 MiB", "broken": "returned 502 Bad Gateway", "unknown": "returned 404 Not Found"} {
		t.Run(channel+" graph", func(t *testing.T) {
			_, err := origins(t, address, channel)
			require.ErrorContains(t, err, "/graph (channel "+channel+") "+want)
			assert.NotContains(t, err.Error(), "SECRET")
		})
	}

	server.Close()
	_, err = origins(t, address, "served")
	require.ErrorContains(t, err, "the update service cannot be reached")
	assert.NotContains(t, err.Error(), "SECRET")
}

func TestAnUpdateServiceWithAnUnknownCAIsRefused(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	_, err := origins(t, server.URL, "served")
	require.ErrorContains(t, err, "certificate signed by unknown authority")
}

func TestAURLWithoutASchemeKeepsItsPasswordOutOfTheError(t *testing.T) {
	_, err := graphs.NewSource("ann:secret@updates.example.com/graph")
	require.ErrorContains(t, err, "neither a folder nor a URL")
	assert.NotContains(t, err.Error(), "secret")
}
