package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
)

func written(t *testing.T, c *fixture.Cluster, options Options) string {
	t.Helper()
	pol, snapshot := c.View()
	input := assessment.Input{Version: c.Version, Policy: pol, Snapshot: snapshot}
	check := &Check{Cluster: &source.Cluster{Input: input}, Assessment: assessment.OfRequest(input, c.Update(fixture.To("4.19.7")))}
	var out strings.Builder
	require.NoError(t, Write(&out, check, options))
	return out.String()
}

func TestColorOnlyRepeatsTheText(t *testing.T) {
	c := fixture.New("4.18.20", fixture.Nodes("worker", 3, fixture.Kubelet("v1.29.7")))
	colored := written(t, c, Options{Color: true})
	assert.Contains(t, colored, "\x1b[1;31mBLOCKED\x1b[0m")
	assert.Equal(t, written(t, c, Options{}), colorCode.ReplaceAllString(colored, ""))
}

func TestProseIsWrappedAndCommandsAreNot(t *testing.T) {
	c := fixture.New("4.18.20", fixture.Nodes("a-node-with-a-long-name", 9, fixture.Roles("infra")), fixture.Pool("worker", fixture.Degraded(`Node a is reporting: "one", Node b is reporting: "two"`)),
		fixture.NotUpgradeable("Several", "Two operators object:\n* the first, as 'oc get machineconfigpools --output wide' shows\n* the second\noc delete all"))
	whole := written(t, c, Options{})
	assert.Contains(t, whole, "Two operators object:\n    * the first, as 'oc get machineconfigpools --output wide' shows\n    * the second\n    * oc delete all")
	assert.Contains(t, whole, "\n    * Node a is reporting: \"one\",\n    * Node b is reporting: \"two\"")
	for width := 50; width < 130; width++ {
		wrapped := written(t, c, Options{Width: width})
		assert.Equal(t, strings.Fields(whole), strings.Fields(wrapped))
		assert.Contains(t, wrapped, "'oc get machineconfigpools --output wide'")
		for line := range strings.Lines(wrapped) {
			if strings.HasPrefix(line, "      oc ") {
				assert.Contains(t, whole, "\n"+line)
			} else {
				assert.LessOrEqual(t, len(line), width+len("\n"), line)
			}
		}
	}
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	for line, want := range map[string]string{
		"4.18 -> 4.19 (a@b)":          "4.18 -> 4.19 (a@b)",
		"<img src=x> &lt;":            "&lt;img src=x> &amp;lt;",
		"![a](b) *c* _d_ `e` ~f~ $g$": "!\\[a\\](b) \\*c\\* \\_d\\_ \\`e\\` \\~f\\~ \\$g\\$",
		`# a | b \|`:                  `\# a \| b \\\|`,
		"1. a":                        `1\. a`,
		"    - a":                     `\- a`,
		"> a":                         `\> a`,
		"ask @admins":                 "ask @&ZeroWidthSpace;admins",
	} {
		t.Run(line, func(t *testing.T) {
			assert.Equal(t, want, escaped(line))
		})
	}
	page := written(t, fixture.New("4.18.20", fixture.Pool("worker", fixture.Degraded("<b>\n# a")), fixture.NotUpgradeable("[x](y)", ""),
		fixture.Nodes("old", 1, fixture.Kubelet("v1.29.1"))), Options{Format: Markdown})
	assert.Contains(t, page, " &lt;b>\n\n  - \\# a")
	assert.Contains(t, page, `\[x\](y)`)
}

func TestACommandCannotCloseItsCodeBlock(t *testing.T) {
	var p markdownPage
	p.step(1, "Run:", []string{"echo '```'"})
	assert.Equal(t, "1. Run:\n\n   ````sh\n   echo '```'\n   ````\n\n", p.String())
}

// endless is a report that is too long even without findings.
type endless struct{ Report }

func (endless) describe(p page) {
	for i := range 1000 {
		p.step(i, "Run these:", []string{strings.Repeat("a", 100), strings.Repeat("b", 100)})
	}
}

func TestMarkdownIsCutBetweenBlocks(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Write(&out, endless{}, Options{Format: Markdown}))
	assert.InDelta(t, maxMarkdownBytes-200, out.Len(), 200)
	assert.True(t, strings.HasSuffix(out.String(), cutShort))
	assert.Zero(t, strings.Count(out.String(), "```")%2, "a fence is left open")
}
