package cluster_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// BenchmarkPodChange is for profiling the snapshot that follows a change to one of 150,000 pods. Each pod has a label of its own.
func BenchmarkPodChange(b *testing.B) {
	const workloads, replicas = 10_000, 15
	for _, namespaces := range []int{10_000, 1500, 15} {
		b.Run(fmt.Sprint(namespaces, " namespaces"), func(b *testing.B) {
			c := New("4.18.20", Nodes("worker", replicas))
			var nodeNames []string
			for i := range replicas {
				nodeNames = append(nodeNames, fmt.Sprint("worker-", i))
			}
			ownLabel := EachPod(func(pod *corev1.Pod) { pod.Labels["instance"] = pod.Name })
			for i := range workloads {
				Workload(fmt.Sprintf("team-%d/app-%d", i%namespaces, i), "max=1", nodeNames, ownLabel)(c)
			}
			objects := c.Trimmed()
			now := c.Now
			items := objects.Listings[drain.PodKind.Resource].Items()
			var pods kind.Store
			pods.Replace(slices.Clone(items))
			objects.Listings[drain.PodKind.Resource] = pods.Listing(kind.Coverage{})
			snapshot := cluster.NewSnapshot(objects, nil, now)
			for i := 0; b.Loop(); i++ {
				item := items[i*997%len(items)]
				pods.Delete(item.Key)
				pods.Put(item)
				objects.Listings = maps.Clone(objects.Listings)
				objects.Listings[drain.PodKind.Resource] = pods.Listing(kind.Coverage{})
				snapshot = snapshot.Next(objects, now)
			}
		})
	}
}
