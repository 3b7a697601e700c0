package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/dump"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// readNamespace reads one namespace's workloads, and as much of the cluster around them as can be read.
func readNamespace(ctx context.Context, options Options, contents *dump.Contents) (*Cluster, error) {
	c := &Cluster{Namespace: options.Namespace, Notes: contents.Notes, Evaluate: noAnswers}
	objects := contents.Objects
	now := time.Now()
	readAt := now

	onlyTriesPolicy := contents.Policy != nil && !contents.OfCluster
	if len(options.Paths) == 0 || onlyTriesPolicy {
		l, err := connectTo(options.Connect)
		if err != nil {
			return nil, err
		}
		listings, err := c.readLiveNamespace(ctx, l, contents.Policy)
		if err != nil {
			return nil, err
		}
		objects = cluster.Objects{Listings: listings}
		c.Live = true
		now = l.api.Now()
		readAt = now
	} else {
		if !showsNamespace(objects.Listings, c.Namespace) {
			return nil, withNotes(fmt.Errorf("there is no object of namespace %s in %s", c.Namespace, listPaths(options.Paths)), c.Notes)
		}
		c.setPolicy(contents.Policy, contents.Replaced)
		readAt = cmp.Or(contents.Time, readAt)
	}

	// The rule needs no pods in a namespace without a PodDisruptionBudget, but only the pods show whether virtual machines were missed.
	if pods := objects.Coverage(drain.PodKind.Resource); pods.IsIncomplete() && pods.Extent != kind.Partial {
		return nil, withNotes(errors.New(pods.Why), c.Notes)
	}
	keepNamespace(objects.Listings, c.Namespace)
	objects.OfOneNamespace = true
	c.Version = &configv1.ClusterVersion{}
	if versions := cluster.VersionKind.In(objects.Listings); len(versions) > 0 {
		c.Version = versions[0]
	}
	c.takeSnapshot(objects, readAt, now, options.PolicyOptions)
	if c.Snapshot.Assumed {
		c.Notes = append(c.Notes, "the nodes and MachineConfigPools could not be read. This check assumes that every node is drained, and that another node can run its pods")
	}
	if objects.Coverage(cluster.PolicyKind.Resource).IsIncomplete() {
		c.Notes = append(c.Notes, "the policy of the cluster could not be read, so its exemptions were not applied")
	}
	return c, nil
}

// readLiveNamespace sets the policy, and returns the listings. Tried, if not nil, replaces the cluster's policy.
func (c *Cluster) readLiveNamespace(ctx context.Context, l live, tried *v1alpha1.UpgradePolicy) (kind.Listings, error) {
	l.namespace = c.Namespace
	policyCoverage, err := c.readPolicy(ctx, l, tried)
	if err != nil {
		return nil, err
	}
	listings, err := l.readAll(ctx, append(rules.KindsOf([]rules.Rule{rules.BlockedDrain}), cluster.VersionKind.Resource))
	if err != nil {
		return nil, err
	}
	listings[cluster.PolicyKind.Resource] = kind.Listing{Coverage: policyCoverage}

	if pods := listings.Coverage(drain.PodKind.Resource); pods.IsIncomplete() {
		return nil, errors.New(pods.Why)
	}
	if showsNamespace(listings, c.Namespace) {
		return listings, nil
	}
	exists, err := l.api.HasNamespace(ctx, c.Namespace)
	if err != nil {
		return nil, fmt.Errorf("nothing was found in namespace %s, which may not exist: %w", c.Namespace, err)
	}
	if !exists {
		return nil, fmt.Errorf("there is no namespace %s at %s", c.Namespace, l.host)
	}
	return listings, nil
}

// narrowed returns the part of a resource type that is to be read.
func (l live) narrowed(resource *kind.Resource) *kind.Resource {
	if l.namespace == "" || !resource.Namespaced {
		return resource
	}
	part := *resource
	part.Only.Namespace = l.namespace
	return &part
}

// showsNamespace reports whether the listings hold a namespace, or a workload in it.
func showsNamespace(listings kind.Listings, name string) bool {
	holdsSome := func(resource *kind.Resource) bool { return listings[resource].Part(name).Len() > 0 }
	isNamed := func(item kind.Item) bool { return item.Key.Name == name }
	return slices.ContainsFunc(drain.Kinds, holdsSome) || slices.ContainsFunc(listings[cluster.NamespaceKind.Resource].Items(), isNamed)
}

// keepNamespace drops the workloads of all other namespaces.
func keepNamespace(listings kind.Listings, name string) {
	workloads := kind.Listings{}
	for _, resource := range drain.Kinds {
		if listing, read := listings[resource]; read {
			items := slices.DeleteFunc(listing.Items(), func(item kind.Item) bool { return item.Key.Namespace != name })
			listings[resource] = kind.NewListing(items, listing.Coverage)
			workloads[resource] = listings[resource]
		}
	}
	// PersistentVolumes only lead to warnings, and a team rarely has permission to list them.
	if listings.Coverage(drain.VolumeKind.Resource).IsIncomplete() {
		delete(listings, drain.VolumeKind.Resource)
	}
	// Each running virtual machine has a pod. A team that runs none needs no permission to list them.
	if !listings.Coverage(drain.PodKind.Resource).IsIncomplete() && !drain.ShowsVMs(workloads) {
		vms := drain.VMKind.Resource
		listings[vms] = kind.NewListing(listings[vms].Items(), kind.Coverage{})
	}
}
