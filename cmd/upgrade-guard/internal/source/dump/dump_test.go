package dump

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// assertContains checks that a kind's listing contains exactly these objects, trimmed.
func assertContains[O metav1.Object](t *testing.T, got *Contents, resource *kind.Resource, objects []O) {
	t.Helper()
	var want []kind.Item
	for _, object := range objects {
		item, err := resource.Trim(object)
		require.NoError(t, err)
		want = append(want, item)
	}
	assert.ElementsMatch(t, want, got.Objects.Listings[resource].Items())
}

func TestEveryFormOfADumpReadsTheSame(t *testing.T) {
	list := YAML(sample().List())
	indented, err := json.MarshalIndent(sample().List(), "", "\t")
	require.NoError(t, err)
	crlf := bytes.ReplaceAll(list, []byte("\n"), []byte("\r\n"))
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy, text []byte) []byte {
		encoded, err := unicode.UTF16(order, bom).NewEncoder().Bytes(text)
		require.NoError(t, err)
		return encoded
	}
	var documents, lines []byte
	separate := tree{}
	for _, object := range sample().Objects() {
		documents = slices.Concat(documents, []byte("---\n# a comment\n"), YAML(object))
		lines = slices.Concat(lines, JSON(object), []byte("\n"))
		separate[object.GetName()+".yaml"] = YAML(object)
	}
	gathered, uploadFirst := mustGather(sample()), mustGather(sample())
	uploadFirst["a/upload.tgz"] = []byte("\x1f\x8b truncated")

	for name, dump := range map[string]tree{
		"a YAML list":            {"all.yaml": list},
		"a JSON list":            {"all.json": indented},
		"an array, as from jq":   {"all.json": JSON(sample().Objects())},
		"YAML documents":         {"all.yaml": slices.Concat(documents, []byte("...\n---\nkind: Pod\napiVersion: v1\nmetadata: {name: other}\n"))},
		"JSON lines":             {"all.txt": lines},
		"a file for each":        separate,
		"everything twice":       {"a.yaml": list, "b.json": indented},
		"standard input":         {"-": list},
		"no extension":           {"dump": list},
		"CRLF and a BOM":         {"all.yaml": append([]byte("\ufeff"), crlf...)},
		"PowerShell's YAML":      {"all.yaml": utf16(unicode.LittleEndian, unicode.UseBOM, crlf)},
		"big-endian JSON":        {"all.json": utf16(unicode.BigEndian, unicode.UseBOM, indented)},
		"no last line break":     {"all.yaml": bytes.TrimSpace(list)},
		"pasted from a terminal": {"all.txt": slices.Concat([]byte("[me@host ~]$ oc get -o yaml\n"), list, []byte("[me@host ~]$ \n"))},
		"pasted from a ticket":   {"-": slices.Concat([]byte("```yaml\n"), list, []byte("```\n"))},
		"pasted JSON":            {"-": slices.Concat([]byte("$ oc get -o json\n"), indented)},
		"beside broken Events":   {"case/all.yaml.xz": xzipped(list), "case/events.yaml": []byte("items:\n- involvedObject:\n    kind: Node\n    name: a\n  kind: Event\n\t")},
		"padded":                 {"mg.tgz": append(gzipped(gathered.tar()), make([]byte, 512)...)},
		"compressed":             {"all.yaml.gz": gzipped(list)},
		"a must-gather":          gathered,
		"as tar":                 {"mg.tar": gathered.tar()},
		"as tar.gz":              {"mg.tar.gz": gzipped(gathered.tar())},
		"as tar.xz":              {"mg.tar.xz": xzipped(gathered.tar())},
		"piped, with an upload":  {"-": uploadFirst.tar()},
		"piped, and nested":      {"-": tree{"mg.zip": gathered.zip()}.tar()},
		"packed, in a folder":    {"case/mg.tar.gz": gzipped(gathered.tar())},
		"as zip":                 {"mg.zip": gathered.zip()},
		"as zip, misnamed":       {"mg.tar.gz": gathered.zip()},
		"an Insights folder":     insights(sample()),
		"Insights of 2020":       {"-": withoutExtensions(insights(sample())).tar()},
		"beside another config":  {"case/all.yaml": list, "case/config/version": []byte("1.2.3\n")},
		"an Insights archive":    {"-": gzipped(insights(sample()).tar())},
		"an archive in another":  {"case/attachments.zip": tree{"insights.tgz": gzipped(insights(sample()).tar())}.zip()},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := dump.read(t)
			require.NoError(t, err)
			want := sample()
			assertContains(t, got, nodes.NodeKind.Resource, want.Nodes)
			assertContains(t, got, nodes.PoolKind.Resource, want.Pools)
			assertContains(t, got, cluster.OperatorKind.Resource, want.Operators)
			assert.Zero(t, got.Objects.Listings[nodes.NodeKind.Resource].Coverage)
			assert.Equal(t, "größer — als", versions(got)[0].Status.Conditions[0].Message)
			assert.Empty(t, got.Notes)
		})
	}
}

