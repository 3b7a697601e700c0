package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// The archives here declare large sizes but have no content, so the errors show that nothing was unpacked.
func TestLimits(t *testing.T) {
	var claimingTar, claimingZip bytes.Buffer
	require.NoError(t, tar.NewWriter(&claimingTar).WriteHeader(&tar.Header{Name: "huge.log", Size: 5 << 30}))
	w := zip.NewWriter(&claimingZip)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "huge.log", UncompressedSize64: 5 << 30})
	require.NoError(t, err)
	require.NoError(t, w.Close())
	layers := YAML(sample().List())
	for range 6 {
		layers = gzipped(layers)
	}
	_, err = tree{"a": layers}.read(t)
	require.NoError(t, err)

	for want, dump := range map[string]tree{
		"a.tgz: the unpacked archive is larger than the limit of 4 GiB": {"a.tgz": gzipped(claimingTar.Bytes())},
		"a.zip: the unpacked archive is larger than the limit of 4 GiB": {"a.zip": claimingZip.Bytes()},
		"a: the file is nested deeper than the limit of 6 layers":       {"a": gzipped(layers)},
		"a.json: line 1: lists are nested deeper than the limit of 4":   {"a.json": []byte(strings.Repeat(`{"items":[`, 6) + strings.Repeat("]}", 6))},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := dump.read(t)
			assert.ErrorContains(t, err, want)
		})
	}

	require.NoError(t, os.WriteFile("nodes.json", nil, 0o600))
	require.NoError(t, os.Truncate("nodes.json", documents.MaxBytes+1))
	_, err = Read([]string{"nodes.json"}, testKinds, archive.Options{})
	assert.EqualError(t, err, "nodes.json: the file is larger than the limit of 512 MiB")
}

func TestUnrelatedFilesTakeNoMemory(t *testing.T) {
	gathered := mustGather(sample())
	for i := range 20 {
		gathered[fmt.Sprintf("mg/jobs-%d.yaml", i)] = bytes.Repeat([]byte("- kind: Job\n"), 250_000)
	}
	packed := gathered.tar()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read([]string{"-"}, testKinds, archive.Options{Stdin: bytes.NewReader(packed)})
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(packed)/4))
}
