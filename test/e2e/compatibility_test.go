package e2e

import (
	"encoding/json"
	"os"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// released holds what release 0b565d7 installed, stored and printed. It is never regenerated.
const released = "testdata/0b565d7/"

func decodeReleased(t *testing.T, file string, into any) {
	t.Helper()
	data, err := os.ReadFile(released + file)
	require.NoError(t, err)
	require.NoError(t, yaml.UnmarshalStrict(data, into))
}

// assertKeeps fails unless now has every field of before, with the same value. Messages may be reworded.
func assertKeeps(t *testing.T, before, now any, path string) {
	t.Helper()
	switch before := before.(type) {
	case map[string]any:
		require.IsType(t, before, now, path)
		for key, value := range before {
			require.Contains(t, now, key, path)
			if key != "message" && key != "fix" && key != "notes" {
				assertKeeps(t, value, now.(map[string]any)[key], path+"."+key)
			}
		}
	case []any:
		require.Len(t, now, len(before), path)
		for i, value := range before {
			assertKeeps(t, value, now.([]any)[i], path)
		}
	default:
		assert.Equal(t, before, now, path)
	}
}

func TestWhatTheReleaseStoredAndDumpedStillWorks(t *testing.T) {
	var stored v1alpha1.UpgradePolicy
	var overridden configv1.ClusterVersion
	decodeReleased(t, "policy.yaml", &stored)
	decodeReleased(t, "override.yaml", &overridden)

	e := bare(t, localcluster.Options{})
	objects := New(current, offers, stranded, Nodes("virtual", 1, Roles(), Label("type", "virtual-kubelet"), Kubelet("v1.19.10")), Policy(stored.Spec))
	objects.Version.Annotations = overridden.Annotations
	e.install("enforce", objects)
	restored := e.policy()
	restored.Status = stored.Status
	e.ok(e.Client.Status().Update(t.Context(), restored))
	e.guard = e.startGuard()

	assert.Equal(t, stored.Spec, e.policy().Spec)
	assert.Equal(t, stored.Status.Recent, e.awaitCondition(v1alpha1.ConditionValid, "AsExpected").Recent)
	assert.Contains(t, e.run("oc adm upgrade --to "+minor), "[unpooled-nodes] overridden: 2 nodes (infra-0 and infra-1)")

	for file, command := range map[string]struct {
		arguments string
		code      int
	}{"check.json": {"check", 1}, "plan.json": {"plan --to 4.20", 0}} {
		result := e.Admin.Run(t.Context(), "upgrade-guard "+command.arguments+" -o json -f test/e2e/"+released+"dump.yaml")
		assert.Equal(t, command.code, result.Code, result.Stderr)
		var before, now any
		decodeReleased(t, file, &before)
		e.ok(json.Unmarshal([]byte(result.Stdout), &now))
		assertKeeps(t, before, now, file)
	}
}
