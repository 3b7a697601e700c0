package localcluster

import (
	"context"
	"os"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/upgrade-guard/upgrade-guard/webhook"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Name is that of the guard's namespace, service account, Deployment and webhook configuration.
const Name = "upgrade-guard"

// Install applies a shipped profile, and returns once the API server calls the webhook.
// The one change is that the webhook's Service becomes a URL on loopback.
func (c *Cluster) Install(ctx context.Context, profile string) error {
	rendered := c.Admin.Run(ctx, "oc kustomize manifests/"+profile)
	if err := rendered.Err(); err != nil {
		return err
	}
	documents := strings.Split(rendered.Stdout, "\n---\n")
	for i, document := range documents {
		if !strings.Contains(document, "\nkind: ValidatingWebhookConfiguration\n") {
			continue
		}
		var configuration admissionregistrationv1.ValidatingWebhookConfiguration
		if err := yaml.UnmarshalStrict([]byte(document), &configuration); err != nil {
			return err
		}
		for j := range configuration.Webhooks {
			hook := &configuration.Webhooks[j].ClientConfig
			url := "https://" + c.service.listener.Addr().String() + *hook.Service.Path
			*hook = admissionregistrationv1.WebhookClientConfig{URL: &url, CABundle: c.ca}
		}
		redirected, err := yaml.Marshal(configuration)
		if err != nil {
			return err
		}
		documents[i] = string(redirected)
	}
	file := c.path("install.yaml")
	if err := os.WriteFile(file, []byte(strings.Join(documents, "\n---\n")), 0o600); err != nil {
		return err
	}
	// To validate, oc would fetch and parse the schema of every API group. The tests of make deploy have it do that.
	if err := c.Admin.Run(ctx, text.Command("oc", "apply", "--validate=false", "-f", file)).Err(); err != nil {
		return err
	}
	if err := Await(ctx, func() error { return c.Client.List(ctx, &v1alpha1.UpgradePolicyList{}) }); err != nil {
		return err
	}
	return c.awaitWebhookConfigurations(ctx)
}

// Trust does the service CA's work: it makes the API server trust exactly these certificates.
func (c *Cluster) Trust(ctx context.Context, bundle []byte) error {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	if err := c.Client.Get(ctx, client.ObjectKey{Name: Name}, &configuration); err != nil {
		return err
	}
	for i := range configuration.Webhooks {
		configuration.Webhooks[i].ClientConfig.CABundle = bundle
	}
	c.ca = bundle
	return c.Client.Update(ctx, &configuration, client.FieldOwner("service-ca-operator"))
}

// CA returns the certificates that the API server trusts.
func (c *Cluster) CA() []byte { return c.ca }

// WebhookURL returns the address that stands in for the guard's Service.
func (c *Cluster) WebhookURL() string {
	return "https://" + c.service.listener.Addr().String() + webhook.Path
}
