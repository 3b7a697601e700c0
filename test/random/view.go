package random

import (
	"cmp"

	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// View draws what a reader might know of a cluster: all of it, or with some kinds stale, partial or missing.
// The policy is the cluster's own, as a guard keeps the last that it read.
func View(t *rapid.T, c *fixture.Cluster) (*policy.Policy, *cluster.Snapshot) {
	objects := c.Trimmed()
	var lost []*kind.Resource
	kinds := rules.Kinds()
	switch oneOf(t, "kinds lost", "one", "none", "many") {
	case "one":
		lost = rapid.Permutation(kinds).Draw(t, "kinds")[:1]
	case "many":
		lost = aboutHalf(t, "kind", kinds)
	}
	for _, resource := range lost {
		objects.Listings[resource] = lessOf(t, resource, objects.Listings[resource].Items())
	}
	var spec v1alpha1.UpgradePolicySpec
	if c.Policy != nil {
		spec = c.Policy.Spec
	}
	pol := policy.New(spec, v1alpha1.Enforce)
	return pol, pol.Snapshot(objects, c.Now)
}

func lessOf(t *rapid.T, resource *kind.Resource, items []kind.Item) kind.Listing {
	coverage := kind.Coverage{
		Extent: oneOf(t, "extent of "+resource.Kind, kind.Stale, kind.Partial, kind.Missing),
		Why:    "cannot read " + resource.GVR.Resource + hostile + " ",
	}
	if len(items) > 0 { // A real error can name an object.
		coverage.Why += cmp.Or(items[0].Key.Namespace, items[0].Key.Name)
	}
	if coverage.Extent == kind.Partial {
		return kind.NewListing(aboutHalf(t, "item", items), coverage)
	}
	return kind.Listing{Coverage: coverage}
}
