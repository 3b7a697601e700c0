package release

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var digest = "sha256:" + strings.Repeat("ab", 32)

func TestTaggedVersion(t *testing.T) {
	for reference, want := range map[string]string{
		"example.com/release:4.18.20-x86_64":           "4.18.20",
		"example.com/release:4.18.20-multi":            "4.18.20",
		"example.com/release:4.18.20-multi-aarch64":    "4.18.20",
		"example.com:5000/release:4.19.0-rc.1-ppc64le": "4.19.0-rc.1",
		"example.com/okd:4.20.0-okd-scos.4@" + digest:  "4.20.0-okd-scos.4",
		"example.com/release:latest":                   "",
		"example.com/release:4.18":                     "",
		"example.com:5000/4.18.20@" + digest:           "",
	} {
		image, err := ParseImage(reference)
		require.NoError(t, err)
		assert.Equal(t, want, image.TaggedVersion().String(), reference)
	}
}

func FuzzParseImage(f *testing.F) {
	f.Add("example.com:5000/release:4.18.20-x86_64@" + digest)
	f.Add("[::1]:5000/release@sha256:short")
	f.Fuzz(func(t *testing.T, reference string) {
		if image, err := ParseImage(reference); err == nil {
			require.True(t, strings.HasSuffix(reference, image.Digest))
			require.Contains(t, reference, image.Tag)
			require.True(t, strings.HasPrefix(image.Tag, image.TaggedVersion().String()))
		}
	})
}
