package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestWrongArchitecture(t *testing.T) {
	x86, arm := Architecture("amd64"), Architecture("arm64")
	mixed := New("4.18.20", Nodes("master", 3, Roles("master"), x86), Nodes("worker", 3, x86), Nodes("arm", 2, Roles("worker"), arm), Signed("4.19.7"))
	onArm := New("4.18.20", Nodes("master", 1, Roles("master"), arm), Nodes("worker", 1, Label("kubernetes.io/arch", "arm64")), Nodes("win", 1, Windows, x86))
	halts := `
		blocks: the image is for amd64, but 2 nodes (arm-0 and arm-1) are arm64. The update would start, and halt half-way when the platform's pods fail there.
		fix: ask for the release's multi image.`
	cases{
		"by its tag":                   {mixed, To("example.com/release:4.19.7-x86_64"), halts},
		"a patch":                      {mixed, To("example.com/release:4.18.22-amd64"), halts},
		"by its signature":             {mixed, To(Mirrored("4.19.7")), halts},
		"beside a version":             {mixed, configv1.Update{Version: "4.19.7", Image: Mirrored("4.19.7")}, halts},
		"the signature beats the tag":  {mixed, To("example.com/release:4.19.7-multi@" + Digest("4.19.7")), halts},
		"multi":                        {mixed, To("example.com/release:4.19.7-multi"), ""},
		"a tag that does not say":      {mixed, To("example.com/release:4.19.7"), ""},
		"nodes that do not say":        {New("4.18.20"), To("example.com/release:4.19.7-s390x"), ""},
		"aarch64, and Windows is free": {onArm, To("example.com/release:4.19.7-aarch64"), ""},
		"the control plane": {onArm, To("example.com/release:4.19.7-x86_64"), `
			blocks: the image is for amd64, but 2 nodes (master-0 and worker-0) are arm64. The control plane could not even unpack it.
			fix: ask for the release's arm64 image.`},
	}.run(t, "wrong-architecture")
}
