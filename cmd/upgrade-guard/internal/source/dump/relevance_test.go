package dump

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestAPathThatOnlyLooksLikeAMustGatherIsRead(t *testing.T) {
	const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: ledger}\n"
	const indentedList = "---\napiVersion: v1\nitems:\n  - apiVersion: policy/v1\n    kind: PodDisruptionBudget\n    metadata: {name: ledger}\nkind: List\n"
	pdb := manifest(budgets, "shop/ledger")
	for path, content := range map[string][]byte{
		"namespaces/shop/workloads/poddisruptionbudgets.yaml": pdb,
		"namespaces/shop/pdb/ledger.yaml":                     pdb,
		"namespaces/shop/policy/pdb.yaml":                     pdb,
		"namespaces/shop/policy/poddisruptionbudgets.txt":     pdb,
		"namespaces/shop/pods/ledger/ledger.yaml":             pdb,
		"namespaces/shop/apps/deployments.yaml":               slices.Concat([]byte(deployment), pdb),
		"namespaces/shop/apps/all.yaml":                       []byte(deployment + indentedList),
		"namespaces/shop/core/all.json":                       []byte("[\n    {\"kind\": \"PodDisruptionBudget\", \"metadata\": {\"name\": \"ledger\"}}\n]"),
		"cluster-scoped-resources/policy/ledger.yaml":         pdb,
		"config/pdbs/ledger.txt":                              pdb,
	} {
		t.Run(path, func(t *testing.T) {
			got, err := tree{"case/all.yaml": YAML(sample().List()), "case/" + path: content}.read(t)
			require.NoError(t, err)
			assert.Equal(t, []string{"shop/ledger"}, budgets.Values(got.Objects.Listings[budgets.Resource].Items()))
		})
	}
}

func TestAMustGatherFileThatOnlyMentionsAKindIsIgnored(t *testing.T) {
	const configMap = "- kind: ConfigMap\n  data:\n    pod.yaml: '{\"kind\":\"Pod\"}'\n"
	gathered := mustGather(sample())
	gathered["mg/namespaces/openshift-etcd/core/configmaps.yaml"] = bytes.Repeat([]byte(configMap), headBytes/len(configMap)+1)
	got, err := gathered.read(t)
	require.NoError(t, err)
	assert.Empty(t, got.Notes)
}
