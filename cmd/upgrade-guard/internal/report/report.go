// Package report shows the answers of check, plan, status and fleet as text, Markdown or JSON.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// Format is a value of --output.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
)

// Options say how a report is written. Colour and Width apply to text only.
type Options struct {
	Format Format
	Colour bool
	// Width is where prose is wrapped, or zero for nowhere.
	Width int
}

// Report is the answer of a command.
type Report interface {
	describe(page)
	json() any
}

// page lays a report out, as text or as Markdown. Every string that it is given is one printable line, and is shown as it is.
type page interface {
	title(string)
	heading(string)
	paragraph(string)
	list([]string)
	// chart keeps the lines' spacing.
	chart([]string)
	// table has its header first. Only the last column may be long.
	table([][]string)
	finding(policy.Finding)
	// cause is a rule's name, what its findings do, and a list of them. Any further lines of an item are a list within it.
	cause(rule, effect string, items [][]string)
	step(number int, instruction string, commands []string)
	// paint adds colour, which only ever repeats what the text says.
	paint(style, string) string
	fmt.Stringer
}

// Write writes a report.
func Write(out io.Writer, r Report, options Options) error {
	if options.Format == JSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r.json())
	}
	_, err := fmt.Fprintln(out, strings.TrimRight(laidOut(r, options), "\n"))
	return err
}

func laidOut(r Report, options Options) string {
	if options.Format == Markdown {
		return markdownOf(r)
	}
	p := &textPage{Options: options}
	r.describe(p)
	return p.String()
}
