package rules

import (
	"cmp"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const maxMessageBytes = 2000

// Reason is a stable CamelCase code for one kind of problem. The manual lists the reasons of each rule.
type Reason string

// Finding is one problem that a rule found, and the fix for the problem.
// A finding states facts. Package policy decides what effect those facts have on a request.
type Finding struct {
	Rule   string
	Reason Reason

	// Nodes and Objects are the subjects of the finding. Each object is NAMESPACE/NAME or NAME.
	Nodes   nodes.Set
	Objects []string

	// Certain is set if the problem is certain and lasting. By default, only a certain finding can refuse a request.
	Certain bool
	// BlocksProgress is set if the problem is blocking the update that is in progress now.
	BlocksProgress bool
	// Since is when the problem began. It is set only for an update in progress, and only if the time is known.
	Since time.Time
	// ExplainedBy is set if the problem is only a symptom. It is the reason of the findings that show the cause.
	ExplainedBy Reason

	// Message is one or more complete sentences. A rule may put each item of a quoted list on a line of its own.
	// After Rule.Run, the message is one line, and MessageLines still has the items.
	Message string
	Fix     Fix

	// part tells apart the findings on different parts of one object, such as the webhooks of a configuration.
	part string
	// sparesNextUpdate is set if the problem blocks progress, but has stopped no rollout and would not stop the next one.
	sparesNextUpdate bool
	// public is a message that has no name from the cluster in it. An unverified caller sees only this message.
	public string
	// lines is set if the rule wrote the message on several lines.
	lines []string
}

// MessageLines returns the message in parts. If the message quotes a list, each part after the first is one item.
func (f *Finding) MessageLines() []string {
	if f.lines == nil {
		return []string{f.Message}
	}
	return f.lines
}

// Fix lists what to do about a finding, in order.
type Fix []Step

// Step is an instruction in complete sentences, and the command that carries it out, if there is one.
type Step struct{ Text, Command string }

// String returns the step on one line, for places that cannot hold a line break.
func (s Step) String() string {
	if s.Command == "" {
		return s.Text
	}
	return s.Text + " `" + s.Command + "`"
}

// String returns the fix with each command indented on a line of its own, ready to paste.
func (f Fix) String() string {
	var b strings.Builder
	f.WriteLines(&b, "")
	return b.String()
}

// WriteLines adds the result of String to a longer text, with an indent before each line except the first.
func (f Fix) WriteLines(b *strings.Builder, indent string) {
	newLine := "\n" + indent
	for i, step := range f {
		if i > 0 {
			b.WriteString(newLine)
		}
		b.WriteString(step.Text)
		if step.Command != "" {
			b.WriteString(newLine)
			b.WriteString("  ")
			b.WriteString(step.Command)
		}
	}
}

// Plain makes prose that quotes a user or the cluster safe to show. It returns one printable line
// in which no text can be mistaken for the [rule-name] that introduces a finding.
func Plain(prose string) string {
	prose = text.Line(prose)
	if strings.Contains(prose, "[") {
		for _, name := range CommandNames() {
			prose = strings.ReplaceAll(prose, "["+name+"]", "("+name+")")
		}
	}
	return prose
}

// anonymous keeps only what an unverified caller may see.
// It copies the fields that are allowed, so a new field stays hidden until it is added here.
func (f *Finding) anonymous() Finding {
	return Finding{
		Rule:        f.Rule,
		Reason:      f.Reason,
		Certain:     f.Certain,
		ExplainedBy: f.ExplainedBy,
		Message:     cmp.Or(f.public, "The details are not shown, because the request could not be verified as coming from the API server."),
	}
}

// sanitize makes the prose of a finding safe to show. Rule.Run calls it for every finding, so no rule has to.
// Commands are made safe when text.Command builds them.
func (f *Finding) sanitize() {
	message := text.Clip(f.Message, maxMessageBytes)
	if strings.Contains(message, "\n") {
		for line := range strings.Lines(message) {
			if line = strings.TrimSpace(Plain(line)); line != "" {
				f.lines = append(f.lines, strings.TrimPrefix(line, "* "))
			}
		}
	}
	f.Message = text.Clip(Plain(f.Message), maxMessageBytes)
	for i := range f.Fix {
		f.Fix[i].Text = text.Clip(Plain(f.Fix[i].Text), maxMessageBytes)
	}
}
