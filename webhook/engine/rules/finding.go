package rules

import (
	"cmp"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const maxMessageBytes = 2000

// Finding is one problem, and the way out of it.
type Finding struct {
	Rule string
	// Blocks is the rule's own opinion, before any policy. Of an update under way, it says that the finding holds it now.
	Blocks  bool
	Message string
	Fix     Fix
	Nodes   nodes.Set
	// Objects are the others that the finding is about, as NAMESPACE/NAME or NAME.
	Objects []string
	// Since is when the problem began. It is set only for an update under way, and only if it is known.
	Since time.Time
	// OfDegradedPool is set if the finding tells of a Degraded pool, which makes the operator machine-config unwell too.
	OfDegradedPool bool

	// public is a message with no name from the cluster in it. It is all that a stranger is told.
	public string
	// unflattened is the message with the line breaks of the text that it quotes, if that has any. It is not safe to show.
	unflattened string
}

// MessageLines returns the message in parts. If it quotes a list, each further part is one of the items.
func (f *Finding) MessageLines() []string {
	var lines []string
	for line := range strings.Lines(cmp.Or(f.unflattened, f.Message)) {
		if line = strings.TrimSpace(Plain(line)); line != "" {
			lines = append(lines, strings.TrimPrefix(line, "* "))
		}
	}
	return lines
}

// WithPreface returns the finding with some words before its message.
func (f *Finding) WithPreface(words string) Finding {
	prefaced := *f
	prefaced.Message = words + f.Message
	if f.unflattened != "" {
		prefaced.unflattened = words + f.unflattened
	}
	return prefaced
}

// Fix is what to do about a finding, in order.
type Fix []Step

// Step is an instruction, and the command for it if there is one.
type Step struct{ Text, Command string }

// String returns the fix with each command indented on a line of its own, ready to paste.
func (f Fix) String() string {
	var b strings.Builder
	f.WriteLines(&b, "")
	return b.String()
}

// WriteLines adds the fix's String to a longer text, with an indent before each line but the first.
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

// OneLine returns the fix for places that cannot hold a line break.
func (f Fix) OneLine() string {
	var parts []string
	for _, step := range f {
		parts = append(parts, step.Text)
		if step.Command != "" {
			parts = append(parts, "`"+step.Command+"`")
		}
	}
	return strings.Join(parts, " ")
}

// Plain makes prose that quotes a user or the cluster safe to show: it returns one
// printable line in which nothing passes for the [name] that introduces a finding.
func Plain(prose string) string {
	prose = text.Line(prose)
	if strings.Contains(prose, "[") {
		for _, name := range Names() {
			prose = strings.ReplaceAll(prose, "["+name+"]", "("+name+")")
		}
	}
	return prose
}

// anonymous keeps only what a stranger may see. It copies what is allowed, so a new field is hidden until it is added here.
func (f *Finding) anonymous() Finding {
	return Finding{
		Rule:           f.Rule,
		Blocks:         f.Blocks,
		OfDegradedPool: f.OfDegradedPool,
		Message:        cmp.Or(f.public, "the details are withheld from a review that lacks the ClusterVersion's UID."),
	}
}

// sanitize is applied to every finding, so that no rule can forget it. Commands are made safe by text.Command.
func (f *Finding) sanitize() {
	if strings.Contains(f.Message, "\n") {
		f.unflattened = text.Clip(f.Message, maxMessageBytes)
	}
	f.Message = text.Clip(Plain(f.Message), maxMessageBytes)
	for i := range f.Objects {
		f.Objects[i] = text.Line(f.Objects[i])
	}
	for i := range f.Fix {
		f.Fix[i].Text = text.Clip(Plain(f.Fix[i].Text), maxMessageBytes)
	}
}
