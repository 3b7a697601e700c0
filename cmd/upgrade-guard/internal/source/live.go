package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// live reads from an API server. It only gets and lists.
type live struct {
	host   string
	config *rest.Config
	api    *apiclient.Reader
	// namespace, if set, is the only namespace in which readAll reads.
	namespace string
}

func connectTo(connect func() (*rest.Config, error)) (live, error) {
	config, err := connect()
	if err != nil {
		return live{}, err
	}
	api, err := apiclient.NewReader(config, allKinds())
	return live{host: config.Host, config: config, api: api}, err
}

// readLive reads the live cluster. Any triedPolicy replaces its policy, and givenSignatures are added to its own.
func (c *Cluster) readLive(ctx context.Context, options Options) error {
	l, err := connectTo(options.Connect)
	if err != nil {
		return err
	}
	c.Version, err = l.version(ctx)
	if err != nil {
		return err
	}
	client := l.monitoring(ctx, options)
	if options.Alerts {
		client.Prepare()
	}
	policyCoverage, err := c.readPolicy(ctx, l, c.triedPolicy)
	if err != nil {
		return err
	}
	awaitAlerts := c.startMonitoring(ctx, client, options)
	listings, err := l.readAll(ctx, c.wantedKinds(options))
	if err != nil {
		return err
	}
	listings[cluster.PolicyKind.Resource] = kind.Listing{Coverage: policyCoverage}
	now := l.api.Now()
	alerts, err := awaitAlerts()
	if err != nil {
		return err
	}
	c.takeSnapshot(cluster.Objects{Listings: listings, Alerts: alerts}, now, now, options.PolicyOptions)
	c.Signatures = sync.OnceValues(func() ([]corev1.ConfigMap, error) { return l.signatures(ctx, c.givenSignatures) })
	return nil
}

// wantedKinds returns the resource types to read after the policy.
func (c *Cluster) wantedKinds(options Options) []*kind.Resource {
	return slices.DeleteFunc(slices.Concat(c.Policy.Kinds(), options.Also), func(r *kind.Resource) bool {
		return r == cluster.PolicyKind.Resource || slices.Contains(options.Without, r)
	})
}

func (l live) version(ctx context.Context) (*configv1.ClusterVersion, error) {
	item, err := l.api.Get(ctx, cluster.VersionKind.Resource)
	switch {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("there is no ClusterVersion at %s. Make sure that it is an OpenShift cluster", l.host)
	case apierrors.IsUnauthorized(err):
		return nil, l.credentialsRefused()
	case err != nil:
		return nil, fmt.Errorf("cannot get the ClusterVersion: %w", err)
	default:
		return cluster.VersionKind.Values([]kind.Item{item})[0], nil
	}
}

func (l live) credentialsRefused() error {
	return fmt.Errorf("%s does not accept your credentials. Log in again", l.host)
}

// readAll reads the resource types concurrently, each once.
func (l live) readAll(ctx context.Context, resources []*kind.Resource) (kind.Listings, error) {
	listings := kind.Listings{}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for resource := range sets.New(resources...) {
		group.Go(func() error {
			listing, err := l.api.Read(ctx, l.narrowed(resource))
			mu.Lock()
			defer mu.Unlock()
			listings[resource] = listing
			if !resource.Required { // If this resource type cannot be read, only the rules that use it are affected.
				return nil
			}
			return err
		})
	}
	return listings, group.Wait()
}

// readPolicy sets the policy to apply, and returns whether the policy of the cluster could be read.
func (c *Cluster) readPolicy(ctx context.Context, l live, tried *v1alpha1.UpgradePolicy) (kind.Coverage, error) {
	if !needsStoredPolicy(tried) {
		return c.applyPolicy(tried, kind.Listing{}), nil
	}
	listing, err := l.api.Read(ctx, cluster.PolicyKind.Resource)
	if err != nil {
		return kind.Coverage{}, err
	}
	return c.applyPolicy(tried, listing), nil
}

// needsStoredPolicy reports whether the policy of the cluster must be read. A policy to try takes only its mode from it.
func needsStoredPolicy(tried *v1alpha1.UpgradePolicy) bool {
	return tried == nil || tried.Spec.Mode == ""
}

// applyPolicy sets the policy to try, or else the policy in the listing. It returns the coverage of the policy that it set.
func (c *Cluster) applyPolicy(tried *v1alpha1.UpgradePolicy, listing kind.Listing) kind.Coverage {
	stored := cmp.Or(cluster.PolicyKind.InListing(listing)...)
	if tried != nil {
		c.setPolicy(tried, stored)
		if listing.IsIncomplete() {
			c.Notes = append(c.Notes, fmt.Sprintf("%s, so the mode is assumed to be %s", listing.Why, c.Policy.Mode))
		}
		return kind.Coverage{}
	}
	c.setPolicy(stored, nil)
	if listing.IsIncomplete() {
		listing.Why += ", so the default policy was applied"
	}
	return listing.Coverage
}

// signatures returns the cluster's release signatures, and the given ones, which may be all that is needed.
func (l live) signatures(ctx context.Context, given []corev1.ConfigMap) ([]corev1.ConfigMap, error) {
	stored, _ := l.api.Read(ctx, cluster.SignatureKind.Resource) // The coverage of the listing describes any error.
	if stored.IsIncomplete() && len(given) == 0 {
		return nil, errors.New(stored.Why)
	}
	return slices.Concat(cluster.SignatureKind.InListing(stored), given), nil
}
