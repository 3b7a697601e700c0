package documents

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, content string) ([]Object, error) {
	t.Helper()
	text, err := Read(strings.NewReader(content))
	require.NoError(t, err)
	return Parse(text)
}

// names returns KIND/NAME for each object, including the items of lists.
func names(objects []Object) []string {
	var all []string
	for _, object := range objects {
		if object.IsList {
			all = append(all, names(object.Items)...)
		} else {
			all = append(all, object.Kind+"/"+object.Metadata.Name)
		}
	}
	return all
}

func TestObjectsAreFoundInOrder(t *testing.T) {
	const a, b = `{"kind":"Toy","metadata":{"name":"a"}}`, `{"kind":"Toy","metadata":{"name":"b"}}`
	for name, content := range map[string]string{
		"JSON lines":       a + "\n" + b,
		"an array":         "[" + a + "," + b + "]",
		"YAML documents":   "---\n" + a + "\n...\n---\n" + b,
		"a typed list":     "kind: ToyList\r\nitems:\r\n- metadata: {name: a}\r\n- metadata: {name: b}\r\n",
		"an indented list": "items:\n  - " + a + "\n\n# a comment\n  - " + b + "\nkind: List\n",
		"a shared anchor":  "kind: List\nitems:\n- kind: &k Toy\n  metadata: {name: a}\n- kind: *k\n  metadata: {name: b}\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parse(t, content)
			require.NoError(t, err)
			assert.Equal(t, []string{"Toy/a", "Toy/b"}, names(got))
		})
	}
}

func TestAnObjectKnowsItsLine(t *testing.T) {
	for name, content := range map[string]string{
		"YAML": "kind: ToyList\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\n",
		"JSON": "{\n\"items\": [\n{\"kind\": \"A\"},\n{\"kind\": \"B\"}]}",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parse(t, content)
			require.NoError(t, err)
			assert.EqualError(t, got[0].Items[1].WithLine(errors.New("rejected")), "line 4: rejected")
		})
	}
}

func TestTheFirstErrorIsReported(t *testing.T) {
	list := "kind: ToyList\nitems:\n" + strings.Repeat("- metadata: {name: a}\n", 50) + strings.Repeat("- text\n", 50)
	for range 20 {
		_, err := parse(t, list)
		require.EqualError(t, err, "line 53: the value is not a Kubernetes object")
	}
}

func TestTextAfterTheFirstValueIsAnError(t *testing.T) {
	const toy = `{"kind":"Toy","metadata":{"name":"a"}}`
	for name, content := range map[string]string{
		"a message between JSON values": toy + "\nNo resources found\n" + toy,
		"JSON values after a comment":   "# a comment\n" + toy + "\n" + toy,
		"JSON values after a marker":    "---\n" + toy + "\n" + toy,
		"an indented start":             "  kind: Toy\n  metadata: {name: a}\nspec: {}\n",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := parse(t, content)
			assert.ErrorContains(t, err, "line ")
		})
	}
}

func TestSharedAnchorsAreRejectedInALargeList(t *testing.T) {
	_, err := parse(t, "kind: ToyList\nitems:\n- metadata: &m {name: a}\n- metadata: *m\n# "+strings.Repeat("x", maxUnsplitListBytes))
	assert.ErrorContains(t, err, "line 4: list items can share a YAML anchor only if the list is within the limit of 4 MiB")
}

// FuzzSplitList checks that splitting a list gives the same items as parsing it in one piece, whatever text the items contain.
func FuzzSplitList(f *testing.F) {
	f.Add("items", "a\nitems:\n- b\n\n# c\n---\n  d: 'e")
	f.Add("a: b", " leading\n\n\n")
	f.Fuzz(func(t *testing.T, key, value string) {
		item := map[string]any{"spec": map[string]any{"a" + key: []string{value}}, "tail": value}
		text, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{item, item}})
		if err != nil {
			t.Skip()
		}
		whole, err := yaml.YAMLToJSON(text)
		require.NoError(t, err)
		got, err := Parse(text)
		require.NoError(t, err)
		require.Len(t, got[0].Items, 2)
		require.Equal(t, string(Field(whole, "items")), "["+string(got[0].Items[0].JSON)+","+string(got[0].Items[1].JSON)+"]")
	})
}
