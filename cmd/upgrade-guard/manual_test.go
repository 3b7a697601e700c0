package main

import (
	"os"
	"path/filepath"
	"regexp"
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

// manualPages returns the paths of the README and of the pages under docs.
func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	return append(pages, "../../README.md")
}

// A transcript in the manual is an excerpt of a golden file. A line of three dots stands for lines that are left out.
func TestTheManualShowsRealOutput(t *testing.T) {
	goldenFiles := map[string]string{
		"plan --to 4.20 --graph graphs":         "testdata/plan-simple.txt",
		"status":                                "testdata/status-stuck.txt",
		"fleet calm.yaml absent.yaml west.yaml": "testdata/fleet-simple.txt",
	}
	transcript := regexp.MustCompile("(?m)^\\$ upgrade-guard (.*)\n((?:[^$`\n].*\n|\n)*)")
	var shown []string
	for _, page := range manualPages(t) {
		for _, match := range transcript.FindAllStringSubmatch(content(t, page), -1) {
			arguments := match[1]
			shown = append(shown, arguments)
			require.Contains(t, goldenFiles, arguments, page)
			excerpt := strings.ReplaceAll(regexp.QuoteMeta(match[2]), `\.\.\.`+"\n", `(.*\n)+`)
			assert.Regexp(t, "^"+excerpt+"$", content(t, goldenFiles[arguments]), page)
		}
	}
	assert.Len(t, shown, len(goldenFiles))
}

func TestTheManualHasNoDeadLink(t *testing.T) {
	relativeLink := regexp.MustCompile(`]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range manualPages(t) {
		for _, link := range relativeLink.FindAllStringSubmatch(content(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			require.FileExists(t, target, page)
			if anchor := link[2]; anchor != "" {
				assert.Contains(t, anchorsIn(content(t, target)), anchor, "%s links to %s", page, target)
			}
		}
	}
}

// anchorsIn returns the anchors that GitHub makes of a page's headings.
func anchorsIn(page string) []string {
	punctuation := regexp.MustCompile(`[^\w -]`)
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestTheReferenceListsEveryFlagOfServe(t *testing.T) {
	newServeCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		row := "| `--" + flag.Name + "` | "
		if flag.DefValue != "" {
			row += "`" + flag.DefValue + "` |"
		}
		assert.Contains(t, content(t, "../../docs/reference.md"), row)
	})
}
