package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
)

// TenantWebhook is an unavailable webhook that refuses the creation of some pods, but no write that every update needs.
type TenantWebhook struct {
	Webhook
	// selected is empty if the webhook has no namespace selector.
	selected NamespaceSet
}

// Covers reports whether the webhook selects a namespace.
func (w TenantWebhook) Covers(namespace string) bool {
	return w.namespaces.Empty() || w.selected.Has(namespace)
}

// PodSelector returns the webhook's object selector.
func (w TenantWebhook) PodSelector() labels.Selector { return w.objects }

// tenantWebhooks is the set of the namespaces that any of the webhooks selects.
type tenantWebhooks []TenantWebhook

func (hooks tenantWebhooks) Has(namespace string) bool {
	return slices.ContainsFunc(hooks, func(w TenantWebhook) bool { return w.Covers(namespace) })
}

// podsRefusedIn returns the namespaces in which a TenantWebhook may refuse pods.
func (w *Webhooks) podsRefusedIn() drain.Namespaces { return tenantWebhooks(w.OnTenantPods) }

// addForTenants adds a webhook to OnTenantPods if it is unavailable and selects some namespace.
func (b *webhooksBuilder) addForTenants(hook Webhook) {
	if !b.drains || !hook.failsClosed || !slices.Contains(hook.writes, podCreation) {
		return
	}
	risky, coverage := b.observe(hook)
	lacksAPIService := hook.APIService != "" && coverage.IsIncomplete()
	if risky.Backend != BackendUnavailable && !lacksAPIService {
		b.TenantBackends = b.TenantBackends.Worse(coverage)
		return
	}
	tenant := TenantWebhook{Webhook: hook}
	if !hook.namespaces.Empty() {
		tenant.selected = b.indexNamespaces().selectedBy(hook.namespaces)
		if tenant.selected.Len() == 0 {
			return
		}
	}
	if lacksAPIService {
		b.coverage.Add(APIServiceKind.Resource, coverage.Extent, coverage.Why)
		return
	}
	b.OnTenantPods = append(b.OnTenantPods, tenant)
}
