package release

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var digest = "sha256:" + strings.Repeat("ab", 32)

func TestTaggedVersion(t *testing.T) {
	for name, c := range map[string]struct{ reference, want string }{
		"one architecture":          {"example.com/release:4.18.20-x86_64", "4.18.20"},
		"multi-architecture":        {"example.com/release:4.18.20-multi", "4.18.20"},
		"both suffixes":             {"example.com/release:4.18.20-multi-aarch64", "4.18.20"},
		"release candidate":         {"example.com:5000/release:4.19.0-rc.1-ppc64le", "4.19.0-rc.1"},
		"OKD tag and digest":        {"example.com/okd:4.20.0-okd-scos.4@" + digest, "4.20.0-okd-scos.4"},
		"tag is not a version":      {"example.com/release:latest", ""},
		"tag has no patch number":   {"example.com/release:4.18", ""},
		"version in the repository": {"example.com:5000/4.18.20@" + digest, ""},
	} {
		t.Run(name, func(t *testing.T) {
			image, err := ParseImage(c.reference)
			require.NoError(t, err)
			assert.Equal(t, c.want, image.TaggedVersion().String())
		})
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
