package report

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// A real parser must find the same markup around any line as around a plain word, and show the line as it is.
func FuzzMarkdown(f *testing.F) {
	for _, seed := range []string{"1. a", "<img src=x> &lt; @admins", "![a](b) *c* _d_ `e` ~~f~~", `# a | b \|`, "```", "---", "> a", "[x] a", `a\`} {
		f.Add(seed)
	}
	parser, tag := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)), regexp.MustCompile(`<[^>]*>`)
	f.Fuzz(func(t *testing.T, line string) {
		if line = strings.TrimSpace(rules.Plain(line)); line == "" {
			t.Skip()
		}
		rendered := func(line string) (tags []string, shown string) {
			var p markdownPage
			p.title(line)
			p.heading(styled{text: line})
			p.paragraph(line)
			p.list([]string{line, line})
			p.table([][]styled{cells(line, line), cells(line, line)})
			p.cause("rule", line, [][]string{{line, line}})
			p.step(1, line, []string{line})
			p.instruction(rules.Step{Text: line, Command: line})
			p.preformatted([]string{line})
			var page strings.Builder
			require.NoError(t, parser.Convert([]byte(p.String()), &page))
			shown = html.UnescapeString(tag.ReplaceAllString(page.String(), ""))
			return tag.FindAllString(page.String(), -1), strings.ReplaceAll(shown, "@\u200b", "@")
		}
		wantTags, want := rendered("WORD")
		tags, shown := rendered(line)
		require.Equal(t, wantTags, tags)
		require.Equal(t, strings.ReplaceAll(want, "WORD", line), shown)
	})
}

func FuzzWrapping(f *testing.F) {
	f.Add("To withdraw the request, which the cluster has not accepted, run 'oc adm upgrade --clear' or see 'oc adm upgrade' first.", uint8(40))
	f.Add("größer  als "+strings.Repeat("x", 50)+" a ` b", uint8(1))
	f.Fuzz(func(t *testing.T, prose string, width uint8) {
		prose = strings.TrimSpace(rules.Plain(prose))
		p := textPage{Options: Options{Width: int(width)}}
		p.wrap("  ", "    ", prose)
		require.Equal(t, strings.Fields(prose), strings.Fields(p.String()))
		for _, command := range inlineCommand.FindAllString(prose, -1) {
			require.Contains(t, p.String(), command)
		}
		for line := range strings.Lines(p.String()) {
			require.Regexp(t, `^(  |\n)`, line, "text from the cluster never starts a line")
			canBreak := len(strings.Fields(line)) > 1 && !strings.ContainsAny(line, "'")
			if width > 0 && canBreak {
				require.LessOrEqual(t, utf8.RuneCountInString(strings.TrimSpace(line)), max(int(width)-len("    "), minProseWidth), line)
			}
		}
	})
}
