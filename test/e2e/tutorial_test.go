package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// tutorialStep matches a block of commands, and the block after it that shows the output of the last command, if there is one.
var tutorialStep = regexp.MustCompile("```sh\n([^`]*)\n```\n(?:\n```text\n([^`]*)\n```)?")

func TestTheTutorialWorksAsWritten(t *testing.T) {
	e := installed(t, "enforce", Sandbox())
	e.requireOC()
	e.guard = e.startGuard()
	page, err := os.ReadFile(filepath.Join(e.Root, "docs", "tutorial.md"))
	e.ok(err)
	steps := tutorialStep.FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, steps)
	require.Len(t, steps, strings.Count(string(page), "```sh"), "a block of commands would not be run")

	for _, step := range steps {
		commands := strings.Split(strings.ReplaceAll(step[1], "\\\n", ""), "\n")
		for i, command := range commands {
			if sample := step[2]; sample != "" && i == len(commands)-1 {
				e.awaitSample(command, sample)
			} else {
				e.run(command)
			}
		}
	}
}

// awaitSample repeats a command until it prints the sample, in which three dots stand for any text.
// A reader gives the guard time to notice the previous step, but the test does not.
func (e *env) awaitSample(command, sample string) {
	e.t.Helper()
	pattern := regexp.MustCompile("(?s)" + strings.ReplaceAll(regexp.QuoteMeta(sample), `\.\.\.`, ".*"))
	e.await(func() error {
		if output := e.Admin.Run(e.t.Context(), command).Output(); !pattern.MatchString(output) {
			return fmt.Errorf("the tutorial says that %s prints:\n%s\nIt printed:\n%s", command, sample, output)
		}
		return nil
	})
}