func TestTheNewestCopyOfAnObjectIsUsed(t *testing.T) {
	before, after := New("4.18.20"), New("4.18.20", Pool("worker", Paused))
	before.Pools[1].ResourceVersion, after.Pools[1].ResourceVersion = "9", "10"
	dump := tree{"before.yaml": YAML(before.List()), "after.yaml": YAML(after.List())}
	for _, paths := range [][]string{{"before.yaml", "after.yaml"}, {"after.yaml", "before.yaml"}} {
		t.Run(paths[0]+" first", func(t *testing.T) {
			got, err := dump.read(t, paths...)
			require.NoError(t, err)
			assert.Contains(t, nodes.PoolKind.In(got.Objects.Listings), nodes.PoolKind.In(after.Trimmed().Listings)[1])
		})
	}
}

func TestAPolicyToTryReplacesTheClusterPolicy(t *testing.T) {
	allowing := func(versions, resourceVersion string) []byte {
		policy := New("4.18.20", Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new(versions)})).Policy
		policy.ResourceVersion = resourceVersion
		return YAML(policy)
	}
	for file, dump := range map[string]tree{
		"a.yaml":      {"a.yaml": allowing("tried", ""), "dumped.yaml": allowing("stored", "7")},
		"git/a.yaml":  {"git/a.yaml": allowing("tried", ""), "dumped.yaml": allowing("stored", "7")},
		"a-copy.yaml": {"a-copy.yaml": allowing("tried", "7"), "dump/policy.yaml": allowing("stored", "8")},
	} {
		t.Run(file, func(t *testing.T) {
			got, err := dump.read(t)
			require.NoError(t, err)
			assert.Equal(t, new("tried"), got.Policy.Spec.AllowedVersions)
			assert.Equal(t, []string{"using the policy in " + file}, got.Notes)
		})
	}
	_, err := tree{"a.yaml": allowing("one", ""), "b.yaml": allowing("another", "")}.read(t)
	assert.EqualError(t, err, "a.yaml and b.yaml contain two different policies; pass only the policy that you want to apply")
}

func TestNowIsTheNewestHeartbeat(t *testing.T) {
	c := New("4.18.20")
	c.Nodes[2].Status.Conditions[0].LastHeartbeatTime.Time = c.Now.Add(time.Minute)
	got, err := tree{"-": JSON(c.List())}.read(t)
	require.NoError(t, err)
	assert.WithinDuration(t, c.Now.Add(time.Minute), got.Time, 0)
}

func TestWhatMayMatterIsNoted(t *testing.T) {
	c, later := New("4.18.20"), New("4.18.20").Nodes[0]
	manifest := YAML(c.Version)
	c.Version.ResourceVersion, later.ResourceVersion = "1", "2"
	for want, beside := range map[string]tree{
		"skipped case/wide.txt: the file is a table from oc get": {"case/wide.txt": []byte("NAME   STATUS\n")},
		"skipped job.yaml: the file contains no objects":         {"job.yaml": []byte("kind: Job\n")},
		"skipped the ClusterVersion manifest in git.yaml":        {"git.yaml": manifest},
		"did not open case/other.zip":                            {"case/other.zip": tree{}.zip()},
		"the files were created at different times":              {"friday.yaml": YAML(later)},
	} {
		t.Run(want, func(t *testing.T) {
			beside["case/all.yaml"] = YAML(c.List())
			got, err := beside.read(t)
			require.NoError(t, err)
			require.Len(t, got.Notes, 1)
			assert.Contains(t, got.Notes[0], want)
		})
	}
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	const node = "apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n"
	const policy = "apiVersion: upgradeguard.io/v1alpha1\nkind: UpgradePolicy\nmetadata: {name: cluster}\n"
	other := sample().Version
	other.Spec.ClusterID = "another"
	broken := mustGather(sample())
	broken["mg/cluster-scoped-resources/core/nodes/a.yaml"] = []byte(node + "\tlabels: {}\n")
	packed := mustGather(sample()).tar()
	var locked bytes.Buffer
	w := zip.NewWriter(&locked)
	_, err := w.CreateHeader(&zip.FileHeader{Name: "all.yaml", Flags: 0x1})
	require.NoError(t, errors.Join(err, w.Close()))

	for want, dump := range map[string]tree{
		`^nodes.yaml: the file is empty`:                 {"nodes.yaml": nil},
		`^a.json: line 2: the file is truncated$`:        {"a.json": []byte("{\"kind\": \"Node\",\n\"metadata\": {")},
		`^a.json: line 3: invalid character '\]'`:        {"a.json": []byte("{\"kind\": \"Node\",\n\n\"metadata\": ]}")},
		`^a.yaml: line 9: mapping values are not`:        {"a.yaml": []byte(node + "---\n" + node[:len(node)-1] + ": b\n")},
		`^a.yaml: line 5: .*put a line with --- between`: {"a.yaml": []byte(node + node)},
		`^a.yaml: line 1: Node "a": .*unschedulable`:     {"a.yaml": []byte(node + "spec: {unschedulable: perhaps}\n")},
		`^a.yaml: line 5: the file is truncated$`:        {"a.yaml": []byte(node + "  uid: '1'\n")},
		`^standard input: the file is a table from oc get.* Run instead: upgrade-guard collect > cluster.json$`: {
			"-": []byte("NAME       STATUS   ROLES\nworker-0   Ready    worker\n"),
		},
		`^cut.yaml: line 5: the file is truncated$`:                                                     {"cut.yaml": []byte(node + "  creationTimestamp: '2026-01-01T00:00:00Z'\n")},
		`^described: the file is .* the output of oc describe`:                                          {"described": []byte("[me@host ~]$ oc describe clusterversion\nName:         version\n")},
		`^mg.tar.zst: zstd, .* are not supported`:                                                       {"mg.tar.zst": []byte("\x28\xb5\x2f\xfd....")},
		`^p.yaml: line 1: the policy must have .*, not "upgradeguard.io/v1alpha1" and "Upgradepolicy"$`: {"p.yaml": bytes.Replace([]byte(policy), []byte("P"), []byte("p"), 1)},
		`^p.yaml: line 1: the policy must have .*, not "upgrade-guard.io/v1alpha1" and`:                 {"p.yaml": bytes.Replace([]byte(policy), []byte("guard"), []byte("-guard"), 1)},
		`^locked.zip: the archive is password-protected`:                                                {"locked.zip": locked.Bytes()},
		`^a.yaml and b.yaml are dumps of two different clusters`:                                        {"a.yaml": YAML(sample().List()), "b.yaml": YAML(other)},
		`^mg.tgz: mg/cluster-scoped-resources/core/nodes/a.yaml: line`:                                  {"mg.tgz": gzipped(broken.tar())},
		`^mg.tgz: .*the archive is truncated or damaged`:                                                {"mg.tgz": gzipped(packed)[:2000]},
		`^mg.tar: the archive is truncated or damaged`:                                                  {"mg.tar": packed[:len(packed)-1024]},
		`^mg.zip: the archive is truncated or damaged`:                                                  {"mg.zip": mustGather(sample()).zip()[:2000]},
		`^mg.zip: the file is not a tar, gzip, xz or zip archive`:                                       {"mg.zip": []byte("<html>Please log in</html>")},
		`^p.yaml: line 1: .*unknown field "spec.mdoe"$`:                                                 {"p.yaml": []byte(policy + "spec: {mdoe: Audit}\n")},
		`^p.yaml: line 1: .*spec.rules\[0\].name: Unsupported value`:                                    {"p.yaml": []byte(policy + "spec: {rules: [{name: skew}]}\n")},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := dump.read(t)
			require.Error(t, err)
			assert.Regexp(t, want, err.Error())
		})
	}
}

