package release_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

func TestSignedImage(t *testing.T) {
	digest := Digest("4.19.7")
	claim := Claim("4.19.7-x86_64", digest)
	padded := func(size int) []byte { return append(bytes.Repeat([]byte(" "), size), claim...) }
	for name, c := range map[string]struct {
		signature []byte
		want      string
	}{
		"valid":                       {Sign(claim), "4.19.7"},
		"large":                       {Sign(padded(60 << 10)), "4.19.7"},
		"decompresses past the limit": {Sign(padded(64 << 10)), ""},
		"compressed twice":            {Compress(Sign(claim)), ""},
		"of another digest":           {Sign(Claim("4.19.7-x86_64", Digest("4.19.8"))), ""},
		"of another type":             {Sign(bytes.Replace(claim, []byte("atomic"), []byte("cosign"), 1)), ""},
		"with no version":             {Sign(Claim("latest", digest)), ""},
		"not JSON":                    {Sign([]byte("hello")), ""},
		"not signed":                  {claim, ""},
		"truncated":                   {Sign(claim)[:100], ""},
		"empty":                       {nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, release.SignedImage(c.signature, digest).TaggedVersion().String())
		})
	}
}

func FuzzSignedImage(f *testing.F) {
	signature := Sign(Claim("4.19.7-x86_64", Digest("4.19.7")))
	f.Add(signature)
	f.Add(Compress(signature))
	f.Add([]byte("\xcb\x08b\x00\x00\x00\x00\x00{}"))
	f.Fuzz(func(t *testing.T, signature []byte) {
		require.Zero(t, release.SignedImage(signature, Digest("never signed")))
	})
}
