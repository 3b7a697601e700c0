package documents

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// names gives KIND/NAME for each object. It skips the one named "unwanted", and refuses those named "bad".
type names struct{}

func (names) Skip(object Unparsed) ([]string, bool) {
	header, known := object.Header()
	return nil, known && header.Metadata.Name == "unwanted"
}

func (names) Opens(Object) bool { return true }

func (names) Object(object Object) ([]string, error) {
	if object.Metadata.Name == "bad" {
		return nil, errors.New("refused")
	}
	return []string{object.Kind + "/" + object.Metadata.Name}, nil
}

func (names) List(Header, []string) []string { return nil }

func (names) CheckEnd([]string) error { return nil }

func TestObjectsAreFoundInOrder(t *testing.T) {
	const a, b = `{"kind":"Toy","metadata":{"name":"a"}}`, `{"kind":"Toy","metadata":{"name":"b"}}`
	for name, content := range map[string]string{
		"JSON lines":      a + "\n" + b,
		"an array":        "[" + a + "," + b + "]",
		"YAML documents":  "---\n" + a + "\n...\n---\n" + b,
		"a typed list":    "kind: ToyList\r\nitems:\r\n- metadata: {name: a}\r\n- metadata: {name: b}\r\n",
		"a shared anchor": "kind: List\nitems:\n- kind: &k Toy\n  metadata: {name: a}\n- kind: *k\n  metadata: {name: b}\n",
		"a skipped item":  "kind: ToyList\nitems:\n- " + a + "\n- metadata:\n    name: unwanted\n  spec: {{\n- " + b,
	} {
		got, err := Decode(NewText([]byte(content)), names{})
		require.NoError(t, err, name)
		assert.Equal(t, []string{"Toy/a", "Toy/b"}, got, name)
	}
}

func TestTheFirstErrorIsReportedWithItsLine(t *testing.T) {
	const item = "- metadata: {name: %s}\n"
	list := "kind: ToyList\nitems:\n" + strings.Repeat(fmt.Sprintf(item, "good"), 50) + strings.Repeat(fmt.Sprintf(item, "bad"), 50)
	for range 20 {
		_, err := Decode(NewText([]byte(list)), names{})
		require.EqualError(t, err, "line 53: refused")
	}
}

func TestNothingAfterTheFirstValueIsLost(t *testing.T) {
	const toy = `{"kind":"Toy","metadata":{"name":"a"}}`
	for _, content := range []string{
		toy + "\nNo resources found\n" + toy,
		"# a remark\n" + toy + "\n" + toy,
		"---\n" + toy + "\n" + toy,
		"  kind: Toy\n  metadata: {name: a}\nspec: {}\n",
		"  kind: Toy\n  metadata: {name: unwanted}\nspec: {}\n",
	} {
		_, err := Decode(NewText([]byte(content)), names{})
		assert.ErrorContains(t, err, "line ", content)
	}
}

func TestAnOutlineStandsOnlyForOneWholeObject(t *testing.T) {
	const unwanted = "- kind: Toy\n  metadata:\n    name: unwanted\n  spec: {}\n"
	got, err := Decode(NewText([]byte(unwanted+"- {kind: Toy, metadata: {name: a}}\n")), names{})
	require.NoError(t, err)
	assert.Contains(t, got, "Toy/a")

	_, known := Unparsed{YAML: []byte(unwanted + "  status: *shared\n"), converter: &converter{}}.Header()
	assert.False(t, known)

	const lookalikes = "kind: Toy\nmetadata:\n  annotations:\n    a: |\n      labels:\n        b: c\n  name: a\ntext: |\n  kind: Other\n  metadata:\n    name: b\n"
	assert.Equal(t, "kind: Toy\nmetadata:\n  name: a\n", string(outline([]byte(lookalikes))))
}

func TestSharedAnchorsAreRefusedInALargeList(t *testing.T) {
	list := "kind: ToyList\nitems:\n- metadata: &m {name: a}\n- metadata: *m\n# " + strings.Repeat("x", maxWholeListBytes)
	_, err := Decode(NewText([]byte(list)), names{})
	assert.ErrorContains(t, err, "line 4: the item uses a YAML anchor from outside itself, in a list past the limit of 4 MiB")
}

func TestAPipeIsLoadedIntoItsOwnSize(t *testing.T) {
	content := bytes.Repeat([]byte("0123456"), chunkBytes)
	data, err := Load(bytes.NewReader(content), -1)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(content, data))
	assert.Equal(t, len(content), cap(data))
}
