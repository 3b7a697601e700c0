package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// writeDumps writes the files that the commands are timed on.
func (s *subject) writeDumps() error {
	archive, err := mustGather(s.size)
	if err != nil {
		return err
	}
	files := fstest.MapFS{
		"nodes.json":         {Data: fixture.JSON(s.objects.List())},
		"nodes.yaml":         {Data: fixture.YAML(withNodes(s.of(200)).List())},
		"must-gather.tar.gz": {Data: archive},
	}
	for i := range s.of(4) {
		name := fmt.Sprint("cluster-", i)
		c := fixture.New(current, fixture.Named(name), fixture.Platform, fixture.Nodes("worker", 6, fixture.Kubelet(oldKubelet), fixture.FullSize))
		files["fleet/"+name+".yaml"] = &fstest.MapFile{Data: fixture.YAML(c.List())}
	}
	return os.CopyFS(filepath.Join(s.Dir, "dumps"), files)
}

// mustGather returns an archive with the content that makes a real must-gather large: logs, pods, copied ClusterServiceVersions and APIRequestCounts.
func mustGather(size size) ([]byte, error) {
	c := withNodes(pools * size.of(1))
	addWorkloads(c, "openshift-", "max=1", size.of(28), 3)
	for i := range size.of(25) {
		users := make([]string, 720) // There are ten users for each hour and control-plane node.
		for j := range users {
			users[j] = fmt.Sprintf("system:serviceaccount:openshift-%d:operator-%d", j%70, i)
		}
		removedIn := ""
		if i == 0 {
			removedIn = "1.32"
		}
		fixture.Calls(fmt.Sprintf("things%d.v1beta1.example.k8s.io", i), removedIn, users...)(c)
	}
	for i := range size.of(35) {
		fixture.Addon(fmt.Sprintf("openshift-%d/operator-%d.v1", i/5, i%5), "4.18")(c)
		csv := c.Others[len(c.Others)-1]
		annotations := csv.GetAnnotations()
		annotations["alm-examples"] = strings.Repeat("  - some: example\n", 3000)
		csv.SetAnnotations(annotations)
		if i >= 5 {
			csv.SetLabels(map[string]string{"olm.copiedFrom": "openshift-0"})
		}
	}

	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	packed := tar.NewWriter(compressed)
	err := errors.Join(packed.AddFS(mustGatherFiles(c)), packed.Close(), compressed.Close())
	return archive.Bytes(), err
}

// mustGatherFiles arranges a cluster's objects in the folders of a must-gather, with a log for each pod.
func mustGatherFiles(c *fixture.Cluster) fstest.MapFS {
	files := fstest.MapFS{}
	lists := map[string][]client.Object{}
	for _, object := range c.Objects() {
		gvk := object.GetObjectKind().GroupVersionKind()
		folder := "cluster-scoped-resources"
		if object.GetNamespace() != "" {
			folder = "namespaces/" + object.GetNamespace()
		}
		path := strings.ToLower(fmt.Sprintf("image/%s/%s/%ss", folder, cmp.Or(gvk.Group, "core"), gvk.Kind))
		if gvk.Kind != "Pod" {
			files[path+"/"+object.GetName()+".yaml"] = &fstest.MapFile{Data: fixture.YAML(object)}
			continue
		}
		lists[path+".yaml"] = append(lists[path+".yaml"], object)
		path = fmt.Sprintf("image/%s/pods/%s/", folder, object.GetName())
		files[path+"pod.yaml"] = &fstest.MapFile{Data: fixture.YAML(object)}
		files[path+"main/logs/current.log"] = &fstest.MapFile{Data: logOf(512 << 10)}
	}
	for path, items := range lists {
		list := c.List()
		list.Items = items
		files[path] = &fstest.MapFile{Data: fixture.YAML(list)}
	}
	return files
}

// logOf returns lines that compress about as well as real logs do.
func logOf(size int) []byte {
	var log []byte
	for i := 0; len(log) < size; i++ {
		log = fmt.Appendf(log, "2027-01-09T21:30:%02d.%06dZ I0109 controller.go:%d] Finished syncing object %x after %dms, and will look again later\n",
			i/100%60, rand.IntN(1e6), 100+i%7, rand.Uint32(), rand.IntN(50))
	}
	return log
}
