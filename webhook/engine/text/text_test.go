package text

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"as  it is, ünchanged":    "as  it is, ünchanged",
		"two\r\n  lines\n":        "two lines",
		"\x1b[2Jclear\x07":        "[2Jclear",
		"right\u202eto\u2028left": "right to left",
		"bad \xff byte":           "bad ? byte",
	} {
		assert.Equal(t, want, Line(in))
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
