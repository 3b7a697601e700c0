package dump

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

type smallObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int `json:"size"`
	} `json:"spec"`
}

func declare(group, resource, kindName string, r kind.Resource) kind.Typed[string] {
	r.GVR = schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}
	r.Kind = kindName
	r.Namespaced = true
	if kindName == "ClusterServiceVersion" {
		return kind.Declare(r, func(o *metav1.PartialObjectMetadata) string { return kind.KeyOf(o).String() })
	}
	return kind.Declare(r, func(o *smallObject) string { return kind.KeyOf(o).String() })
}

var (
	budgets = declare("policy", "poddisruptionbudgets", "PodDisruptionBudget", kind.Resource{Dump: kind.DumpHints{ShortName: "pdb", Insights: "pdbs", PlatformOnly: true}})
	pods    = declare("", "pods", "Pod", kind.Resource{})
	acks    = declare("", "configmaps", "ConfigMap", kind.Resource{Only: kind.Selection{Namespace: "config", Name: "acks"}})
	gates   = declare("", "configmaps", "ConfigMap", kind.Resource{Only: kind.Selection{Namespace: "managed", Name: "gates"}})
	addons  = declare("operators.coreos.com", "clusterserviceversions", "ClusterServiceVersion",
		kind.Resource{Only: kind.Selection{Labels: "!olm.copiedFrom"}, Dump: kind.DumpHints{Marker: "maxOpenShiftVersion"}})
	machines = declare("kubevirt.io", "virtualmachineinstances", "VirtualMachineInstance", kind.Resource{Optional: true})

	testKinds = Kinds{
		cluster.VersionKind.Resource, cluster.SignatureKind.Resource, cluster.PolicyKind.Resource, cluster.InfrastructureKind.Resource,
		cluster.OperatorKind.Resource, cluster.ValidatingWebhookKind.Resource, nodes.NodeKind.Resource, nodes.PoolKind.Resource,
		acks.Resource, gates.Resource, pods.Resource, budgets.Resource, addons.Resource, machines.Resource,
	}
)

func versions(c *Contents) []*configv1.ClusterVersion {
	return cluster.VersionKind.Values(c.Objects.Listings[cluster.VersionKind.Resource].Items())
}

// manifest writes an object with the key NAMESPACE/NAME. The lines follow its name.
func manifest(resource kind.Typed[string], key string, lines ...string) []byte {
	namespace, name, _ := strings.Cut(key, "/")
	return fmt.Appendf(nil, "---\napiVersion: %s\nkind: %s\nmetadata:\n  namespace: %s\n  name: %s\n%s\n",
		resource.GVR.GroupVersion(), resource.Kind, namespace, name, strings.Join(lines, "\n"))
}

