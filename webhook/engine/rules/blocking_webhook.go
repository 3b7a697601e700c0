package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule blocking-webhook finds an unavailable admission webhook that fails closed on a write that the update needs.
// It also warns about any webhook that must respond before OpenShift's own pods can be created,
// because the drains of the update evict the pods of that webhook too.
// An unavailable webhook on the creation of a tenant's pods is a warning if a PodDisruptionBudget needs replacement pods.
//
// The writes are creating and binding OpenShift's pods, updating its Deployments and DaemonSets, updating nodes, and
// evicting or deleting pods, except on a single-node cluster. OpenShift's namespaces are those that the cluster
// operators name, or else openshift-*. A webhook with matchConditions is ignored. So is an objectSelector that objects
// must opt in to, except for the warning about replacement pods.
//
// A webhook is unavailable if its Service has had no ready endpoint for ten minutes, or for an unknown time with no
// endpoint terminating. An outage of unknown length does not block the update in progress during the first ten minutes
// of a drain, which may have just evicted the webhook's pod. A webhook that an aggregated API serves is unavailable if
// its APIService does not exist, or has reported Available=False for ten minutes.
//
// Fields read:
//   - ValidatingWebhookConfiguration and MutatingWebhookConfiguration: the rules, selectors, matchConditions,
//     failurePolicy and clientConfig of each webhook
//   - EndpointSlice: the conditions of the endpoints, and the time of the last change
//   - APIService: the condition Available
//   - Namespace: metadata.labels
//   - ClusterOperator: status.relatedObjects
//   - Node and MachineConfigPool: the fields that show which writes an update in progress still needs
//
// The rule also looks at pods and PodDisruptionBudgets if blocked-drain has read them. It does not ask for pods itself,
// so that disabling blocked-drain still removes the need for permission to list pods.
var blockingWebhook = Rule{
	Name:    "blocking-webhook",
	Exempts: Objects,
	phases:  update.Requested | update.InProgress,
	needs:   cluster.WebhookKinds,
	uses:    slices.Concat(kinds{cluster.OperatorKind.Resource}, nodes.Kinds),
	skips:   unreadWorkloads,
	find:    findBlockingWebhooks,
}

// These are the reasons of blocking-webhook.
const (
	WebhookUnavailable       Reason = "WebhookUnavailable"
	WebhookRestarting        Reason = "WebhookRestarting"
	ReplacementPodsRefused   Reason = "ReplacementPodsRefused"
	WebhookMustStayAvailable Reason = "WebhookMustStayAvailable"
)

func findBlockingWebhooks(in Input) []Finding {
	var findings []Finding
	for _, hook := range in.Cluster.Webhooks.Risky {
		reason := webhookReason(hook.Backend)
		if in.Phase == update.InProgress && reason != WebhookUnavailable {
			continue
		}
		finding := Finding{
			Reason:  reason,
			Objects: []string{hook.Configuration},
			Certain: reason == WebhookUnavailable && slices.ContainsFunc(hook.Dependents, func(d cluster.Dependent) bool { return d.Certain }),
			Fix:     webhookFix(hook, reason),
			part:    hook.Kind + "/" + hook.Name,
		}
		var stopped string
		if in.Phase == update.InProgress {
			if blocked := blockedWrites(in, hook); len(blocked) > 0 {
				hook.Dependents = blocked
				finding.Certain, finding.BlocksProgress = true, true
				stopped = " The update in progress cannot finish until the webhook responds."
			}
		}
		finding.Message = describeWebhook(hook) + stopped
		findings = append(findings, finding)
	}
	return append(findings, findRefusedReplacements(in)...)
}

func webhookReason(backend cluster.Backend) Reason {
	switch backend {
	case cluster.BackendUnavailable:
		return WebhookUnavailable
	case cluster.BackendRestarting:
		return WebhookRestarting
	default:
		return WebhookMustStayAvailable
	}
}

// describeWebhook gives the state of a webhook, the writes that depend on it, and what that means for the update.
func describeWebhook(hook cluster.RiskyWebhook) string {
	const mustStayAvailable = "The update will stop if a drain makes the webhook unavailable."
	var writes []string
	for _, dependent := range hook.Dependents {
		writes = append(writes, describeDependent(dependent))
	}
	subject := fmt.Sprintf("Webhook %s of %s %s", hook.Name, hook.Kind, hook.Configuration)
	mustRespond := "must respond before " + strings.Join(writes, ", and before ")
	consequence := text.Capitalize(hook.Dependents[0].Writes[0].Consequence)
	switch hook.Backend {
	case cluster.BackendUnavailable:
		return fmt.Sprintf("%s is unavailable. %s. The webhook %s. %s.", subject, describeOutage(hook.Webhook), mustRespond, consequence)
	case cluster.BackendRestarting:
		return fmt.Sprintf("%s has just become unavailable. %s. The webhook %s. %s unless the webhook recovers.", subject, describeOutage(hook.Webhook), mustRespond, consequence)
	case cluster.BackendUnknown:
		return fmt.Sprintf("%s fails closed, so it %s. %s The guard cannot tell whether the webhook is available now.", subject, mustRespond, mustStayAvailable)
	default:
		return fmt.Sprintf("%s fails closed, so it %s. %s", subject, mustRespond, mustStayAvailable)
	}
}

func describeDependent(d cluster.Dependent) string {
	var writes []string
	for _, write := range d.Writes {
		writes = append(writes, write.What)
	}
	what := strings.Join(writes, " or ")
	switch {
	case d.Scope == cluster.OnNodes:
		return what
	case d.Namespaces.Len() == 0:
		return what + " in any namespace, including OpenShift's own namespaces"
	default:
		return what + " in " + d.Namespaces.String()
	}
}

// describeOutage returns a clause about the server of an unavailable webhook.
func describeOutage(hook cluster.Webhook) string {
	if hook.APIService != "" {
		return "Its APIService " + hook.APIService + " is not available"
	}
	return fmt.Sprintf("Its Service %s has no ready endpoint", hook.Service)
}

func restoreWebhook(hook cluster.Webhook) Step {
	if hook.APIService != "" {
		return Step{
			Text:    "Restore the pods that serve the webhook. To see its APIService, run:",
			Command: text.Command("oc", "describe", "apiservice", hook.APIService),
		}
	}
	return Step{
		Text:    "Restore the pods that serve the webhook. To see its Service, run:",
		Command: onObject("describe", "service", hook.Service.Namespace, hook.Service.Name),
	}
}

func ignoreWebhook(hook cluster.Webhook) Step {
	return Step{
		Text:    "Or set the failurePolicy of the webhook to Ignore:",
		Command: text.Command("oc", "edit", strings.ToLower(hook.Kind), hook.Configuration),
	}
}

func webhookFix(hook cluster.RiskyWebhook, reason Reason) Fix {
	repair := Step{Text: "Make sure that the webhook has replicas on several nodes."}
	if reason != WebhookMustStayAvailable {
		repair = restoreWebhook(hook.Webhook)
	}
	bypass := ignoreWebhook(hook.Webhook)
	if !slices.ContainsFunc(hook.Dependents, func(d cluster.Dependent) bool { return d.Scope != cluster.InPlatform }) {
		bypass.Text = "Or limit the namespaceSelector of the webhook to application namespaces, or set its failurePolicy to Ignore:"
	}
	return Fix{repair, bypass}
}
