package random

import (
	"cmp"

	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

// View draws what a reader might know of a cluster: all of it, or with some kinds stale, partial or missing.
// The policy is the cluster's own, as a guard keeps the last that it read.
func View(t *rapid.T, c *fixture.Cluster) (*policy.Policy, *cluster.Snapshot) {
	objects := c.Trimmed()
	var lost []*cluster.Resource
	switch kinds := rules.Kinds(); oneOf(t, "kinds lost", "one", "none", "many") {
	case "one":
		lost = rapid.Permutation(kinds).Draw(t, "kinds")[:1]
	case "many":
		lost = aboutHalf(t, "kind", kinds)
	}
	for _, kind := range lost {
		objects.Set(kind, lessOf(t, kind, objects.Listing(kind).Items))
	}
	var spec v1alpha1.UpgradePolicySpec
	if c.Policy != nil {
		spec = c.Policy.Spec
	}
	pol := policy.New(spec, v1alpha1.Enforce)
	return pol, pol.Snapshot(objects, c.Now)
}

func lessOf(t *rapid.T, kind *cluster.Resource, items []cluster.Item) cluster.Listing {
	var listing cluster.Listing
	listing.Extent = oneOf(t, "extent of "+kind.Kind, cluster.Stale, cluster.Partial, cluster.Missing)
	listing.Why = "cannot read " + kind.GVR.Resource + hostile + " "
	if len(items) > 0 { // A real error can name an object.
		listing.Why += cmp.Or(items[0].Key.Namespace, items[0].Key.Name)
	}
	if listing.Extent == cluster.Partial {
		listing.Items = aboutHalf(t, "item", items)
	}
	return listing
}
