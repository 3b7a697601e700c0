package documents

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAPlainListOfImagesIsDropped(t *testing.T) {
	const start, end = "status:\n  images:\n", "  nodeInfo:\n    osImage: a\n"
	for _, list := range []string{
		"  - names:\n    - a\n    sizeBytes: 1\n  - names:\n    - b\n",
		"    - names:\n        - a\n\n# a remark\n      sizeBytes: 1\n",
	} {
		require.Equal(t, start+end, string(withoutImages([]byte(start+list+end))))
		require.Equal(t, start, string(withoutImages([]byte(start+list))), "a cut in the list still shows")
	}
	for _, text := range []string{
		start + "  - names:\n    - &first a\n  other: *first\n",
		start + "  - names:\n    - 'a\n  b'\n" + end,
		start + "  - name: a\n" + end,
		"status:\n  other-images:\n  - names:\n    - a\n",
		"status:\n  # images:\n  - names:\n    - a\n",
		"- images:\n  - names:\n    - a\n  kind: Other\n",
	} {
		require.Equal(t, text, string(withoutImages([]byte(text))))
	}
}
