// Package report shows the answers of check and plan, as text and as JSON.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// Format is how a report is written.
type Format int

// The formats.
const (
	Text Format = iota
	ColouredText
	JSON
)

// style is an ANSI graphic rendition. It only ever repeats what the text says.
type style string

const (
	plain  style = ""
	bold   style = "1"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
)

type report interface {
	writeText(*writer)
	json() any
}

func write(out io.Writer, format Format, r report) error {
	if format == JSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r.json())
	}
	w := &writer{colour: format == ColouredText}
	r.writeText(w)
	_, err := fmt.Fprintf(out, "%s\n", bytes.TrimRight(w.buffer, "\n"))
	return err
}

type writer struct {
	buffer []byte
	colour bool
}

func (w *writer) line(format string, a ...any) { w.buffer = fmt.Appendf(w.buffer, format+"\n", a...) }

func (w *writer) paint(s style, content string) string {
	if !w.colour || s == plain {
		return content
	}
	return "\x1b[" + string(s) + "m" + content + "\x1b[0m"
}

func (w *writer) notes(notes []string) {
	for _, note := range notes {
		w.line("Note: %s.", strings.TrimSuffix(rules.Plain(note), "."))
	}
}

// verdict writes a headline, then what blocks, then what warns.
func (w *writer) verdict(v *policy.Verdict, occasion string) {
	outcome, style := "no rule objects", green
	switch {
	case v.Hosted:
		w.line("%s\n", policy.HostedNotice)
		return
	case v.Has(policy.Blocks):
		outcome, style = "BLOCKED", red
	case v.WouldDeny():
		outcome, style = "would be BLOCKED, but for audit mode", yellow
	case len(v.Gaps) > 0:
		outcome, style = "NOT FULLY CHECKED", yellow
	case v.Outcome() == v1alpha1.Warn:
		outcome, style = "no rule blocks it, but there are warnings", yellow
	}
	from := ""
	if !v.Update.Current.IsZero() && !v.Update.Underway {
		from = " from " + v.Update.Current.String()
	}
	w.line("Update%s to %s%s: %s\n", from, v.Update.Name(), occasion, w.paint(style, outcome))

	for _, blocks := range []bool{true, false} {
		heading := "Warnings:\n"
		if blocks || !v.Has(policy.Blocks) {
			heading = ""
		}
		for _, finding := range v.Findings {
			if (finding.Effect == policy.Blocks) == blocks {
				w.line("%s%s", heading, finding.Paragraph())
				heading = ""
			}
		}
	}
	for _, notice := range v.Notices() {
		w.line("  %s\n", text.Capitalize(notice))
	}
	if skipped := v.SkippedNotice(); skipped != "" {
		w.line("  %s\n", text.Capitalize(skipped))
	}
}
