package drain

import (
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Product is software that has its own way with disruption budgets.
type Product struct {
	Name string
	// Advice is what to do when a budget of the product holds a drain. It has no full stop at its end.
	Advice string
	// ProtectsData is set if changing the budget could lose data, so that Advice is the only fix to offer.
	ProtectsData bool
	// KeepsPDBEdits is set if the product does not undo a change to the budget.
	KeepsPDBEdits bool

	// Any one of these five signs identifies the product.
	// The first two are patterns for path.Match: of the budget's owner as KIND.GROUP, and of its NAMESPACE/NAME.
	owners []string
	ids    []string
	// These three match the labels that the budget's selector demands, its annotations, and the labels of a pod.
	selectors   []labels.Selector
	annotations []labels.Selector
	podLabels   []labels.Selector
	// evictionWebhook, if set, names a webhook on evictions without which a row for podLabels does not apply.
	evictionWebhook string

	fate fate
	// followsHealth is set if the product takes the slack away for a while although all its pods are ready.
	followsHealth bool
}

// fate is what becomes of a pod that a product's budget holds.
type fate int

const (
	neverReleased fate = iota // it is held as if no operator owned the budget
	endsByItself              // it is held until something comes to its own end
	released                  // the product frees it when its node is drained
	switchesOver              // the same, if the database has a ready instance on another node
)

// selectors parses label selectors for the table of products.
func selectors(sources ...string) []labels.Selector {
	var parsed []labels.Selector
	for _, source := range sources {
		selector, err := labels.Parse(source)
		utilruntime.Must(err)
		parsed = append(parsed, selector)
	}
	return parsed
}

// productOfBudget returns the product that made a budget, or nil.
func productOfBudget(b *PDB, annotations labels.Set) *Product {
	demanded := b.demandedLabels()
	return firstProduct(func(p *Product) bool {
		return matchesPattern(p.owners, b.Operator.Kind+"."+b.Operator.Group) ||
			matchesPattern(p.ids, b.ID) ||
			matchesSelector(p.selectors, demanded) ||
			matchesSelector(p.annotations, annotations)
	})
}

// productOfPod returns the product that runs a pod with those labels, or nil.
func productOfPod(podLabels labels.Set, evictionWebhooks []string) *Product {
	return firstProduct(func(p *Product) bool {
		applies := p.evictionWebhook == "" || slices.Contains(evictionWebhooks, p.evictionWebhook)
		return applies && matchesSelector(p.podLabels, podLabels)
	})
}

func firstProduct(fits func(*Product) bool) *Product {
	if i := slices.IndexFunc(products, fits); i >= 0 {
		return products[i]
	}
	return nil
}

func matchesPattern(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func matchesSelector(selectors []labels.Selector, set labels.Set) bool {
	return slices.ContainsFunc(selectors, func(selector labels.Selector) bool { return selector.Matches(set) })
}

// releases reports whether the product frees a pod whose node is drained. The product may be nil.
func (p *Product) releases() bool { return p != nil && (p.fate == released || p.fate == switchesOver) }

// productAnnotations returns the annotations of a budget that some product is known by.
func productAnnotations() kind.Fields {
	fields := kind.Fields{}
	for _, product := range products {
		for _, selector := range product.annotations {
			requirements, _ := selector.Requirements()
			for _, requirement := range requirements {
				fields[requirement.Key()] = nil
			}
		}
	}
	return fields
}

// productWebhooks returns the names of the webhooks on evictions that some product is known by.
func productWebhooks() []string {
	var names []string
	for _, product := range products {
		if product.evictionWebhook != "" {
			names = append(names, product.evictionWebhook)
		}
	}
	return names
}
