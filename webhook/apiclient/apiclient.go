// Package apiclient reads objects from the API server. Both the server and the command line use it.
package apiclient

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// New returns a client that does not use API discovery. The client can therefore be created while the API server is
// unavailable, and listing an API that the cluster does not serve returns an ordinary NotFound error.
func New(config *rest.Config) (client.WithWatch, error) {
	config = rest.CopyConfig(config)
	config.QPS = 50
	config.Burst = 1000
	return newClient(config, nil)
}

func newClient(config *rest.Config, resources []*kind.Resource) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, authenticationv1.AddToScheme, authorizationv1.AddToScheme,
		admissionregistrationv1.AddToScheme, discoveryv1.AddToScheme, policyv1.AddToScheme, configv1.Install, mcfgv1.Install, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	for gvk := range scheme.AllKnownTypes() {
		// ConfigMap and Event are the only namespaced kinds that are used without a Reader.
		mapper.Add(gvk, scopeOf(gvk.Kind == "ConfigMap" || gvk.Kind == "Event"))
	}
	for _, resource := range resources {
		mapper.AddSpecific(resource.GVK(), resource.GVR, resource.GVR, scopeOf(resource.Namespaced))
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
}

func scopeOf(namespaced bool) meta.RESTScope {
	if namespaced {
		return meta.RESTScopeNamespace
	}
	return meta.RESTScopeRoot
}

// Signatures lists the ConfigMaps that contain release signatures. They are never cached, because admins often apply a
// signature and request the update immediately afterwards.
func Signatures(ctx context.Context, c client.Reader) ([]corev1.ConfigMap, error) {
	var list corev1.ConfigMapList
	if err := c.List(ctx, &list, selecting(cluster.SignatureKind.Only, metav1.ListOptions{})); err != nil {
		return nil, fmt.Errorf("listing configmaps in %s: %w", cluster.SignatureNamespace, err)
	}
	return list.Items, nil
}
