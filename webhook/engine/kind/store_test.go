package kind_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

func TestAStoreListsItsObjectsAndEveryNamespaceThatChanged(t *testing.T) {
	pods := kind.Declare(kind.Resource{}, func(pod *corev1.Pod) string { return pod.Spec.NodeName })
	letter := rapid.SampledFrom([]string{"a", "b", "c"})
	items := rapid.Custom(func(t *rapid.T) kind.Item {
		item, err := pods.Trim(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: letter.Draw(t, "namespace"), Name: letter.Draw(t, "name")},
			Spec:       corev1.PodSpec{NodeName: letter.Draw(t, "node")},
		})
		require.NoError(t, err)
		return item
	})
	random.Check(t, func(t *rapid.T) {
		var store kind.Store
		var before kind.Listing
		want := map[types.NamespacedName]kind.Item{}
		for range 10 {
			itemsBefore := before.Items()
			touched := map[string]bool{}
			for _, item := range rapid.SliceOfN(items, 0, 3).Draw(t, "items") {
				old, existed := want[item.Key]
				changed := !existed || !old.SameValue(item)
				want[item.Key] = item
				switch rapid.IntRange(0, 2).Draw(t, "operation") {
				case 0:
					require.Equal(t, changed, store.Put(item))
				case 1:
					store.Replace(slices.Collect(maps.Values(want)))
				case 2:
					changed = existed
					delete(want, item.Key)
					require.Equal(t, changed, store.Delete(item.Key))
				}
				if changed {
					touched[item.Key.Namespace] = true
				}
			}
			after := store.Listing(kind.Coverage{})
			require.Equal(t, kind.NewListing(slices.Collect(maps.Values(want)), kind.Coverage{}).Items(), after.Items())
			require.Equal(t, itemsBefore, before.Items(), "a listing is immutable")
			// A namespace that gained an object and lost it again is in neither listing.
			maps.DeleteFunc(touched, func(name string, _ bool) bool { return before.Part(name) == nil && after.Part(name) == nil })
			require.ElementsMatch(t, slices.Collect(maps.Keys(touched)), after.ChangedSince(before))
			before = after
		}
	})
}
