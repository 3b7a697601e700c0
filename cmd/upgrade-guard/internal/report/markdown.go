package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

const (
	// maxMarkdownBytes is the most that GitHub takes in a comment.
	maxMarkdownBytes = 65536

	leftOut  = "This rule has more findings than fit in this report. The text and JSON reports list them all."
	cutShort = "\n**This report is too long, and ends here. The text and JSON reports are complete.**\n"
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
type markdownPage struct {
	strings.Builder
	// perRule is how many findings of one rule are shown under a heading, and seen counts them.
	perRule int
	seen    map[string]int
	// lastBreak is the last place at which the page can be cut, and still have room to say so.
	lastBreak int
}

// markdownOf returns a report that fits a comment. It first leaves out findings of the rules
// that have the most findings, and cuts the end of the report only if that is not enough.
func markdownOf(r Report, via Connection) string {
	var p *markdownPage
	for _, perRule := range []int{maxMarkdownBytes, 50, 20, 5, 1} {
		p = &markdownPage{perRule: perRule, seen: map[string]int{}}
		r.describe(connectedPage{p, via})
		if p.Len() <= maxMarkdownBytes {
			return p.String()
		}
	}
	return p.String()[:p.lastBreak] + cutShort
}

func (p *markdownPage) title(line string) { p.block("## " + escaped(line)) }

func (p *markdownPage) heading(parts ...styled) {
	clear(p.seen)
	p.block("### " + strings.Join(escapedCells(parts), ": "))
}

func (p *markdownPage) label(line string) { p.block("**" + escaped(line) + "**") }

func (p *markdownPage) paragraph(line string) { p.block(escaped(line)) }

func (p *markdownPage) list(items []string) { p.bullets("", items) }

func (p *markdownPage) preformatted(lines []string) { p.code("", "text", lines...) }

func (p *markdownPage) table(rows [][]styled) {
	var lines []string
	for i, row := range rows {
		lines = append(lines, "| "+strings.Join(escapedCells(row), " | ")+" |")
		if i == 0 {
			lines = append(lines, strings.Repeat("|---", len(row))+"|")
		}
	}
	p.block(lines...)
}

func (p *markdownPage) instruction(step rules.Step) { p.indentedStep("", step) }

func (p *markdownPage) indentedStep(indent string, step rules.Step) {
	p.block(indent + escaped(step.Text))
	if step.Command != "" {
		p.code(indent, "sh", step.Command)
	}
}

func (p *markdownPage) finding(prefix string, f policy.Finding) {
	p.seen[f.Rule]++
	if p.seen[f.Rule] == p.perRule+1 {
		p.cause(f.Rule, leftOut, nil)
	}
	if p.seen[f.Rule] > p.perRule {
		return
	}
	lines := f.MessageLines()
	p.cause(f.Rule, prefix+lines[0], nil)
	p.bullets("  ", lines[1:])
	label := "Fix: "
	for _, step := range f.Fix {
		p.indentedStep("  ", rules.Step{Text: label + step.Text, Command: step.Command})
		label = ""
	}
}

func (p *markdownPage) cause(rule, summary string, items [][]string) {
	p.block("- **" + rule + "**: " + escaped(summary))
	for i, lines := range items {
		if i == p.perRule {
			p.bullets("  ", []string{leftOut})
			break
		}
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

func (p *markdownPage) bullets(indent string, items []string) {
	var lines []string
	for _, item := range items {
		lines = append(lines, indent+"- "+escaped(item))
	}
	p.block(lines...)
}

// code uses a fence that none of the lines could close.
func (p *markdownPage) code(indent, language string, lines ...string) {
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = rules.Plain(line)
	}
	content := strings.Join(safe, "\n"+indent)
	fence := "```"
	for strings.Contains(content, fence) {
		fence += "`"
	}
	p.block(indent + fence + language + "\n" + indent + content + "\n" + indent + fence)
}

// block writes lines that belong together. The page may be cut after any of them, but not within one.
func (p *markdownPage) block(lines ...string) {
	for _, line := range lines {
		p.WriteString(line + "\n")
		if p.Len()+len(cutShort) <= maxMarkdownBytes {
			p.lastBreak = p.Len()
		}
	}
	if len(lines) > 0 {
		p.WriteString("\n")
	}
}

func escapedCells(parts []styled) []string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = escaped(part.text)
	}
	return texts
}

// escaped returns Markdown that shows a line literally.
func escaped(line string) string {
	line = inlineMarkup.Replace(strings.TrimSpace(rules.Plain(line)))
	line = mention.ReplaceAllString(line, "@&ZeroWidthSpace;")
	return blockMarkup.ReplaceAllString(line, `$1\$2$3`)
}
