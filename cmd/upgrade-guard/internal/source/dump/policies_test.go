package dump

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const policyHeader = "apiVersion: upgradeguard.io/v1alpha1\nkind: UpgradePolicy\nmetadata: {name: cluster}\n"

func TestTheGuardsWebhookRequiresThePolicy(t *testing.T) {
	for name, c := range map[string]struct {
		webhook string
		beside  tree
		want    kind.Extent
	}{
		"no policy":       {webhook: "upgrade-guard", want: kind.Missing},
		"another webhook": {webhook: "other"},
		"a policy":        {webhook: "upgrade-guard", beside: tree{"p.yaml": []byte(policyHeader)}},
		"an empty list":   {webhook: "upgrade-guard", beside: tree{"upgradepolicies.yaml": []byte("apiVersion: v1\nitems: []\nkind: List\n")}},
		"a broken policy": {webhook: "other", beside: tree{"d/p.txt": []byte(policyHeader + "spec: {{")}, want: kind.Partial},
	} {
		t.Run(name, func(t *testing.T) {
			files := tree{"hooks.yaml": []byte("kind: ValidatingWebhookConfiguration\nmetadata: {name: " + c.webhook + "}\n")}
			maps.Copy(files, c.beside)
			got, err := files.read(t)
			require.NoError(t, err)
			assert.Equal(t, c.want, got.Objects.Coverage(cluster.PolicyKind.Resource).Extent)
		})
	}
}

func TestAPolicyThatWouldMeanSomethingElseIsRefused(t *testing.T) {
	for spec, want := range map[string]string{
		"allowedVersions: !=4.19.7":                         "line 5: YAML reads !=4.19.7 as a tag and ignores it; put the whole value in quotes",
		"allowedVersions: != 4.19.7":                        "quotes",
		"allowedVersions: !=4.19.7 <4.21":                   "quotes",
		"allowedVersions: !=4.19.7, !=4.19.8":               "quotes",
		"allowedVersions: >=4.19":                           "the value >=4.19 needs quotes",
		"allowedVersions: ''":                               "must not be empty",
		"allowedVersions:":                                  "allowedVersions is empty",
		"<<: {mode: Audit}\n  mode: Audit\n  mode: Enforce": `line 7: key "mode" already set`,
	} {
		t.Run(spec, func(t *testing.T) {
			_, err := tree{"p.yaml": []byte(policyHeader + "spec:\n  " + spec + "\n")}.read(t)
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestAKeyOverridesAMergedOne(t *testing.T) {
	const spec = "spec:\n  allowedVersions: '!=4.19.7'\n  rules:\n  - &a {name: paused-pool, mode: Audit}\n  - <<: *a\n    name: stalled-pool\n"
	got, err := tree{"p.yaml": []byte(policyHeader + spec)}.read(t)
	require.NoError(t, err)
	assert.Equal(t, new("!=4.19.7"), got.Policy.Spec.AllowedVersions)
	assert.EqualValues(t, "stalled-pool", got.Policy.Spec.Rules[1].Name)
	assert.EqualValues(t, "Audit", got.Policy.Spec.Rules[1].Mode)
}
