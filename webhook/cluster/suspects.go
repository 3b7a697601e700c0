package cluster

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// maxFamilies is the most families of a namespace that are compared in pairs. With more, each is read on its own.
	maxFamilies = 8
	// maxListedValues bounds the values of one label in a request.
	maxListedValues = 100
)

// suspectPods returns the pods worth reading: those of a budget at zero, and those that two budgets may share.
// Shared pods are listed with both selectors in one request, so on a healthy cluster those lists are empty.
func suspectPods(objects Objects) Scopes {
	scopes := Scopes{}
	// A scope is read again when one of its budgets changes, as it does whenever its pods do.
	add := func(selector string, budgets ...*Budget) {
		scope := Selection{Namespace: budgets[0].Namespace, Labels: selector}
		versions := []string{scopes[scope]}
		for _, b := range budgets {
			versions = append(versions, b.resourceVersion)
		}
		scopes[scope] = strings.Join(versions, " ")
	}
	for _, budgets := range byNamespace(BudgetKind.From(objects)) {
		selected := map[string]bool{}
		for _, b := range budgets {
			switch {
			case b.Database != "":
				add(labels.Set{postgresCluster: b.Database}.String(), b)
			case selected[b.Selector], b.mayHoldPods() && !b.selfReleasing:
				add(b.Selector, b)
			}
			selected[b.Selector] = true
		}
		families := familiesOf(budgets)
		for i, one := range families {
			if len(families) > maxFamilies {
				add(one.selector(), one...)
				continue
			}
			for _, other := range families[i+1:] {
				if left := one.mayOverlap(other); len(left) > 0 {
					right := other.mayOverlap(left)
					add(strings.Trim(left.selector()+","+right.selector(), ","), slices.Concat(left, right)...)
				}
			}
		}
	}
	return scopes
}

// byNamespace leaves out the budgets that select nothing.
func byNamespace(budgets []*Budget) map[string][]*Budget {
	grouped := map[string][]*Budget{}
	for _, b := range budgets {
		if b.selector != nil {
			grouped[b.Namespace] = append(grouped[b.Namespace], b)
		}
	}
	return grouped
}

// family is budgets whose selectors differ only in the exact values that they ask for, such as app=web and app=db.
// Two of them overlap only if their selectors are the same, and one request can cover them all.
type family []*Budget

func familiesOf(budgets []*Budget) []family {
	var families []family
	index := map[string]int{}
	for _, b := range budgets {
		var shape strings.Builder
		for _, r := range b.requirements() {
			if isExact(r) {
				shape.WriteString(r.Key() + "=,")
			} else {
				shape.WriteString(r.String() + ",")
			}
		}
		i, found := index[shape.String()]
		if !found {
			i, index[shape.String()], families = len(families), len(families), append(families, nil)
		}
		families[i] = append(families[i], b)
	}
	return families
}

// selector returns one that selects the pods of every budget in the family.
func (f family) selector() string {
	var terms []string
	for i, r := range f[0].requirements() {
		values := map[string]bool{}
		for _, b := range f {
			values[strings.Join(b.requirements()[i].ValuesUnsorted(), ",")] = true
		}
		switch {
		case !isExact(r) || len(values) == 1:
			terms = append(terms, r.String())
		case len(values) > maxListedValues:
			terms = append(terms, r.Key())
		default:
			terms = append(terms, r.Key()+" in ("+strings.Join(slices.Sorted(maps.Keys(values)), ",")+")")
		}
	}
	return strings.Join(terms, ",")
}

// mayOverlap returns the budgets that could share a pod with one of the others.
func (f family) mayOverlap(others family) family {
	// Where both families ask for an exact value, only budgets that agree on it need to be compared.
	keys := sets.List(sets.KeySet(f[0].exactLabels()).Intersection(sets.KeySet(others[0].exactLabels())))
	valuesOf := func(b *Budget) string {
		exact, values := b.exactLabels(), ""
		for _, key := range keys {
			values += exact[key] + ","
		}
		return values
	}
	agreeing := map[string]family{}
	for _, other := range others {
		values := valuesOf(other)
		agreeing[values] = append(agreeing[values], other)
	}
	return slices.DeleteFunc(slices.Clone(f), func(b *Budget) bool { return !slices.ContainsFunc(agreeing[valuesOf(b)], b.mayOverlap) })
}

// exactLabels returns the labels of which the budget asks for one certain value.
func (b *Budget) exactLabels() labels.Set {
	exact := labels.Set{}
	for _, r := range b.requirements() {
		if isExact(r) {
			exact[r.Key()] = r.ValuesUnsorted()[0]
		}
	}
	return exact
}

func (b *Budget) mayOverlap(other *Budget) bool {
	for _, ours := range b.requirements() {
		for _, theirs := range other.requirements() {
			if ours.Key() == theirs.Key() && !canMeetBoth(ours, theirs) {
				return false
			}
		}
	}
	return true
}

// canMeetBoth tries all that a label can be: absent, a value that either requirement names, or any other.
func canMeetBoth(a, b labels.Requirement) bool {
	meets := func(set labels.Set) bool { return a.Matches(set) && b.Matches(set) }
	return meets(nil) || slices.ContainsFunc(slices.Concat(a.ValuesUnsorted(), b.ValuesUnsorted(), []string{"any other"}),
		func(value string) bool { return meets(labels.Set{a.Key(): value}) })
}

func (b *Budget) requirements() labels.Requirements {
	requirements, _ := b.selector.Requirements()
	return requirements
}

func isExact(r labels.Requirement) bool {
	return (r.Operator() == selection.Equals || r.Operator() == selection.In) && len(r.ValuesUnsorted()) == 1
}
