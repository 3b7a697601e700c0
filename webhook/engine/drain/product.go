package drain

import (
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Product describes software, usually an operator, that manages PDBs in a way that the guard knows about.
type Product struct {
	Name string
	// Advice tells the admin what to do when one of the product's PDBs blocks a drain. It consists of complete
	// sentences.
	Advice string
	// ProtectsData is true if changing the PDB could cause data loss. In that case, Advice is the only fix to suggest.
	ProtectsData bool
	// KeepsPDBEdits is true if the product does not revert changes that an admin makes to the PDB.
	KeepsPDBEdits bool

	// A match on any one of the next five fields identifies the product.
	//
	// owners and ids are patterns for path.Match. They match the PDB's owner as KIND.GROUP, and the PDB as
	// NAMESPACE/NAME.
	owners []string
	ids    []string
	// selectors match the labels that the PDB's selector requires, annotations match the PDB's annotations, and
	// podLabels match the labels of a pod.
	selectors   []labels.Selector
	annotations []labels.Selector
	podLabels   []labels.Selector
	// evictionWebhook is the name of an admission webhook for evictions. If it is set, podLabels identify the product
	// only when the cluster has that webhook.
	evictionWebhook string

	behavior evictionBehavior
	// followsHealth is true if the product can temporarily allow no disruptions even though all its pods are ready.
	followsHealth bool
}

// evictionBehavior describes what happens to a pod whose eviction is blocked by a product's PDB.
type evictionBehavior int

const (
	neverReleased evictionBehavior = iota // The pod stays blocked, as if no operator owned the PDB.
	endsByItself                          // The pod stays blocked until a task, such as a pipeline run or a recovery, finishes.
	released                              // The product releases the pod when its node is drained.
	switchesOver                          // The product releases the pod if the database has a ready instance on another node.
)

// selectors parses label selectors for the table of products. It panics if a selector is invalid.
func selectors(sources ...string) []labels.Selector {
	var parsed []labels.Selector
	for _, source := range sources {
		selector, err := labels.Parse(source)
		utilruntime.Must(err)
		parsed = append(parsed, selector)
	}
	return parsed
}

// productOfPDB returns the product that created a PDB, or nil if none is known.
func productOfPDB(pdb *PDB, annotations labels.Set) *Product {
	required := pdb.requiredLabels()
	return firstProduct(func(p *Product) bool {
		return matchesPattern(p.owners, pdb.Operator.Kind+"."+pdb.Operator.Group) ||
			matchesPattern(p.ids, pdb.ID) ||
			matchesSelector(p.selectors, required) ||
			matchesSelector(p.annotations, annotations)
	})
}

// productOfPod returns the product that runs a pod with the given labels, or nil if none is known.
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

// releases reports whether the product releases a pod when the pod's node is drained. The receiver may be nil.
func (p *Product) releases() bool {
	return p != nil && (p.behavior == released || p.behavior == switchesOver)
}

// ProtectsData reports whether the PDB belongs to a product that could lose data if the PDB is changed.
func (pdb *PDB) ProtectsData() bool { return pdb.product != nil && pdb.product.ProtectsData }

// productAnnotations returns the PDB annotations that are used to identify products.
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

// productWebhooks returns the names of the eviction webhooks that are used to identify products.
func productWebhooks() []string {
	var names []string
	for _, product := range products {
		if product.evictionWebhook != "" {
			names = append(names, product.evictionWebhook)
		}
	}
	return names
}
