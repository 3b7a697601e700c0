package cluster

import (
	"cmp"
	"math/big"
	"math/bits"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// NamespaceSet is an immutable set of namespaces. It needs one bit for each namespace of the cluster, so that hundreds
// of webhooks can each select thousands of namespaces. The zero value is empty.
type NamespaceSet struct {
	// names holds the sorted names of all namespaces. Bit i of members is set if names[i] is in the set. All sets
	// share one pointer, so that reflect.DeepEqual compares the names only once.
	names   *[]string
	members big.Int
}

// Len returns the number of namespaces in the set.
func (s NamespaceSet) Len() int {
	count := 0
	for _, word := range s.members.Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}

// Has reports whether a namespace is in the set.
func (s NamespaceSet) Has(name string) bool {
	if s.names == nil {
		return false
	}
	i, found := slices.BinarySearch(*s.names, name)
	return found && s.members.Bit(i) == 1
}

// String names the first few namespaces, as in "namespaces a, b, c and 7 more".
func (s NamespaceSet) String() string {
	count := s.Len()
	if count == 1 {
		return text.Named("namespace", s.first(1))
	}
	return "namespaces " + text.List(s.first(text.Listed), count)
}

func (s NamespaceSet) first(limit int) []string {
	var names []string
	for i, word := range s.members.Bits() {
		for ; word != 0 && len(names) < limit; word &= word - 1 {
			names = append(names, (*s.names)[i*bits.UintSize+bits.TrailingZeros(uint(word))])
		}
	}
	return names
}

func (s NamespaceSet) intersection(other NamespaceSet) NamespaceSet {
	both := NamespaceSet{names: s.names}
	both.members.And(&s.members, &other.members)
	return both
}

// namespaceIndex finds the namespaces that a selector matches without testing every namespace.
type namespaceIndex struct {
	namespaces []*namespace
	all        NamespaceSet
	platform   NamespaceSet
	// byKey has an entry for each label key that a selector has used.
	byKey map[string]*labelIndex
}

// labelIndex holds the positions of the namespaces that have one label key.
type labelIndex struct {
	withKey big.Int
	byValue map[string][]int
	// withValue caches the entries of byValue that a selector has used, as bits.
	withValue map[string]*big.Int
}

// newNamespaceIndex indexes the namespaces, and ignores nil entries.
func newNamespaceIndex(namespaces []*namespace, isPlatform func(name string) bool) *namespaceIndex {
	x := &namespaceIndex{byKey: map[string]*labelIndex{}}
	x.namespaces = slices.DeleteFunc(slices.Clone(namespaces), func(n *namespace) bool { return n == nil })
	slices.SortFunc(x.namespaces, func(a, b *namespace) int { return cmp.Compare(a.name, b.name) })
	names := make([]string, len(x.namespaces))
	for i, n := range x.namespaces {
		names[i] = n.name
		addBit(&x.all.members, i)
		if isPlatform(n.name) {
			addBit(&x.platform.members, i)
		}
	}
	x.all.names = &names
	x.platform.names = &names
	return x
}

// selectedBy returns the namespaces that match a selector, which must come from a metav1.LabelSelector.
func (x *namespaceIndex) selectedBy(selector labels.Selector) NamespaceSet {
	selected := NamespaceSet{names: x.all.names}
	requirements, selectsAny := selector.Requirements()
	if selectsAny {
		selected.members.Set(&x.all.members)
	}
	for _, r := range requirements {
		label := x.label(r.Key())
		labelled := &label.withKey
		if values := r.ValuesUnsorted(); len(values) > 0 {
			labelled = label.withAnyOf(values)
		}
		if r.Operator() == selection.NotIn || r.Operator() == selection.DoesNotExist {
			selected.members.AndNot(&selected.members, labelled)
		} else {
			selected.members.And(&selected.members, labelled)
		}
	}
	return selected
}

func (x *namespaceIndex) label(key string) *labelIndex {
	if x.byKey[key] == nil {
		label := &labelIndex{byValue: map[string][]int{}, withValue: map[string]*big.Int{}}
		for i, n := range x.namespaces {
			if value, found := n.label(key); found {
				addBit(&label.withKey, i)
				label.byValue[value] = append(label.byValue[value], i)
			}
		}
		x.byKey[key] = label
	}
	return x.byKey[key]
}

func (l *labelIndex) withAnyOf(values []string) *big.Int {
	union := new(big.Int)
	for _, value := range values {
		if l.withValue[value] == nil {
			l.withValue[value] = new(big.Int)
			for _, i := range l.byValue[value] {
				addBit(l.withValue[value], i)
			}
		}
		union.Or(union, l.withValue[value])
	}
	return union
}

func addBit(set *big.Int, i int) { set.SetBit(set, i, 1) }
