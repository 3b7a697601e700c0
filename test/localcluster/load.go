package localcluster

import (
	"context"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
)

// concurrentWrites is enough to keep the API server busy.
const concurrentWrites = 16

// Load replaces the cluster's version, operators, pools, nodes, signatures and policy with a fixture's,
// and adds the fixture's other objects to those that exist. Running guards learn of it a moment later.
func (c *Cluster) Load(ctx context.Context, objects *fixture.Cluster) error {
	// These are the first requests for each kind, which a busy new API server can leave unanswered.
	if err := Await(ctx, func() error { return c.clear(ctx) }); err != nil {
		return err
	}
	return c.Add(ctx, objects.Objects()...)
}

// Add creates objects with their status, and the namespaces that they need.
func (c *Cluster) Add(ctx context.Context, objects ...client.Object) error {
	if err := c.createNamespaces(ctx, objects); err != nil {
		return err
	}
	// A webhook that nothing serves would refuse the objects that come after it.
	var first, last []client.Object
	for _, object := range objects {
		switch object.(type) {
		case *admissionv1.ValidatingWebhookConfiguration, *admissionv1.MutatingWebhookConfiguration:
			last = append(last, object)
		default:
			first = append(first, object)
		}
	}
	if err := c.createAll(ctx, first); err != nil {
		return err
	}
	return c.createAll(ctx, last)
}

func (c *Cluster) createNamespaces(ctx context.Context, objects []client.Object) error {
	names := sets.New[string]()
	for _, object := range objects {
		if name := object.GetNamespace(); name != "" {
			names.Insert(name)
		}
	}
	var group errgroup.Group
	group.SetLimit(concurrentWrites)
	for name := range names {
		group.Go(func() error {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
			return client.IgnoreAlreadyExists(c.Client.Create(ctx, namespace))
		})
	}
	return group.Wait()
}

func (c *Cluster) createAll(ctx context.Context, objects []client.Object) error {
	var group errgroup.Group
	group.SetLimit(concurrentWrites)
	for _, object := range objects {
		group.Go(func() error { return c.create(ctx, object) })
	}
	return group.Wait()
}

func (c *Cluster) clear(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience/8)
	defer cancel()
	for _, objectType := range []client.Object{
		&configv1.ClusterVersion{}, &configv1.Infrastructure{}, &configv1.ClusterOperator{},
		&mcfgv1.MachineConfigPool{}, &corev1.Node{}, &v1alpha1.UpgradePolicy{},
	} {
		err := c.Client.DeleteAllOf(ctx, objectType)
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return err
		}
	}
	return c.Client.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(cluster.SignatureNamespace))
}

func (c *Cluster) create(ctx context.Context, object client.Object) error {
	created := object.DeepCopyObject().(client.Object)
	if err := c.Client.Create(ctx, created); err != nil {
		return err
	}
	switch object.(type) {
	case *corev1.Node, *corev1.ConfigMap, *corev1.Namespace, *discoveryv1.EndpointSlice, *v1alpha1.UpgradePolicy,
		*admissionv1.ValidatingWebhookConfiguration, *admissionv1.MutatingWebhookConfiguration:
		return nil
	}
	// Creating an object of any other kind drops its status.
	withStatus := object.DeepCopyObject().(client.Object)
	withStatus.SetResourceVersion(created.GetResourceVersion())
	return c.Client.Status().Update(ctx, withStatus)
}

// ClusterVersion returns the ClusterVersion as it is stored.
func (c *Cluster) ClusterVersion(ctx context.Context) (*configv1.ClusterVersion, error) {
	cv := &configv1.ClusterVersion{}
	return cv, c.Client.Get(ctx, client.ObjectKey{Name: "version"}, cv)
}
