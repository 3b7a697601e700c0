package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// style is an ANSI graphic rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
)

const (
	// minProseWidth is the narrowest that prose is wrapped to, however far it is indented.
	minProseWidth = 30
	// noBreak stands in for a space at which a line must not be broken. Safe text never contains this character.
	noBreak = "\u00a0"
)

var (
	inlineCommand = regexp.MustCompile("'(oc|upgrade-guard) [^']*'")
	colorCode     = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// textPage is a page for a terminal or a pipe.
type textPage struct {
	Options
	strings.Builder
	// inSteps is set while the blank line after a series of steps has not been written.
	inSteps bool
}

func (p *textPage) title(line string) { p.paragraph(line) }

func (p *textPage) heading(parts ...styled) { p.block(strings.Join(p.paint(parts), ": ")) }

func (p *textPage) label(line string) { p.heading(styled{line, bold}) }

func (p *textPage) paragraph(line string) { p.block(rules.Plain(line)) }

func (p *textPage) list(items []string) {
	p.bullets("  ", items)
	p.line("")
}

func (p *textPage) preformatted(lines []string) {
	p.code("", lines...)
	p.line("")
}

func (p *textPage) table(cells [][]styled) {
	last := len(cells[0]) - 1
	widths := make([]int, last)
	var rows [][]string
	for _, row := range cells {
		painted := p.paint(row)
		rows = append(rows, painted)
		for i := range widths {
			widths[i] = max(widths[i], visibleWidth(painted[i]))
		}
	}
	for _, row := range rows {
		var start strings.Builder
		for i, width := range widths {
			start.WriteString(row[i] + strings.Repeat(" ", width+2-visibleWidth(row[i])))
		}
		used := visibleWidth(start.String())
		needed := min(minProseWidth, visibleWidth(row[last]))
		if p.Width > 0 && p.Width-used < needed { // The last cell does not fit, so it gets a line of its own.
			p.line(start.String())
			p.wrap("  ", "  ", row[last])
		} else {
			p.wrap(start.String(), strings.Repeat(" ", used), row[last])
		}
	}
	p.line("")
}

func (p *textPage) finding(prefix string, f policy.Finding) {
	lines := f.MessageLines()
	p.wrap("  ", "    ", "["+f.Rule+"] "+prefix+lines[0])
	p.bullets("    ", lines[1:])
	label := "Fix: "
	for _, step := range f.Fix {
		p.wrap("    ", "    ", label+step.Text)
		p.code("      ", step.Command)
		label = ""
	}
	p.line("")
}

func (p *textPage) cause(rule, summary string, items [][]string) {
	p.wrap("  ", "    ", "["+rule+"] "+summary)
	for _, lines := range items {
		p.bullets("    ", lines[:1])
		p.bullets("      ", lines[1:])
	}
	p.line("")
}

func (p *textPage) instruction(step rules.Step) {
	p.wrap("", "", rules.Plain(step.Text))
	p.code("  ", step.Command)
	p.line("")
}

func (p *textPage) step(number int, instruction string, commands []string) {
	p.wrap(fmt.Sprintf("%3d. ", number), "     ", rules.Plain(instruction))
	p.code("       ", commands...)
	p.inSteps = true
}

// block writes prose that is already safe, and a blank line.
func (p *textPage) block(prose string) {
	p.endSteps()
	p.wrap("", "", prose)
	p.line("")
}

func (p *textPage) bullets(indent string, items []string) {
	for _, item := range items {
		p.wrap(indent+"* ", indent+"  ", rules.Plain(item))
	}
}

// code writes lines that must not be wrapped. It leaves out empty lines.
func (p *textPage) code(indent string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			p.line(indent + rules.Plain(line))
		}
	}
}

func (p *textPage) endSteps() {
	if p.inSteps {
		p.line("")
	}
	p.inSteps = false
}

// paint makes each part safe, and adds its color.
func (p *textPage) paint(parts []styled) []string {
	painted := make([]string, len(parts))
	for i, part := range parts {
		painted[i] = rules.Plain(part.text)
		if p.Color && part.style != plain {
			painted[i] = "\x1b[" + string(part.style) + "m" + painted[i] + "\x1b[0m"
		}
	}
	return painted
}

// wrap writes prose after the prefix first, and any further lines after the prefix rest. It never breaks a command within the prose.
func (p *textPage) wrap(first, rest, prose string) {
	if p.Width > 0 {
		prose = inlineCommand.ReplaceAllStringFunc(prose, func(command string) string {
			return strings.ReplaceAll(command, " ", noBreak)
		})
		prose = wordwrap.WrapString(prose, uint(max(p.Width-len(rest), minProseWidth)))
		prose = strings.NewReplacer("\n", "\n"+rest, noBreak, " ").Replace(prose)
	}
	p.line(first + prose)
}

func (p *textPage) line(line string) { p.WriteString(strings.TrimRight(line, " ") + "\n") }

func visibleWidth(s string) int { return utf8.RuneCountInString(colorCode.ReplaceAllString(s, "")) }