func TestAListTruncatedAnywhereIsRejected(t *testing.T) {
	c := New("4.18.20", Nodes("master", 1, Roles("master")), Nodes("worker", 1))
	for format, whole := range map[string][]byte{"YAML": YAML(c.List()), "JSON": JSON(c.List())} {
		t.Run(format, func(t *testing.T) {
			for size := range len(whole) - len("List\n") {
				got, err := Read([]string{"-"}, testKinds, archive.Options{Stdin: bytes.NewReader(whole[:size])})
				require.True(t, err != nil || len(versions(got)) == 0, "%s", whole[:size])
			}
		})
	}
}

func TestALegacyCodePageAffectsOnlyNonASCIICharacters(t *testing.T) {
	for name, saved := range map[string][]byte{"all.yaml": YAML(sample().List()), "all.json": JSON(sample().List())} {
		t.Run(name, func(t *testing.T) {
			legacy, err := charmap.Windows1252.NewEncoder().Bytes(saved)
			require.NoError(t, err)
			got, err := tree{name: legacy}.read(t)
			require.NoError(t, err)
			assertContains(t, got, nodes.NodeKind.Resource, sample().Nodes)
			assert.Equal(t, "gr\ufffd\ufffder \ufffd als", versions(got)[0].Status.Conditions[0].Message)
		})
	}
}

func FuzzRead(f *testing.F) {
	small := New("4.18.20", Nodes("master", 1, Roles("master")), Nodes("worker", 0), Signed("4.19.7"), Policy(v1alpha1.UpgradePolicySpec{}))
	one := tree{"config/version.json": JSON(small.Version)}
	for _, seed := range [][]byte{YAML(small.List()), JSON(small.List()), YAML(small.Nodes[0]), one.tar(), one.zip(), gzipped(one.tar())} {
		f.Add(seed)
	}
	Platform(small)
	VirtualMachine("shop/billing", "master-0", "LiveMigrate", "DisksNotLiveMigratable")(small)
	f.Add(YAML(small.List()))
	f.Add(append(YAML(small.Version), "extra: [&a [1, 2], &b [*a, *a], *b]\n"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := Read([]string{"-"}, testKinds, archive.Options{Stdin: bytes.NewReader(data)})
		if err != nil {
			require.Contains(t, err.Error(), archive.StdinName)
			return
		}
		require.Equal(t, len(nodes.NodeKind.In(got.Objects.Listings)), cluster.NewSnapshot(got.Objects, nil, got.Time).Nodes.Count())
	})
}
