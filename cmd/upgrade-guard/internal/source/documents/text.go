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

const (
	// MaxBytes is the size limit for one file. It is more than three times the size of 5,000 nodes as indented JSON.
	MaxBytes = 512 << 20

	maxQuotedBytes = 200
	maxPromptBytes = 1024
)

// ErrTooLarge is the error for a file that is larger than MaxBytes.
var ErrTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)

// prompt matches a line such as "[me@host ~]$ oc get nodes -o yaml", with or without the command, or a Markdown code fence.
var prompt = regexp.MustCompile(`^(\[[^\]"]*\][$#]|[\w@:~/.-]*\$|PS [^>]*>)( (oc|kubectl) .*| *)$|^\x60{3}\w*$`)

// ocMessage matches the start of a line that oc writes to standard error.
var ocMessage = regexp.MustCompile(`^(Warning: |[Ee]rror: |Error from server|No resources found|Unable to connect to |The connection to the server |[IWE]\d{4} \d\d:)`)

// AsUTF8 decodes text according to its byte-order mark, because PowerShell writes UTF-16. Text without a mark is read as UTF-8.
func AsUTF8(content io.Reader) io.Reader {
	return transform.NewReader(content, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Text is the content of a file, with Unix line endings.
type Text []byte

// Read reads UTF-8 content to its end, and removes what editors and terminals have added. Line numbers do not change.
func Read(content io.Reader) (Text, error) {
	data, err := io.ReadAll(io.LimitReader(content, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	data = replace(data, "\ufeff", "") // Concatenated files can have a byte-order mark in the middle.
	for _, lineEnding := range []string{"\r\r\n", "\r\n", "\r"} {
		data = replace(data, lineEnding, "\n")
	}
	data = bytes.TrimRight(data, "\x1a") // The Windows copy command ends a file with Ctrl-Z.
	return withoutPrompts(data), nil
}

// replace is like bytes.ReplaceAll, but does not copy the data if there is nothing to replace.
func replace(data []byte, old, replacement string) []byte {
	if !bytes.Contains(data, []byte(old)) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(old), []byte(replacement))
}

// withoutPrompts blanks the first and last lines if they were copied from a terminal or a ticket together with the output.
func withoutPrompts(data []byte) []byte {
	// A whole JSON dump can be a single line, so long lines are not searched.
	isPrompt := func(line []byte) bool { return len(line) <= maxPromptBytes && prompt.Match(line) }
	if first, _, _ := bytes.Cut(data, []byte("\n")); isPrompt(first) {
		data = data[len(first):]
	}
	trimmed := bytes.TrimRight(data, "\n")
	if last := bytes.LastIndexByte(trimmed, '\n') + 1; isPrompt(trimmed[last:]) {
		data = data[:last]
	}
	return data
}

// TruncatedError returns an error that says that the text ends too early, and on which line.
func (t Text) TruncatedError() error {
	return fmt.Errorf("line %d: the file is truncated", t.lineAt(len(bytes.TrimRight(t, "\n"))))
}

// CapturedMessageError returns an error that quotes the first warning or error from oc in the text, or nil if there is none.
func (t Text) CapturedMessageError() error {
	number := 0
	for line := range bytes.Lines(t) {
		number++
		if line[0] != ' ' && ocMessage.Match(line) {
			return fmt.Errorf("line %d is a message that oc wrote to standard error (%q); create the dump again without 2>&1",
				number, text.Clip(string(bytes.TrimSpace(line)), maxQuotedBytes))
		}
	}
	return nil
}

func (t Text) lineAt(offset int) int {
	return 1 + bytes.Count(t[:min(max(offset, 0), len(t))], []byte("\n"))
}
