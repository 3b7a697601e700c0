// Package text makes strings from users and clusters safe to show, in prose and in shell commands.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Listed is the number of items that List names. It only counts the others.
const Listed = 3

// maxShortBytes is enough for any valid name, and for a sentence or two of an error.
const maxShortBytes = 300

// Line returns s as one line of printable text, with its URLs redacted.
func Line(s string) string {
	if printable(s) {
		return Redact(s)
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(s, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return Redact(strings.Join(words, " "))
}

// Clip shortens s to at most limit bytes and marks the cut. It redacts URLs first, because the start of a user name
// looks like a host.
func Clip(s string, limit int) string {
	const mark = "..."
	s = Redact(s)
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:max(limit-len(mark), 0)], "") + mark
}

// Short bounds a value that comes from a user, a cluster or an error, so that the value can be part of a message.
func Short(s string) string { return Clip(strings.TrimSpace(s), maxShortBytes) }

// Quote returns s as one shell word, written in printable characters, with its URLs redacted.
func Quote(s string) string {
	s = Redact(s)
	if s != "" && !strings.ContainsFunc(s, specialToShell) {
		return s
	}
	// Square brackets are also escaped, because in a message they mark the name of a rule.
	if printable(s) && !strings.Contains(s, "[") {
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var word strings.Builder
	for _, b := range []byte(s) {
		if specialToShell(rune(b)) {
			fmt.Fprintf(&word, `\x%02x`, b)
		} else {
			word.WriteByte(b)
		}
	}
	return "$'" + word.String() + "'"
}

// Command returns a command line that passes these words, with their URLs redacted, when pasted into a shell.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// List names the first few of total items: "a and b", or "a, b, c and 3 more".
func List(items []string, total int) string {
	items = items[:min(len(items), Listed)]
	if total > len(items) {
		return strings.Join(items, ", ") + " and " + strconv.Itoa(total-len(items)) + " more"
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Count returns "1 node" or "2 nodes".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Named returns "node a" or "nodes a and b".
func Named(noun string, names []string) string {
	if len(names) != 1 {
		noun += "s"
	}
	return noun + " " + List(names, len(names))
}

// Sentence starts a clause with a capital letter and ends it with one full stop.
func Sentence(clause string) string { return Capitalize(strings.TrimRight(clause, ". ")) + "." }

// Capitalize starts s with a capital letter.
func Capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:size]) + s[size:]
}

func printable(s string) bool {
	// Nearly all text is plain ASCII, which needs no decoding.
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
		}
	}
	return true
}

func specialToShell(r rune) bool {
	alphanumeric := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9')
	return !alphanumeric && !strings.ContainsRune("-_./:=@,+", r)
}
