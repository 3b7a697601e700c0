package view

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	configv1 "github.com/openshift/api/config/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// These kinds are read only by the server. No rule depends on them.
var (
	// OwnWebhookKind is the guard's own webhook configuration.
	OwnWebhookKind = kind.Declare(kind.Resource{
		GVR:  admissionregistrationv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"),
		Kind: "ValidatingWebhookConfiguration",
		Only: kind.Selection{Name: "upgrade-guard"},
	}, ownWebhookOf)

	TLSProfileKind = kind.Declare(kind.Resource{
		GVR:  configv1.GroupVersion.WithResource("apiservers"),
		Kind: "APIServer",
		Only: kind.Selection{Name: "cluster"},
	}, func(server *configv1.APIServer) *configv1.TLSSecurityProfile { return server.Spec.TLSSecurityProfile })

	// WholePolicyKind is the complete UpgradePolicy as it is stored. Status updates are based on this object.
	WholePolicyKind = kind.Declare(kind.Resource{
		GVR:  cluster.PolicyKind.GVR,
		Kind: cluster.PolicyKind.Kind,
		Only: cluster.PolicyKind.Only,
	}, func(stored *v1alpha1.UpgradePolicy) *v1alpha1.UpgradePolicy { return stored })

	serverKinds = []*kind.Resource{
		cluster.VersionKind.Resource,
		OwnWebhookKind.Resource,
		TLSProfileKind.Resource,
		WholePolicyKind.Resource,
	}
)

// Kinds returns every kind that a view may read.
func Kinds() []*kind.Resource { return slices.Concat(rules.Kinds(), serverKinds) }

// ProbeLabel marks the Leases that the probe entry of the webhook configuration sends to the guard.
const ProbeLabel = "upgradeguard.io/probe"

// OwnWebhook is what the guard reads of its own webhook configuration.
type OwnWebhook struct {
	FailurePolicy FailurePolicy
	// Probe is how the API server calls the guard for a probe. It is nil unless the API server calls the guard
	// in exactly the same way for every update, because a probe would otherwise prove nothing.
	Probe *admissionregistrationv1.WebhookClientConfig
}

func ownWebhookOf(configuration *admissionregistrationv1.ValidatingWebhookConfiguration) OwnWebhook {
	own := OwnWebhook{FailurePolicy: failurePolicyOf(configuration)}
	for _, hook := range configuration.Webhooks {
		if hook.Name == "probe.upgradeguard.io" {
			own.Probe = &hook.ClientConfig
		}
	}
	for _, hook := range configuration.Webhooks {
		if slices.ContainsFunc(hook.Rules, cluster.CoversUpdateOfVersion) && !equality.Semantic.DeepEqual(own.Probe, &hook.ClientConfig) {
			own.Probe = nil
		}
	}
	return own
}

// FailurePolicy describes what the API server does with an update request while the guard is unavailable, according to
// the guard's webhook configuration.
type FailurePolicy int

// The failure policies.
const (
	// NotConfigured means that no webhook in the configuration sends ClusterVersion updates to the guard.
	NotConfigured FailurePolicy = iota
	FailsOpen
	FailsClosed
	// BlocksRepairs means that the webhook fails closed and has no match conditions, so patch updates are refused too. API
	// servers before OpenShift 4.15 silently drop match conditions.
	BlocksRepairs
)

func failurePolicyOf(configuration *admissionregistrationv1.ValidatingWebhookConfiguration) FailurePolicy {
	worst := NotConfigured
	for _, hook := range configuration.Webhooks {
		switch {
		case !slices.ContainsFunc(hook.Rules, cluster.CoversUpdateOfVersion):
		case hook.FailurePolicy != nil && *hook.FailurePolicy == admissionregistrationv1.Ignore:
			worst = max(worst, FailsOpen)
		case len(hook.MatchConditions) > 0:
			worst = max(worst, FailsClosed)
		default:
			worst = BlocksRepairs
		}
	}
	return worst
}