func TestDeclaredKinds(t *testing.T) {
	const unparsable, platform = "spec:\n  {{", "only the platform's PodDisruptionBudgets"
	budget := manifest(budgets, "a/web")
	copied := manifest(addons, "a/copy", "  labels: {olm.copiedFrom: b}")
	for name, c := range map[string]struct {
		dump   tree
		kind   kind.Typed[string]
		want   []string
		extent kind.Extent
		why    string
	}{
		"one name in two namespaces": {dump: tree{"x.yaml": slices.Concat(budget, manifest(budgets, "b/web"))}, kind: budgets, want: []string{"a/web", "b/web"}},
		"absent":                     {kind: budgets, extent: kind.Missing, why: "the files contain no PodDisruptionBudgets"},
		"absent and optional":        {kind: machines},
		"an empty typed list":        {dump: tree{"d/x.json": []byte(`{"apiVersion":"policy/v1","kind":"PodDisruptionBudgetList","items":null}`)}, kind: budgets},
		"an empty list, named":       {dump: tree{"d/pdb.yaml": []byte("apiVersion: v1\nitems: []\nkind: List\n")}, kind: budgets},
		"an empty list, unnamed":     {dump: tree{"d/x.yaml": []byte("apiVersion: v1\nitems: []\nkind: List\n")}, kind: budgets, extent: kind.Missing},
		"a page": {
			dump: tree{"x.yaml": []byte("apiVersion: policy/v1\nitems:\n- metadata: {namespace: a, name: web}\nkind: PodDisruptionBudgetList\nmetadata: {continue: more}\n")},
			kind: budgets, want: []string{"a/web"}, extent: kind.Partial, why: "x.yaml: the list is only one page",
		},
		"a must-gather": {
			dump: tree{
				"mg/namespaces/a/policy/poddisruptionbudgets.yaml": budget, "mg/namespaces/b/policy/poddisruptionbudgets/db.yaml": manifest(budgets, "b/db"),
				"mg/plugin/extra.yaml": manifest(budgets, "c/db"),
			},
			kind: budgets, want: []string{"a/web", "b/db", "c/db"}, extent: kind.Partial, why: platform,
		},
		"a must-gather and a dump": {dump: tree{"mg/namespaces/a/policy/poddisruptionbudgets.yaml": budget, "x.yaml": budget}, kind: budgets, want: []string{"a/web"}},
		"Insights, with no kind": {
			dump: tree{"i.tar": tree{"config/pdbs/a/web.json": []byte(`{"metadata":{"namespace":"a","name":"web"}}`)}.tar()},
			kind: budgets, want: []string{"a/web"}, extent: kind.Partial, why: platform,
		},
		"a broken file that only might matter": {
			dump: tree{"d/x.txt": slices.Concat(budget, manifest(budgets, "a/b", unparsable))},
			kind: budgets, extent: kind.Partial, why: "x.txt: line",
		},
		"one ConfigMap": {dump: tree{"x.yaml": slices.Concat(manifest(acks, "config/acks"), manifest(gates, "managed/gates"), manifest(acks, "other/acks"))}, kind: acks, want: []string{"config/acks"}},
		"not the other": {dump: tree{"x.yaml": manifest(acks, "config/acks")}, kind: gates, extent: kind.Missing, why: "no ConfigMap gates"},
		"copies are left out": {
			dump: tree{"mg/namespaces/a/operators.coreos.com/clusterserviceversions.yaml": slices.Concat(
				copied, manifest(addons, "a/own", "  annotations: {maxOpenShiftVersion: '4.18'}"))},
			kind: addons, want: []string{"a/own"},
		},
		"a file without the marker is not parsed": {
			dump: tree{"mg/namespaces/a/operators.coreos.com/clusterserviceversions/b.yaml": manifest(addons, "a/b", unparsable)},
			kind: addons,
		},
		"only copies": {dump: tree{"x.yaml": copied}, kind: addons},
		"pods in a must-gather": {
			dump: tree{"-": tree{
				"namespaces/a/core/pods.yaml": manifest(pods, "a/web-0"), "namespaces/a/policy/poddisruptionbudgets.yaml": budget, "namespaces/b/core/pods.yaml": manifest(pods, "b/db-0"),
			}.tar()},
			kind: pods, want: []string{"a/web-0", "b/db-0"},
		},
		"pods in a dump": {dump: tree{"x.yaml": manifest(pods, "b/db-0")}, kind: pods, want: []string{"b/db-0"}},
		"no pods":        {kind: pods, extent: kind.Missing, why: "the files contain no pods"},
	} {
		t.Run(name, func(t *testing.T) {
			dump := tree{"all.yaml": YAML(sample().List())}
			maps.Copy(dump, c.dump)
			got, err := dump.read(t)
			require.NoError(t, err)
			listing := got.Objects.Listings[c.kind.Resource]
			assert.Equal(t, c.want, c.kind.Values(listing.Items()))
			assert.Equal(t, c.extent, listing.Extent)
			assert.Contains(t, listing.Why, c.why)
		})
	}
}

