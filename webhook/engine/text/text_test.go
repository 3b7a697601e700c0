package text

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLine(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"printable text":   {"as  it is, ünchanged", "as  it is, ünchanged"},
		"line breaks":      {"two\r\n  lines\n", "two lines"},
		"terminal escapes": {"\x1b[2Jclear\x07", "[2Jclear"},
		"Unicode controls": {"right\u202eto\u2028left", "right to left"},
		"invalid UTF-8":    {"bad \xff byte", "bad ? byte"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, Line(c.in)) })
	}
}

func TestSentence(t *testing.T) {
	for name, c := range map[string]struct{ clause, want string }{
		"a clause":                         {"pods were not read", "Pods were not read."},
		"a sentence":                       {"Pods were not read. ", "Pods were not read."},
		"a first letter that is not ASCII": {"élan is down", "Élan is down."},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, Sentence(c.clause)) })
	}
}

func TestClip(t *testing.T) {
	assert.Equal(t, "123456", Clip("123456", 6))
	assert.Equal(t, "123...", Clip("1234567", 6))
	assert.Equal(t, "é...", Clip("éééé", 6), "a character is never split")
}

func TestCommandPassesEachWordThroughAShell(t *testing.T) {
	words := []string{"plain-1.2/x", "", "two words", "it's", "$(id)", "`id`", "a;b", "*", "~", "!!", "line\nbreak", "[downgrade]", "\x1b\xff", `back\slash`, "ü"}
	command := Command(append([]string{"printf", `%s\0`}, words...)...)
	assert.Equal(t, command, Line(command), "the command is one printable line")
	assert.NotContains(t, command, "[")

	out, err := exec.CommandContext(t.Context(), "bash", "-c", command).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(words, "\x00")+"\x00", string(out))
}

func TestList(t *testing.T) {
	names := []string{"a", "b", "c", "d"}
	assert.Equal(t, "a", List(names[:1], 1))
	assert.Equal(t, "a and b", List(names[:2], 2))
	assert.Equal(t, "a, b and c", List(names[:3], 3))
	assert.Equal(t, "a, b, c and 1 more", List(names, 4))
	assert.Equal(t, "a, b, c and 4997 more", List(names[:3], 5000))
}
