package documents

import (
	"bytes"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const maxQuotedBytes = 200

// prompt matches a line such as "[me@host ~]$ oc get nodes -o yaml", with or without the command, or a Markdown fence.
var prompt = regexp.MustCompile(`^(\[[^\]"]*\][$#]|[\w@:~/.-]*\$|PS [^>]*>)( (oc|kubectl) .*| *)$|^\x60{3}\w*$`)

// tableOrDescription matches the start of a table or a description, perhaps pasted with its command.
var tableOrDescription = regexp.MustCompile(`^\s*(.*\b(oc|kubectl) .*\n)?((NAMESPACE +)?NAME {2,}[A-Z]|Name: {2,})`)

// ocMessage matches the start of a line that oc writes to standard error.
var ocMessage = regexp.MustCompile(`^(Warning: |[Ee]rror: |Error from server|No resources found|Unable to connect to |The connection to the server |[IWE]\d{4} \d\d:)`)

// IsTableOrDescription reports whether a file starts like what oc get or oc describe print for people to read.
func IsTableOrDescription(start []byte) bool { return tableOrDescription.Match(start) }

// AsUTF8 decodes text by its byte-order mark, such as the UTF-16 that PowerShell writes.
// Any other text is read as UTF-8, in which a byte of a legacy code page becomes the replacement character.
func AsUTF8(content io.Reader) io.Reader {
	return transform.NewReader(content, transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder()))
}

// Text is the content of a file, without what editors and terminals have added.
type Text struct{ data []byte }

// NewText cleans up a file's content, which must not change afterwards.
func NewText(data []byte) *Text {
	return &Text{data: withoutPrompts(normalize(data))}
}

// EndsWithLineBreak reports whether the last line is whole.
func (t *Text) EndsWithLineBreak() bool { return bytes.HasSuffix(t.data, []byte("\n")) }

// CutShort returns the error which says that the text ends too early, and where.
func (t *Text) CutShort() error {
	end := len(bytes.TrimRight(t.data, "\n"))
	return fmt.Errorf("line %d: the file is cut short", t.lineAt(end))
}

func (t *Text) lineAt(offset int) int {
	offset = min(max(offset, 0), len(t.data))
	return 1 + bytes.Count(t.data[:offset], []byte("\n"))
}

// CapturedMessage returns an error that quotes the first of oc's own messages in the text, or nil if there is none.
func (t *Text) CapturedMessage() error {
	number := 0
	for line := range bytes.Lines(t.data) {
		number++
		if line[0] != ' ' && ocMessage.Match(line) {
			return fmt.Errorf("line %d is a message from oc, captured along with its output (%q); make the dump again without 2>&1",
				number, text.Clip(string(bytes.TrimSpace(line)), maxQuotedBytes))
		}
	}
	return nil
}

// normalize undoes what editors and consoles do to text. It copies only what needs a change.
func normalize(data []byte) []byte {
	data = replace(data, "\ufeff", "")
	data = replace(data, "\r\r\n", "\n")
	data = replace(data, "\r\n", "\n")
	data = replace(data, "\r", "\n")
	return bytes.TrimRight(data, "\x1a") // The copy command of Windows ends a file with Ctrl-Z.
}

// replace is bytes.ReplaceAll, without the copy when there is nothing to replace.
func replace(data []byte, old, replacement string) []byte {
	if !bytes.Contains(data, []byte(old)) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(old), []byte(replacement))
}

// withoutPrompts drops the first and last lines if they were copied from a terminal or a ticket with the output. Line numbers stay.
func withoutPrompts(data []byte) []byte {
	if first, _, _ := bytes.Cut(data, []byte("\n")); isPrompt(first) {
		data = data[len(first):]
	}
	trimmed := bytes.TrimRight(data, "\n")
	if last := bytes.LastIndexByte(trimmed, '\n') + 1; isPrompt(trimmed[last:]) {
		data = data[:last]
	}
	return data
}

// isPrompt does not search a long line, since a whole JSON dump can be one.
func isPrompt(line []byte) bool { return len(line) <= 1024 && prompt.Match(line) }
