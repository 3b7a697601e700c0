package rules_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestWrongArchitecture(t *testing.T) {
	x86, arm := Architecture("amd64"), Architecture("arm64")
	mixed := New("4.18.20", Nodes("master", 3, Roles("master"), x86), Nodes("worker", 3, x86), Nodes("arm", 2, Roles("worker"), arm), Signed("4.19.7"))
	onArm := New("4.18.20", Nodes("master", 1, Roles("master"), arm), Nodes("worker", 1, Label("kubernetes.io/arch", "arm64")), Nodes("win", 1, Windows, x86))
	armWorkers := []found{{reason: rules.ArchitectureMismatch, effect: policy.Refuses, nodes: []string{"arm-0", "arm-1"}}}
	cases{
		"by its tag":                   {mixed, To("example.com/release:4.19.7-x86_64"), armWorkers},
		"a patch":                      {mixed, To("example.com/release:4.18.22-amd64"), armWorkers},
		"by its signature":             {mixed, To(Mirrored("4.19.7")), armWorkers},
		"beside a version":             {mixed, configv1.Update{Version: "4.19.7", Image: Mirrored("4.19.7")}, armWorkers},
		"the signature beats the tag":  {mixed, To("example.com/release:4.19.7-multi@" + Digest("4.19.7")), armWorkers},
		"multi":                        {mixed, To("example.com/release:4.19.7-multi"), nil},
		"a tag that does not say":      {mixed, To("example.com/release:4.19.7"), nil},
		"nodes that do not say":        {New("4.18.20"), To("example.com/release:4.19.7-s390x"), nil},
		"aarch64, and Windows is free": {onArm, To("example.com/release:4.19.7-aarch64"), nil},
		"the control plane":            {onArm, To("example.com/release:4.19.7-x86_64"), []found{{reason: rules.ArchitectureMismatch, effect: policy.Refuses, nodes: []string{"master-0", "worker-0"}}}},
	}.run(t, "wrong-architecture")
}
