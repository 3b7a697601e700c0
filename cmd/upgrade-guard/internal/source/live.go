package source

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// live reads from an API server. It only gets and lists.
type live struct {
	config *rest.Config
	api    *apiclient.Reader
}

// readLive reads the live cluster. Tried, if not nil, replaces its policy, and given is added to its signatures.
func (c *Cluster) readLive(ctx context.Context, options Options, tried *v1alpha1.UpgradePolicy, given []corev1.ConfigMap) error {
	config, err := options.Connect()
	if err != nil {
		return err
	}
	kinds := allKinds()
	api, err := apiclient.NewReader(config, slices.Concat(kinds.All, options.Also))
	if err != nil {
		return err
	}
	l := live{config, api}
	if c.Version, err = l.version(ctx); err != nil {
		return err
	}
	var objects cluster.Objects
	if err := c.readPolicy(ctx, l, tried, &objects); err != nil {
		return err
	}
	kinds.All = slices.DeleteFunc(slices.Concat(c.Policy.Kinds(), options.Also), func(kind *cluster.Resource) bool { return kind == cluster.PolicyKind.Resource })
	if err := l.readKinds(ctx, kinds, &objects); err != nil {
		return err
	}
	if why := objects.Listing(cluster.OperatorKind.Resource).Why; why != "" {
		c.Notes = append(c.Notes, why+", so unfinished-update cannot say which are behind")
	}
	if why := objects.Listing(cluster.InfrastructureKind.Resource).Why; why != "" {
		c.Notes = append(c.Notes, why+", so the cluster is taken to be self-managed")
	}
	c.takeSnapshot(objects, time.Now())
	c.Signatures = sync.OnceValues(func() ([]corev1.ConfigMap, error) {
		kind := cluster.SignatureKind
		stored, _, err := api.List(ctx, kind.Resource, kind.Only)
		if err != nil && len(given) == 0 { // The ones in the files may be all that is needed.
			return nil, fmt.Errorf("listing configmaps in %s: %w", kind.Only.Namespace, err)
		}
		return append(kind.Values(stored), given...), nil
	})
	return nil
}

// Reach returns an error unless the cluster answers, and lets its ClusterVersion be read.
func Reach(ctx context.Context, connect func() (*rest.Config, error)) error {
	config, err := connect()
	if err != nil {
		return err
	}
	api, err := apiclient.NewReader(config, []*cluster.Resource{cluster.VersionKind.Resource})
	if err != nil {
		return err
	}
	_, err = live{config, api}.version(ctx)
	return err
}

func (l live) version(ctx context.Context) (*configv1.ClusterVersion, error) {
	switch item, err := l.api.Get(ctx, cluster.VersionKind.Resource); {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("no ClusterVersion at %s; is it an OpenShift cluster?", l.config.Host)
	case apierrors.IsUnauthorized(err):
		return nil, fmt.Errorf("%s does not accept your credentials; log in again", l.config.Host)
	case err != nil:
		return nil, fmt.Errorf("cannot get the ClusterVersion: %w", err)
	default:
		return cluster.VersionKind.Values([]cluster.Item{item})[0], nil
	}
}

// readPolicy sets the policy to apply. With a policy to try, the stored one is read only for a mode that the first leaves unset.
func (c *Cluster) readPolicy(ctx context.Context, l live, tried *v1alpha1.UpgradePolicy, objects *cluster.Objects) error {
	if tried != nil && tried.Spec.Mode != "" {
		c.setPolicy(tried, nil)
		return nil
	}
	kind := cluster.PolicyKind.Resource
	stored, err := l.storedPolicy(ctx)
	if tried != nil {
		c.setPolicy(tried, stored)
		if err != nil {
			c.Notes = append(c.Notes, fmt.Sprintf("%s, so the mode is taken to be %s", coverageAfter(err, kind, kind.Only).Why, c.Policy.Mode))
		}
		return nil
	}
	if apierrors.IsForbidden(err) {
		coverage := coverageAfter(err, kind, kind.Only)
		coverage.Why += ", so the default policy was applied"
		objects.Set(kind, cluster.Listing{Coverage: coverage})
	} else if err != nil {
		return fmt.Errorf("cannot get the UpgradePolicy: %w", err)
	}
	c.setPolicy(stored, nil)
	return nil
}

// storedPolicy returns nil if the cluster has none.
func (l live) storedPolicy(ctx context.Context) (*v1alpha1.UpgradePolicy, error) {
	switch item, err := l.api.Get(ctx, cluster.PolicyKind.Resource); {
	// Rights are checked before existence, so Forbidden is also the answer where the guard was never installed.
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && l.lacksAPI(cluster.PolicyKind.Resource):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return cluster.PolicyKind.Values([]cluster.Item{item})[0], nil
	}
}

// lacksAPI reports whether the cluster is known not to serve a kind's group and version.
func (l live) lacksAPI(kind *cluster.Resource) bool {
	apis, err := discovery.NewDiscoveryClientForConfig(l.config)
	if err == nil {
		_, err = apis.ServerResourcesForGroupVersion(kind.GVR.GroupVersion().String())
	}
	return apierrors.IsNotFound(err)
}