func TestAFileThatIsNamedOrHasAKindsNameIsReadWhole(t *testing.T) {
	broken := manifest(budgets, "a/b", "spec: {{")
	for name, content := range map[string][]byte{
		"workloads.yaml":                    broken,
		"workloads":                         manifest(budgets, "a/b", "spec: {size: big}"),
		"notes.md":                          []byte("a: b: c\n"),
		"refused.yaml":                      []byte("error: You must be logged in to the server\n"),
		"d/pdb.yaml":                        nil,
		"d/namespaces/a/workloads/pdb.yaml": nil,
		"d/pdb.txt":                         broken,
		"d/workloads.yaml":                  broken,
		"d/config/pdbs/a/web":               []byte(`{"metadata":`),
		"mg/namespaces/b/core/pods.yaml":    []byte("{{"),
		"mg/namespaces/config/core/configmaps.yaml": []byte("{{"),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tree{"all.yaml": YAML(sample().List()), name: content}.read(t)
			assert.ErrorContains(t, err, name+": ")
		})
	}
}

func TestAFileIsUsedWholeOrNotAtAll(t *testing.T) {
	got, err := tree{"case/all.txt": append(YAML(sample().List()), "---\na: b: c\n"...)}.read(t)
	require.NoError(t, err)
	assert.Empty(t, versions(got))
	assert.Empty(t, nodes.NodeKind.In(got.Objects.Listings))
	assert.Contains(t, strings.Join(got.Notes, ""), "skipped case/all.txt: line")
}

func TestAnObjectWithNoStatusYet(t *testing.T) {
	c := sample()
	c.Version.UID, c.Pools[1].UID = "1", "2"
	for name, object := range map[string]any{"ClusterVersion": c.Version, "MachineConfigPool": c.Pools[1]} {
		t.Run(name, func(t *testing.T) {
			text, _, _ := bytes.Cut(YAML(object), []byte("\nstatus:"))
			got, err := tree{"a.yaml": append(text, '\n')}.read(t)
			require.NoError(t, err)
			assert.Equal(t, 1, len(versions(got))+len(nodes.PoolKind.In(got.Objects.Listings)))
			assert.Contains(t, strings.Join(got.Notes, ""), "has no status")
			_, err = tree{"a.yaml": slices.Concat(text, []byte("\nstatus:\n"))}.read(t)
			assert.ErrorContains(t, err, "truncated")
		})
	}
}

func TestTimestampsAsYAMLLibrariesWriteThem(t *testing.T) {
	for _, written := range []string{"2025-01-01 00:00:00+00:00", "2025-01-01 00:00:00", "2025-01-01 01:00:00.000+01", "2025-01-01 00:00:00 Z"} {
		t.Run(written, func(t *testing.T) {
			got, err := tree{"a.yaml": []byte("kind: Node\nmetadata: {name: a}\nstatus:\n  conditions:\n  - lastHeartbeatTime: " + written + "\n")}.read(t)
			require.NoError(t, err)
			assert.Equal(t, "2025-01-01 00:00:00 +0000 UTC", got.Time.UTC().String())
		})
	}
}

func TestTheCauseIsNamed(t *testing.T) {
	const forbidden = "Error from server (Forbidden): nodes is forbidden: User \"me\" cannot list\n"
	aliases := "kind: Node\nmetadata: {name: a}\nx: &x " + strings.Repeat("a", 200_000) + "\ny: [" + strings.Repeat("*x,", 20_000) + "]\n"
	for content, want := range map[string]string{
		string(YAML(sample().List())) + forbidden:               "without 2>&1",
		"Warning: deprecated\n" + string(JSON(sample().List())): `line 1 is a message that oc wrote to standard error ("Warning: deprecated")`,
		"apiVersion: v1\nkind: NODE\nmetadata:\n  name: a\n":    `the kind "NODE" should be Node`,
		"k\x00i\x00n\x00d\x00":                                  "UTF-16 without a byte-order mark",
		aliases:                                                 "aliases expand to more than the limit of 64 MiB",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := tree{"a.yaml": []byte(content)}.read(t)
			assert.ErrorContains(t, err, want)
		})
	}
	got, err := tree{"case/mg.tar.zst": []byte("\x28\xb5\x2f\xfd....")}.read(t)
	require.NoError(t, err)
	assert.Equal(t, []string{"skipped case/mg.tar.zst: zstd, bzip2, 7z and rar archives are not supported; unpack the archive and use the resulting folder"}, got.Notes)
}
