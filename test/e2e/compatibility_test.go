package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// These folders hold what the release of that commit stored and printed. They are never regenerated.
const (
	firstRelease  = "testdata/0b565d7/"
	secondRelease = "testdata/fd8cd40/"
)

// decodeWhole fails if the file has a field that the type lacks.
func decodeWhole(t *testing.T, file string, into any) {
	t.Helper()
	data, err := os.ReadFile(file)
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

func TestStoredPoliciesAndOverridesOpenWhole(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{firstRelease, secondRelease} {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			var stored v1alpha1.UpgradePolicy
			var overridden configv1.ClusterVersion
			decodeWhole(t, folder+"policy.yaml", &stored)
			decodeWhole(t, folder+"override.yaml", &overridden)

			virtual := Nodes("virtual", 1, Roles(), Label("type", "virtual-kubelet"), Kubelet("v1.19.10"))
			objects := New(current, offers, stranded, virtual, Policy(stored.Spec))
			objects.Version.Annotations = overridden.Annotations
			e := installed(t, "enforce", objects)
			restored := e.policy()
			restored.Status = *stored.Status.DeepCopy()
			e.ok(e.Client.Status().Update(t.Context(), restored))
			assert.Equal(t, stored.Spec, e.policy().Spec, "the CRD drops no field")
			assert.Equal(t, stored.Status, e.policy().Status, "the CRD drops no field")

			// The stored conditions would pass for the guard's, so they go before it starts.
			restored.Status.Conditions = nil
			e.ok(e.Client.Status().Update(t.Context(), restored))
			e.guard = e.startGuard()
			assert.Equal(t, stored.Status.Recent, e.awaitCondition(v1alpha1.ConditionValid, "AsExpected").Recent)
			assert.Regexp(t, `\[unpooled-nodes\] OVERRIDDEN: .*infra-0 and infra-1`, e.run("oc adm upgrade --to "+minor))
		})
	}
}

func TestReleasedJSONKeepsItsFields(t *testing.T) {
	// The dump holds no budgets or webhooks, which that release did not read.
	const flags = " -o json --allow-missing blocked-drain,blocking-webhook -f test/e2e/" + firstRelease + "dump.yaml"
	e := offline(t)
	for _, command := range []struct {
		arguments string
		file      string
		code      int
	}{
		{arguments: "check", file: "check.json", code: 1},
		{arguments: "plan --to 4.20", file: "plan.json", code: 0},
	} {
		e.step(command.arguments, func(e *env) {
			result := e.Admin.Run(e.t.Context(), "upgrade-guard "+command.arguments+flags)
			assert.Equal(e.t, command.code, result.Code, result.Stderr)
			var before, now any
			decodeWhole(e.t, firstRelease+command.file, &before)
			e.ok(json.Unmarshal([]byte(result.Stdout), &now))
			assertKeeps(e.t, before, now, command.file)
		})
	}
}
