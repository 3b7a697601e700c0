package rules_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

var (
	declaredReason = regexp.MustCompile(`Reason = "(\w+)"`)
	listedReason   = regexp.MustCompile("(?m)^\\| `([A-Z]\\w+)` \\|")
	manualExample  = regexp.MustCompile("(?s)```text\n(.*?)```")
)

// submatches returns the first group of each match.
func submatches(expression *regexp.Regexp, content string) []string {
	var groups []string
	for _, match := range expression.FindAllStringSubmatch(content, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func readFiles(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	var content strings.Builder
	for _, path := range paths {
		content.WriteString(readFile(t, path))
	}
	return content.String()
}

func TestTheManualDescribesEachRule(t *testing.T) {
	manual := readFile(t, "../../../docs/rules.md")
	wording := readFiles(t, "testdata/*.txt")
	for _, name := range rules.CommandNames() {
		t.Run(name, func(t *testing.T) {
			_, section, hasSection := strings.Cut(manual, "\n## "+name+"\n")
			require.True(t, hasSection)
			section, _, _ = strings.Cut(section, "\n## ")

			source := readFiles(t, strings.ReplaceAll(name, "-", "_")+"*.go")
			reasons := submatches(declaredReason, source)
			assert.NotEmpty(t, reasons)
			assert.ElementsMatch(t, reasons, submatches(listedReason, section), "the table of reasons")

			examples := submatches(manualExample, section)
			assert.NotEmpty(t, examples)
			for _, example := range examples {
				assert.Contains(t, wording, example, "an example must be a finding from a golden file")
			}
		})
	}
}
