package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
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
	// noBreak stands in for a space at which a line must not be broken. No printable line holds one.
	noBreak = "\u00a0"
)

var (
	inlineCommand = regexp.MustCompile("`[^`]*`|'(oc|upgrade-guard) [^']*'")
	colourCode    = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// textPage is a page for a terminal or a pipe.
type textPage struct {
	Options
	strings.Builder
	// inSteps is set while the blank line after a run of steps is still due.
	inSteps bool
}

func (p *textPage) title(line string) { p.paragraph(line) }

func (p *textPage) heading(line string) { p.paragraph(line) }

func (p *textPage) paragraph(line string) {
	p.endSteps()
	p.wrap("", "", line)
	p.line("")
}

func (p *textPage) list(items []string) {
	for _, item := range items {
		p.wrap("  ", "    ", item)
	}
	p.line("")
}

func (p *textPage) chart(lines []string) { p.line(strings.Join(lines, "\n") + "\n") }

func (p *textPage) table(rows [][]string) {
	last := len(rows[0]) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], visibleWidth(row[i]))
		}
	}
	for _, row := range rows {
		var cells strings.Builder
		for i, width := range widths {
			cells.WriteString(row[i] + strings.Repeat(" ", width+2-visibleWidth(row[i])))
		}
		used := visibleWidth(cells.String())
		needed := min(minProseWidth, visibleWidth(row[last]))
		if p.Width > 0 && p.Width-used < needed { // The last cell has no room, and goes on a line of its own.
			p.line(cells.String())
			p.wrap("  ", "  ", row[last])
		} else {
			p.wrap(cells.String(), strings.Repeat(" ", used), row[last])
		}
	}
	p.line("")
}

func (p *textPage) finding(f policy.Finding) {
	lines := f.MessageLines()
	p.wrap("  ", "    ", "["+f.Rule+"] "+lines[0])
	p.bullets("    ", lines[1:])
	label := "Fix: "
	for _, step := range f.Fix {
		p.wrap("    ", "    ", label+step.Text)
		if step.Command != "" {
			p.line("      " + step.Command)
		}
		label = ""
	}
	p.line("")
}

func (p *textPage) cause(rule, effect string, items [][]string) {
	p.wrap("  ", "    ", "["+rule+"] "+effect)
	for _, lines := range items {
		p.bullets("    ", lines[:1])
		p.bullets("      ", lines[1:])
	}
	p.line("")
}

func (p *textPage) bullets(indent string, items []string) {
	for _, item := range items {
		p.wrap(indent+"* ", indent+"  ", item)
	}
}

func (p *textPage) step(number int, instruction string, commands []string) {
	p.wrap(fmt.Sprintf("%3d. ", number), "     ", instruction)
	for _, command := range commands {
		p.line("       " + command)
	}
	p.inSteps = true
}

func (p *textPage) endSteps() {
	if p.inSteps {
		p.line("")
	}
	p.inSteps = false
}

func (p *textPage) paint(s style, content string) string {
	if !p.Colour || s == plain {
		return content
	}
	return "\x1b[" + string(s) + "m" + content + "\x1b[0m"
}

// wrap writes prose after one prefix, and any further lines after another. It never breaks a command within the prose.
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

func visibleWidth(s string) int { return utf8.RuneCountInString(colourCode.ReplaceAllString(s, "")) }
