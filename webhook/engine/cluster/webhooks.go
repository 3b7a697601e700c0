package cluster

import (
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// WebhookKinds are what Webhooks is built from, beside the operators.
var WebhookKinds = []*kind.Resource{ValidatingWebhookKind.Resource, MutatingWebhookKind.Resource, NamespaceKind.Resource, EndpointKind.Resource}

// Webhooks is the admission webhooks that an update depends on.
type Webhooks struct {
	// Risky are the dead ones that stop a write, and any that the creation of the platform's pods depends on.
	Risky []RiskyWebhook

	// onEvictions has the name of every webhook that sees evictions.
	onEvictions []string
	gaps        kind.CoverageByKind
	expires     time.Time
}

// RiskyWebhook is a webhook, the state of its server, and what depends on it.
type RiskyWebhook struct {
	Webhook
	Backend Backend
	// Dependents has one entry for each reach, and is never empty.
	Dependents []Dependent
}

// Dependent is some writes of one reach that fail without a webhook's answer.
type Dependent struct {
	Scope  Scope
	Writes []*Write
	// Namespaces are those that the webhook selects. It is empty if it has no selector, or the writes are to nodes.
	Namespaces []string
	// Certain is unset if the update may get by without the writes: a drain may meet no pod of those namespaces.
	Certain bool
}

// webhookSurvey is what it takes to build Webhooks.
type webhookSurvey struct {
	Webhooks
	objects   Objects
	operators *Operators
	drains    bool
	clock     calendar.Clock
}

func newWebhooks(objects Objects, operators *Operators, drains bool, now time.Time) *Webhooks {
	s := webhookSurvey{objects: objects, operators: operators, drains: drains, clock: calendar.Clock{Now: now}}
	// The namespaces and the endpoints are missed only if some webhook calls for them.
	s.gaps = kind.CoverageByKind{NamespaceKind.Resource: {}, EndpointKind.Resource: {}}
	configurations := slices.Concat(ValidatingWebhookKind.In(objects.Listings), MutatingWebhookKind.In(objects.Listings))
	for _, hook := range slices.Concat(configurations...) {
		if slices.Contains(hook.writes, podEviction) {
			s.onEvictions = append(s.onEvictions, hook.Name)
		}
		if hook.mustAnswer {
			s.add(hook)
		}
	}
	s.expires = s.clock.Expires
	return new(s.Webhooks)
}

func (s *webhookSurvey) add(hook Webhook) {
	risky := RiskyWebhook{Webhook: hook}
	var gap kind.Coverage
	if hook.Service.Name != "" {
		risky.Backend, gap = backendOf(hook.Service, s.objects, &s.clock)
	}
	if gap.IsIncomplete() && len(s.dependents(hook, hook.writes)) > 0 {
		s.gaps.Add(EndpointKind.Resource, gap.Extent, gap.Why)
	}
	switch {
	case risky.Backend == BackendUnavailable:
		risky.Dependents = s.dependents(hook, hook.writes)
	case slices.Contains(hook.writes, podCreation): // The drains evict the webhook's own pods, and their replacements may need it.
		risky.Dependents = s.dependents(hook, []*Write{podCreation})
	}
	if len(risky.Dependents) > 0 {
		s.Risky = append(s.Risky, risky)
	}
}

// dependents returns those of the writes that the webhook's namespace selector does not spare.
func (s *webhookSurvey) dependents(hook Webhook, writes []*Write) []Dependent {
	var dependents []Dependent
	for _, reach := range []Scope{OnNodes, InPlatform, InDrains} {
		d := Dependent{Scope: reach, Certain: true}
		d.Writes = slices.DeleteFunc(slices.Clone(writes), func(w *Write) bool { return w.Scope != reach })
		if len(d.Writes) == 0 || (reach == InDrains && !s.drains) {
			continue
		}
		if reach != OnNodes && !hook.namespaces.Empty() {
			d.Namespaces = s.selectedBy(hook, reach)
			if len(d.Namespaces) == 0 {
				continue
			}
			// A drain may meet no pod of a few chosen namespaces, but it does meet the platform's.
			selectsBroadly := isOptOut(hook.namespaces) && slices.ContainsFunc(d.Namespaces, s.operators.isPlatform)
			d.Certain = reach == InPlatform || selectsBroadly
		}
		dependents = append(dependents, d)
	}
	return dependents
}

// selectedBy returns the namespaces within a reach that a webhook selects.
func (s *webhookSurvey) selectedBy(hook Webhook, reach Scope) []string {
	var selected []string
	foundPlatform := false
	for _, namespace := range NamespaceKind.In(s.objects.Listings) {
		if namespace == nil {
			continue
		}
		isPlatform := s.operators.isPlatform(namespace.name)
		foundPlatform = foundPlatform || isPlatform
		if (isPlatform || reach == InDrains) && namespace.isSelectedBy(hook.namespaces) {
			selected = append(selected, namespace.name)
		}
	}
	s.gaps[NamespaceKind.Resource] = s.objects.Coverage(NamespaceKind.Resource)
	if s.objects.FromDump && !foundPlatform {
		s.gaps.Add(NamespaceKind.Resource, kind.Partial, "the files hold none of the platform's namespaces")
	}
	return selected
}
