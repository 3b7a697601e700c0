package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

var (
	inlineMarkup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`,
		"#", `\#`, "$", `\$`, "&", "&amp;", "<", "&lt;")
	// blockMarkup matches what would begin a list, a quotation or a rule at the start of a line.
	blockMarkup = regexp.MustCompile(`^(\d+)([.)](?: |$))|^([-+=>])`)
	// mention matches what would notify someone in a pull request or a ticket.
	mention = regexp.MustCompile(`\B@\b`)
)

// markdownPage is a page in GitHub's dialect of Markdown.
type markdownPage struct{ strings.Builder }

func (p *markdownPage) title(line string) { p.block("## " + escaped(line)) }

func (p *markdownPage) heading(line string) { p.block("### " + escaped(line)) }

func (p *markdownPage) paragraph(line string) { p.block(escaped(line)) }

func (p *markdownPage) list(items []string) { p.bullets("", items) }

func (p *markdownPage) chart(lines []string) { p.code("", "text", lines...) }

func (p *markdownPage) table(rows [][]string) {
	var lines []string
	for i, row := range rows {
		cells := make([]string, len(row))
		for j := range row {
			cells[j] = escaped(row[j])
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
		if i == 0 {
			lines = append(lines, strings.Repeat("|---", len(row))+"|")
		}
	}
	p.block(lines...)
}

func (p *markdownPage) finding(f policy.Finding) {
	lines := f.MessageLines()
	p.cause(f.Rule, f.Effect.Preface()+lines[0], nil)
	p.bullets("  ", lines[1:])
	label := "Fix: "
	for _, step := range f.Fix {
		p.block("  " + escaped(label+text.Capitalize(step.Text)))
		if step.Command != "" {
			p.code("  ", "sh", step.Command)
		}
		label = ""
	}
}

func (p *markdownPage) cause(rule, effect string, items [][]string) {
	p.block("- **" + rule + "**: " + escaped(effect))
	for _, lines := range items {
		p.bullets("  ", lines[:1])
		p.bullets("    ", lines[1:])
	}
}

func (p *markdownPage) step(number int, instruction string, commands []string) {
	marker := fmt.Sprintf("%d. ", number)
	p.block(marker + escaped(instruction))
	if len(commands) > 0 {
		p.code(strings.Repeat(" ", len(marker)), "sh", commands...)
	}
}

func (*markdownPage) paint(_ style, content string) string { return content }

func (p *markdownPage) bullets(indent string, items []string) {
	var lines []string
	for _, item := range items {
		lines = append(lines, indent+"- "+escaped(item))
	}
	p.block(lines...)
}

// code uses a fence that none of the lines could close.
func (p *markdownPage) code(indent, language string, lines ...string) {
	content := strings.Join(lines, "\n"+indent)
	fence := "```"
	for strings.Contains(content, fence) {
		fence += "`"
	}
	p.block(indent+fence+language, indent+content, indent+fence)
}

func (p *markdownPage) block(lines ...string) {
	if len(lines) > 0 {
		p.WriteString(strings.Join(lines, "\n") + "\n\n")
	}
}

// escaped returns Markdown that shows a line as it is.
func escaped(line string) string {
	line = inlineMarkup.Replace(strings.TrimSpace(line))
	line = mention.ReplaceAllString(line, "@&ZeroWidthSpace;")
	return blockMarkup.ReplaceAllString(line, `$1\$2$3`)
}
