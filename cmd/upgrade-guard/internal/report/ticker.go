package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Ticker shows the progress of an update while status waits. On a terminal, it redraws the progress in place.
// Elsewhere, it writes one line for each change.
type Ticker struct {
	out     io.Writer
	options Options
	// shown is what is on the terminal, or the last line without its time.
	shown string
}

// NewTicker returns a ticker that writes to out. If the options have a width, out is assumed to be a terminal.
func NewTicker(out io.Writer, options Options) *Ticker { return &Ticker{out: out, options: options} }

// Seen shows the current progress.
func (t *Ticker) Seen(result *source.Result) {
	if t.options.Width == 0 {
		t.log(summaryOf(result.Progress))
		return
	}
	p := &textPage{Options: t.options}
	(*Status)(result).describeProgress(p)
	t.draw(p)
}

// Failed says that the cluster cannot be read at the moment. On a terminal, the message replaces the progress, which may
// no longer be true.
func (t *Ticker) Failed(err error) {
	line := "Cannot read the cluster. Trying again. The error is: " + text.Short(err.Error())
	if t.options.Width == 0 {
		t.log(line)
		return
	}
	p := &textPage{Options: t.options}
	p.paragraph(line)
	t.draw(p)
}

// Clear removes the progress, so that the report can follow.
func (t *Ticker) Clear() {
	if t.options.Width == 0 {
		if t.shown != "" {
			t.write("\n")
		}
		return
	}
	rows := 0
	for line := range strings.Lines(t.shown) {
		// A line that is wider than the terminal takes several rows.
		rows += 1 + max(visibleWidth(strings.TrimSuffix(line, "\n"))-1, 0)/t.options.Width
	}
	if rows > 0 {
		t.write(fmt.Sprintf("\x1b[%dA\x1b[J", rows)) // The cursor goes up, and all below it is erased.
	}
	t.shown = ""
}

func (t *Ticker) draw(p *textPage) {
	if page := p.String(); page != t.shown {
		t.Clear()
		t.shown = page
		t.write(page)
	}
}

func (t *Ticker) log(line string) {
	if line != t.shown {
		t.shown = line
		t.write(time.Now().UTC().Format(time.RFC3339) + " " + rules.Plain(line) + "\n")
	}
}

// write ignores an error. Writing the report that follows fails with the same error, and returns it.
func (t *Ticker) write(s string) { _, _ = io.WriteString(t.out, s) }

// summaryOf returns one line that changes whenever the update takes a step.
func summaryOf(s *progress.Status) string {
	if s.Pending {
		return fmt.Sprintf("%s: %s is not accepted yet", s.State, s.To)
	}
	counts := []string{fmt.Sprintf("operators %d/%d", s.Operators.Updated, s.Operators.Total)}
	for _, pool := range s.Pools {
		if pool.Total > 0 {
			counts = append(counts, fmt.Sprintf("%s %d/%d", pool.Name, pool.Updated, pool.Total))
		}
	}
	line := fmt.Sprintf("%s: %s", s.State, strings.Join(counts, ", "))
	var working []string
	for _, work := range s.Working {
		working = append(working, work.Node+" "+string(work.Phase))
	}
	if len(working) > 0 {
		line += "; " + text.List(working, len(working))
	}
	return line
}
