package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// tree maps paths to their content.
type tree map[string][]byte

func sample() *Cluster {
	return New("4.18.20", Offer("4.19.7"), NotUpgradeable("Gate", "größer — als"), Pool("worker", Paused), Nodes("infra", 2, Roles("infra"), FullSize))
}

// mustGather arranges a cluster as oc adm inspect does, together with files that only look relevant.
func mustGather(c *Cluster) tree {
	const root = "must-gather.local.1/example-com-image/"
	const scoped = root + "cluster-scoped-resources/"
	gathered := tree{
		scoped + "config.openshift.io/nodes/cluster.yaml":                    []byte("apiVersion: config.openshift.io/v1\nkind: Node\nmetadata: {name: cluster}\n"),
		scoped + "apiextensions.k8s.io/customresourcedefinitions/nodes.yaml": []byte("{{ not YAML"),
		scoped + "core/nodes/._worker-0.yaml":                                []byte("\x00\x05\x16\x07"),
		scoped + "config.openshift.io/clusterversions.yaml":                  YAML(map[string]any{"apiVersion": "config.openshift.io/v1", "kind": "ClusterVersionList", "items": []any{c.Version}}),
		root + "namespaces/default/core/events.yaml":                         []byte("involvedObject:\n  kind: Node\n  name: a\nkind: Event\n\t"),
		root + "host_service_logs/kubelet.log":                               []byte("kind: Node"),
		root + "insights-data/upload.tar.gz":                                 []byte("\x1f\x8b truncated"),
	}
	for _, object := range c.Objects() {
		gvk := object.GetObjectKind().GroupVersionKind()
		if gvk.Group == "" {
			gvk.Group = "core"
		}
		gathered[scoped+gvk.Group+"/"+strings.ToLower(gvk.Kind)+"s/"+object.GetName()+".yaml"] = append([]byte("---\n"), YAML(object)...)
	}
	return gathered
}

// insights arranges a cluster as an Insights archive, where some objects have no kind.
func insights(c *Cluster) tree {
	c.Version.Kind, c.Version.APIVersion, c.Infrastructure.Kind, c.Infrastructure.APIVersion = "", "", "", ""
	c.Infrastructure.Status.InfrastructureName = "example"
	packed := tree{"config/version.json": JSON(c.Version), "config/infrastructure.json": JSON(c.Infrastructure), "config/id": []byte("1")}
	for _, node := range c.Nodes {
		node.Kind, node.APIVersion = "", ""
		packed["config/node/"+node.Name+".json"] = JSON(node)
	}
	for _, pool := range c.Pools {
		packed["config/machineconfigpools/"+pool.Name+".json"] = JSON(pool)
	}
	for _, operator := range c.Operators {
		packed["config/clusteroperator/"+operator.Name+".json"] = JSON(operator)
	}
	return packed
}

// withoutExtensions names the files as Insights did in 2020. It gives the nodes' files a domain.
func withoutExtensions(files tree) tree {
	renamed := tree{}
	for name, content := range files {
		name = strings.TrimSuffix(name, ".json")
		if strings.HasPrefix(name, "config/node/") {
			name += ".example.com"
		}
		renamed[name] = content
	}
	return renamed
}

// read writes the files to a new working folder, and reads the paths, or else each top-level name.
func (fs tree) read(t *testing.T, paths ...string) (*Contents, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	var tops []string
	for _, name := range slices.Sorted(maps.Keys(fs)) {
		top, _, _ := strings.Cut(name, "/")
		tops = append(tops, top)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, fs[name], 0o600))
	}
	if len(paths) == 0 {
		paths = slices.Compact(tops)
	}
	return Read(paths, testKinds, archive.Options{Stdin: bytes.NewReader(fs["-"])})
}

// Packing in memory cannot fail, and a test would notice if it did.

func (fs tree) tar() []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(fs)) {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(fs[name]))})
		_, _ = w.Write(fs[name])
	}
	_ = w.Close()
	return packed.Bytes()
}

func (fs tree) zip() []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for name, content := range fs {
		entry, _ := w.Create(name)
		_, _ = entry.Write(content)
	}
	_ = w.Close()
	return packed.Bytes()
}

func gzipped(data []byte) []byte {
	return compressed(data, func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })
}

func xzipped(data []byte) []byte {
	return compressed(data, func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) })
}

func compressed(data []byte, open func(io.Writer) (io.WriteCloser, error)) []byte {
	var packed bytes.Buffer
	w, _ := open(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}
