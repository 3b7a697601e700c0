package localcluster

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// awaitServed waits until the API server's discovery lists a CRD's resource, or no longer does.
func (c *Cluster) awaitServed(ctx context.Context, crd string, want bool) error {
	server, err := discovery.NewDiscoveryClientForConfig(c.env.Config)
	if err != nil {
		return err
	}
	resource := schema.ParseGroupResource(crd).WithVersion("")
	return Await(ctx, func() error {
		groups, err := restmapper.GetAPIGroupResources(server)
		if err != nil {
			return err
		}
		_, err = restmapper.NewDiscoveryRESTMapper(groups).KindFor(resource)
		if served := err == nil; served != want {
			return fmt.Errorf("the API server serves %s: %t", crd, served)
		}
		return nil
	})
}

// awaitWebhookConfigurations waits until the API server has followed every change to them.
// It does not say when it has, but it follows them in order. So this adds one more of each kind, and waits for that to take effect.
// The added webhooks have no Service, and so refuse all that they match. They match LimitRanges, which nothing else here uses.
func (c *Cluster) awaitWebhookConfigurations(ctx context.Context) error {
	name := rand.String(8) + ".example.com"
	nowhere := admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: metav1.NamespaceDefault, Name: "none"}}
	limitRanges := []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"limitranges"}},
	}}
	validating := &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "validating." + name},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:                    "validating." + name,
			ClientConfig:            nowhere,
			Rules:                   limitRanges,
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
	mutating := &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "mutating." + name},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name:                    "mutating." + name,
			ClientConfig:            nowhere,
			Rules:                   limitRanges,
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
	if err := c.awaitRefusalBy(ctx, validating); err != nil {
		return err
	}
	return c.awaitRefusalBy(ctx, mutating)
}

// awaitRefusalBy stores a webhook configuration until the webhook of the same name has refused a LimitRange.
func (c *Cluster) awaitRefusalBy(ctx context.Context, configuration client.Object) error {
	if err := c.Client.Create(ctx, configuration); err != nil {
		return err
	}
	err := Await(ctx, func() error {
		limitRange := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "any"}}
		err := c.Client.Create(ctx, limitRange, client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), configuration.GetName()) {
			return fmt.Errorf("not refused by %s: %w", configuration.GetName(), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.Client.Delete(ctx, configuration)
}
