package documents

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// names gives KIND/NAME for each object. It skips the one named "unwanted", and refuses those named "bad".
type names struct{}

func (names) Glance(object Unparsed) Glance[string] {
	header, known := object.Header()
	return Glance[string]{Skip: known && header.Metadata.Name == "unwanted"}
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
		"a skipped item":  "kind: ToyList\nitems:\n- " + a + "\n- metadata:\n    name: unwanted\n  spec:\n    {{\n- " + b,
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
	outlined, _ := outline([]byte(lookalikes), headerFields)
	assert.Equal(t, "kind: Toy\nmetadata:\n  name: a\n", string(outlined))
}

// FuzzOutline holds an outline to the parser, on objects with any text in them, as oc would write them.
func FuzzOutline(f *testing.F) {
	f.Add("images", "a\nimages:\n- b\n\n# c\n  kept: 'd", true)
	f.Add("a: b", " leading\n\n\n", false)
	fields := kind.Fields{"status": {"kept": nil, "part": {"kept": nil}}}
	f.Fuzz(func(t *testing.T, key, value string, asItem bool) {
		around := func(inner any) map[string]any {
			return map[string]any{"a": value, "b" + key: []any{value}, "kept": value, "images": map[string]any{"kept": value}, "part": inner, "z": value}
		}
		var object any = map[string]any{"spec": around(nil), "status": around(around([]any{around(nil)})), "tail": value}
		if asItem {
			object = []any{object}
		}
		text, err := yaml.Marshal(object)
		if err != nil {
			t.Skip()
		}
		whole, err := yaml.YAMLToJSON(text)
		require.NoError(t, err)
		narrow, err := yaml.YAMLToJSON(narrowed(text, fields))
		require.NoError(t, err)
		for _, path := range [][]string{{"status", "kept"}, {"status", "part", "kept"}} {
			require.Equal(t, string(Field(withoutBrackets(whole), path...)), string(Field(withoutBrackets(narrow), path...)))
		}
	})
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
