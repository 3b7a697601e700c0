package source

import (
	"context"
	"fmt"
	"sync"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/dump"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// readLive fills in what the files left out. It only gets and lists.
func (c *Cluster) readLive(ctx context.Context, into *dump.Contents, connect func() (*rest.Config, error)) error {
	config, err := connect()
	if err != nil {
		return err
	}
	api, err := apiclient.New(config)
	if err != nil {
		return err
	}
	into.Version = &configv1.ClusterVersion{}
	switch err := api.Get(ctx, client.ObjectKey{Name: "version"}, into.Version); {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("no ClusterVersion at %s; is it an OpenShift cluster?", config.Host)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s does not accept your credentials; log in again", config.Host)
	case err != nil:
		return fmt.Errorf("cannot get the ClusterVersion: %w", err)
	}

	objects := &into.Objects
	*objects = cluster.Objects{}
	var whyNoOperators, whyNoTopology string
	for _, kind := range []struct {
		resource string
		list     client.ObjectList
		whyNot   *string
	}{
		{"nodes", &corev1.NodeList{}, &objects.WhyNoNodes},
		{"machineconfigpools.machineconfiguration.openshift.io", &mcfgv1.MachineConfigPoolList{}, &objects.WhyNoPools},
		{"clusteroperators.config.openshift.io", &configv1.ClusterOperatorList{}, &whyNoOperators},
		{"infrastructures.config.openshift.io", &configv1.InfrastructureList{}, &whyNoTopology},
	} {
		switch err := listPages(ctx, api, kind.list, objects.Add); {
		case apierrors.IsForbidden(err):
			*kind.whyNot = "you lack the right to list " + kind.resource
		case apierrors.IsNotFound(err):
			*kind.whyNot = "the cluster has no API for " + kind.resource
		case err != nil:
			return fmt.Errorf("cannot list %s: %w", kind.resource, err)
		}
	}
	if whyNoOperators != "" {
		into.Notes = append(into.Notes, whyNoOperators+", so unfinished-update cannot say which are behind")
	}
	if whyNoTopology != "" {
		into.Notes = append(into.Notes, whyNoTopology+", so the cluster is taken to be self-managed")
	}

	given := into.Signatures
	c.Signatures = sync.OnceValues(func() ([]corev1.ConfigMap, error) {
		stored, err := apiclient.Signatures(ctx, api)
		if len(given) > 0 {
			err = nil // The ones in the files may be all that is needed.
		}
		return append(stored, given...), err
	})
	if into.Policy == nil {
		into.Policy, err = c.readPolicy(ctx, api, config)
	}
	return err
}

func (c *Cluster) readPolicy(ctx context.Context, api client.Reader, config *rest.Config) (*v1alpha1.UpgradePolicy, error) {
	stored := &v1alpha1.UpgradePolicy{}
	switch err := api.Get(ctx, client.ObjectKey{Name: v1alpha1.PolicyName}, stored); {
	case apierrors.IsForbidden(err):
		// Rights are checked before existence, so this is also the answer where the guard was never installed.
		if servesPolicies(config) {
			c.whyNoPolicy = "you lack the right to get upgradepolicies.upgradeguard.io, so the default policy was applied"
		}
	case client.IgnoreNotFound(err) != nil:
		return nil, fmt.Errorf("cannot get the UpgradePolicy: %w", err)
	}
	return stored, nil
}

// servesPolicies is false only if the API is known to be absent.
func servesPolicies(config *rest.Config) bool {
	apis, err := discovery.NewDiscoveryClientForConfig(config)
	if err == nil {
		_, err = apis.ServerResourcesForGroupVersion(v1alpha1.GroupVersion.String())
	}
	return !apierrors.IsNotFound(err)
}

func listPages(ctx context.Context, api client.Reader, empty client.ObjectList, visit func(runtime.Object)) error {
	for token, more := "", true; more; more = token != "" {
		page := empty.DeepCopyObject().(client.ObjectList)
		if err := api.List(ctx, page, client.Limit(apiclient.PageSize), client.Continue(token)); err != nil {
			return err
		}
		items, err := meta.ExtractList(page)
		if err != nil {
			return err
		}
		for _, item := range items {
			visit(item)
		}
		token = page.GetContinue()
	}
	return nil
}
