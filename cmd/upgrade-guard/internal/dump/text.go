package dump

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// prompt matches a line such as "[me@host ~]$ oc get nodes -o yaml", with or without the command, or a Markdown fence.
var prompt = regexp.MustCompile(`^(\[[^\]"]*\][$#]|[\w@:~/.-]*\$|PS [^>]*>)( (oc|kubectl) .*| *)$|^\x60{3}\w*$`)

// decodeText turns the UTF-16 that PowerShell writes, with or without a byte-order mark, into UTF-8.
func decodeText(stream *bufio.Reader) io.Reader {
	var order unicode.Endianness
	switch start, _ := stream.Peek(2); {
	case len(start) < 2:
		return stream
	case string(start) == "\xff\xfe", start[0] != 0 && start[1] == 0:
		order = unicode.LittleEndian
	case string(start) == "\xfe\xff", start[0] == 0 && start[1] != 0:
		order = unicode.BigEndian
	default:
		return stream
	}
	return transform.NewReader(stream, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
}

// normalize undoes what editors and consoles do to text. It copies only what needs a change.
func normalize(data []byte) []byte {
	for _, swap := range [][2]string{{"\ufeff", ""}, {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}} {
		if bytes.Contains(data, []byte(swap[0])) {
			data = bytes.ReplaceAll(data, []byte(swap[0]), []byte(swap[1]))
		}
	}
	if !utf8.Valid(data) { // A message re-saved in a legacy code page.
		data = bytes.ToValidUTF8(data, []byte("?"))
	}
	return bytes.TrimRight(data, "\x1a")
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

// isPrompt spares the pattern a whole dump, which in JSON can be one line.
func isPrompt(line []byte) bool { return len(line) <= 1024 && prompt.Match(line) }
