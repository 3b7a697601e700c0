// Package report displays the results of check, plan, status and fleet as text, Markdown or JSON.
//
// The code that describes a result passes text from users and clusters as it is.
// Each of the three formats makes all text safe in one place, when the text is written.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// Format is a value of --output.
type Format string

// These are the formats of a report.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
)

// Options say how a report is written. Color and Width apply only to text.
type Options struct {
	Format Format
	Color  bool
	// Width is the column at which prose is wrapped. With zero, nothing is wrapped.
	Width int
	// Connection is empty for a fleet, whose entries each have their own.
	Connection Connection
}

// Report is the result of a command.
type Report interface {
	describe(page)
	// json returns a pointer to the value to encode.
	json(Connection) any
}

// page lays out a report as text or as Markdown. It shows every string literally, as one printable line.
type page interface {
	title(string)
	// heading joins its parts with a colon.
	heading(...styled)
	// label introduces the findings or the list that follows.
	label(string)
	paragraph(string)
	list([]string)
	// preformatted keeps the spacing of the lines.
	preformatted([]string)
	// table takes its header as the first row. Only the last column may be long.
	table([][]styled)
	// finding shows a finding and its fix. The prefix comes before the message.
	finding(prefix string, f policy.Finding)
	// cause shows the name of a rule, a summary, and a list. The further lines of an item are a nested list.
	cause(rule, summary string, items [][]string)
	// instruction shows prose, and then the command, if there is one.
	instruction(rules.Step)
	step(number int, instruction string, commands []string)
	fmt.Stringer
}

// styled is text with a color. The color only ever repeats what the text says.
type styled struct {
	text  string
	style style
}

// cells returns a table row without colors.
func cells(texts ...string) []styled {
	row := make([]styled, len(texts))
	for i, text := range texts {
		row[i].text = text
	}
	return row
}

// Write writes a report.
func Write(out io.Writer, r Report, options Options) error {
	var content string
	switch options.Format {
	case JSON:
		return writeJSON(out, r.json(options.Connection))
	case Markdown:
		content = markdownOf(r, options.Connection)
	default:
		p := &textPage{Options: options}
		r.describe(connectedPage{p, options.Connection})
		content = p.String()
	}
	_, err := fmt.Fprintln(out, strings.TrimRight(content, "\n"))
	return err
}

func commas(names []string) string { return strings.Join(names, ", ") }
