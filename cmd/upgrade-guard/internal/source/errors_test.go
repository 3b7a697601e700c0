package source

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestErrorsAboutFilesAreShort(t *testing.T) {
	t.Chdir(t.TempDir())
	var unrelated []string
	for i := range 50 {
		name := fmt.Sprintf("%s-%d.yaml", strings.Repeat("job", 30), i)
		require.NoError(t, os.WriteFile(name, []byte("kind: Job\n"), 0o600))
		unrelated = append(unrelated, name)
	}
	longKey := strings.Repeat("k", 1000) + ": 1\n"
	require.NoError(t, os.WriteFile("twice.yaml", []byte(longKey+longKey), 0o600))

	for want, paths := range map[string][]string{
		"^no ClusterVersion in .* and 4. more; make a dump with: upgrade-guard collect": unrelated,
		"^twice.yaml: line 2: .*put a line with --- between objects$":                   {"twice.yaml"},
	} {
		_, err := Read(t.Context(), Options{Paths: paths})
		require.Error(t, err)
		assert.Regexp(t, want, err.Error())
		assert.LessOrEqual(t, len(err.Error()), maxErrorBytes)
	}
}
