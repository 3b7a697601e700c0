package cluster

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestTheIndexSelectsTheSameNamespacesAsTheSelector(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var namespaces []*namespace
	var sets []labels.Set
	for i := range 150 {
		name := fmt.Sprintf("team-%03d", i)
		set := labels.Set{corev1.LabelMetadataName: name, pick("a", "b"): pick("", "x"), pick("b", "c"): pick("x", "y")}
		namespaces = append(namespaces, namespaceOf(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}}))
		sets = append(sets, set)
	}
	index := newNamespaceIndex(namespaces, func(string) bool { return false })
	require.Zero(t, index.selectedBy(labels.Nothing()).Len())

	for range 500 {
		spec := &metav1.LabelSelector{}
		if random.IntN(4) == 0 {
			spec.MatchLabels = map[string]string{pick("a", "b"): pick("", "x")}
		}
		for range random.IntN(3) {
			r := metav1.LabelSelectorRequirement{
				Key:      pick("a", "b", "unused", corev1.LabelMetadataName),
				Operator: metav1.LabelSelectorOperator(pick("In", "NotIn", "Exists", "DoesNotExist")),
			}
			if r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpNotIn {
				r.Values = []string{pick("", "x", "team-000"), pick("y", "team-064", "team-149")}
			}
			spec.MatchExpressions = append(spec.MatchExpressions, r)
		}
		selector := selectorOf(spec)
		selected := index.selectedBy(selector)
		var want []string
		for _, set := range sets {
			name := set[corev1.LabelMetadataName]
			require.Equal(t, selector.Matches(set), selected.Has(name), "%s on %s", selector, set)
			if selector.Matches(set) {
				want = append(want, name)
			}
		}
		require.Equal(t, want, selected.first(len(sets)), selector)
		require.Len(t, want, selected.Len(), selector)
	}
}
