package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestTheManualShowsRealOutput(t *testing.T) {
	for _, golden := range []string{"testdata/check-blocked.txt", "testdata/status-stuck.txt", "testdata/fleet-simple.txt"} {
		assert.True(t, strings.Contains(content(t, "../../docs/command-line.md"), content(t, golden)+"```"), golden)
	}
	firstHop, _, _ := strings.Cut(content(t, "testdata/plan-simple.txt"), "\nHop 2:")
	assert.Contains(t, content(t, "../../docs/command-line.md"), firstHop+"```")
}

func TestTheReferenceListsEveryFlagOfServe(t *testing.T) {
	newServeCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		row := "| `--" + flag.Name + "` | "
		if flag.DefValue != "" {
			row += "`" + flag.DefValue + "` |"
		}
		assert.Contains(t, content(t, "../../docs/reference.md"), row)
	})
}
