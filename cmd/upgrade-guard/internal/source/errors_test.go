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

	for name, c := range map[string]struct {
		paths []string
		want  string
	}{
		"many unrelated files": {unrelated, `^there is no ClusterVersion in .* and 4. more\. To create a dump, run: upgrade-guard collect`},
		"a long duplicate key": {[]string{"twice.yaml"}, "^twice.yaml: line 2: .*if the file has several objects, put a line with --- between them$"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read(t.Context(), Options{Paths: c.paths})
			require.Error(t, err)
			assert.Regexp(t, c.want, err.Error())
			assert.LessOrEqual(t, len(err.Error()), maxErrorBytes)
		})
	}
}
