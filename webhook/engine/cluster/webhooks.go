package cluster

import (
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// WebhookKinds lists the resources that Webhooks is built from, in addition to the ClusterOperators.
var WebhookKinds = []*kind.Resource{
	ValidatingWebhookKind.Resource, MutatingWebhookKind.Resource, NamespaceKind.Resource, EndpointKind.Resource, APIServiceKind.Resource,
}

// Webhooks holds the admission webhooks that an update depends on.
type Webhooks struct {
	// Risky lists the unavailable webhooks that block a write, and all webhooks that must respond before a platform pod
	// can be created.
	Risky []RiskyWebhook
	// OnTenantPods lists the other unavailable webhooks on the creation of pods.
	OnTenantPods []TenantWebhook
	// TenantBackends is incomplete if a webhook may belong in OnTenantPods, but its endpoints could not be read.
	TenantBackends kind.Coverage

	// onEvictions holds the name of every webhook that intercepts evictions.
	onEvictions []string
	coverage    kind.CoverageByKind
	expires     time.Time
}

// RiskyWebhook is a webhook, together with the state of its server and the writes that depend on it.
type RiskyWebhook struct {
	Webhook
	Backend Backend
	// OutageUntimed is true if the Backend is unavailable, and nothing shows since when.
	OutageUntimed bool
	// Dependents has one entry for each affected Scope. It is never empty.
	Dependents []Dependent
}

// Dependent describes the writes in one Scope that fail if a webhook does not respond.
type Dependent struct {
	Scope  Scope
	Writes []*Write
	// Namespaces holds the namespaces that the webhook selects. It is empty if the webhook has no namespace selector,
	// or if the writes are to nodes.
	Namespaces NamespaceSet
	// Certain is false if the update might not need these writes, because the drained nodes might have no pods in these
	// namespaces.
	Certain bool
}

// Covers reports whether the webhook intercepts the writes in a namespace.
func (d Dependent) Covers(namespace string) bool {
	return d.Namespaces.Len() == 0 || d.Namespaces.Has(namespace)
}

// webhooksBuilder holds the state that is needed while Webhooks is built.
type webhooksBuilder struct {
	Webhooks
	objects   Objects
	operators *Operators
	drains    bool
	clock     calendar.Clock
	// namespaces is nil until a webhook needs it.
	namespaces *namespaceIndex
}

func newWebhooks(objects Objects, operators *Operators, drains bool, now time.Time) *Webhooks {
	b := webhooksBuilder{objects: objects, operators: operators, drains: drains, clock: calendar.Clock{Now: now}}
	// Namespaces, EndpointSlices and APIServices are reported as missing data only if a webhook needs them.
	b.coverage = kind.CoverageByKind{NamespaceKind.Resource: {}, EndpointKind.Resource: {}, APIServiceKind.Resource: {}}
	configurations := slices.Concat(ValidatingWebhookKind.In(objects.Listings), MutatingWebhookKind.In(objects.Listings))
	for _, hook := range slices.Concat(configurations...) {
		if slices.Contains(hook.writes, podEviction) {
			b.onEvictions = append(b.onEvictions, hook.Name)
		}
		if isRisky := hook.mustAnswer && b.add(hook); !isRisky {
			b.addForTenants(hook)
		}
	}
	b.expires = b.clock.Expires
	return new(b.Webhooks)
}

// observe returns a webhook with the state of its server. If that is unknown, the Coverage explains what is missing.
func (b *webhooksBuilder) observe(hook Webhook) (RiskyWebhook, kind.Coverage) {
	risky := RiskyWebhook{Webhook: hook}
	var coverage kind.Coverage
	var timed bool
	switch {
	case hook.APIService != "":
		risky.Backend, timed, coverage = aggregatedBackendOf(hook.APIService, b.objects, &b.clock)
	case hook.Service.Name != "":
		risky.Backend, coverage = backendOf(hook.Service, b.objects, &b.clock)
		timed = hasTimestamp(hook.Service, b.objects)
	}
	risky.OutageUntimed = risky.Backend == BackendUnavailable && !timed
	return risky, coverage
}

// add adds a webhook to Risky if any write depends on it, and reports whether it did.
func (b *webhooksBuilder) add(hook Webhook) bool {
	risky, coverage := b.observe(hook)
	if coverage.IsIncomplete() && len(b.dependents(hook, hook.writes)) > 0 {
		missing := EndpointKind.Resource
		if hook.APIService != "" {
			missing = APIServiceKind.Resource
		}
		b.coverage.Add(missing, coverage.Extent, coverage.Why)
	}
	switch {
	case risky.Backend == BackendUnavailable:
		risky.Dependents = b.dependents(hook, hook.writes)
	case slices.Contains(hook.writes, podCreation): // A drain evicts the webhook's own pods, and their replacements may need the webhook.
		risky.Dependents = b.dependents(hook, []*Write{podCreation})
	}
	if len(risky.Dependents) > 0 {
		b.Risky = append(b.Risky, risky)
	}
	return len(risky.Dependents) > 0
}

// dependents groups the writes by Scope, and omits those that the webhook's namespace selector excludes.
func (b *webhooksBuilder) dependents(hook Webhook, writes []*Write) []Dependent {
	var dependents []Dependent
	for _, scope := range []Scope{OnNodes, InPlatform, InDrains} {
		d := Dependent{Scope: scope, Certain: true}
		d.Writes = slices.DeleteFunc(slices.Clone(writes), func(w *Write) bool { return w.Scope != scope })
		if len(d.Writes) == 0 || (scope == InDrains && !b.drains) {
			continue
		}
		if scope != OnNodes && !hook.namespaces.Empty() {
			d.Namespaces = b.selectedBy(hook, scope)
			if d.Namespaces.Len() == 0 {
				continue
			}
			// A drain might not evict any pods from a few selected namespaces, but it always evicts platform pods.
			selectsBroadly := isOptOut(hook.namespaces) && d.Namespaces.intersection(b.namespaces.platform).Len() > 0
			d.Certain = scope == InPlatform || selectsBroadly
		}
		dependents = append(dependents, d)
	}
	return dependents
}

// selectedBy returns the namespaces in a Scope that a webhook selects.
func (b *webhooksBuilder) selectedBy(hook Webhook, scope Scope) NamespaceSet {
	selected := b.indexNamespaces().selectedBy(hook.namespaces)
	b.coverage[NamespaceKind.Resource] = b.objects.Coverage(NamespaceKind.Resource)
	if b.objects.FromDump && b.namespaces.platform.Len() == 0 {
		b.coverage.Add(NamespaceKind.Resource, kind.Partial, "the files contain none of OpenShift's own namespaces")
	}
	if scope == InDrains {
		return selected
	}
	return selected.intersection(b.namespaces.platform)
}

func (b *webhooksBuilder) indexNamespaces() *namespaceIndex {
	if b.namespaces == nil {
		b.namespaces = newNamespaceIndex(NamespaceKind.In(b.objects.Listings), b.operators.isPlatform)
	}
	return b.namespaces
}
