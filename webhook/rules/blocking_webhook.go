package rules

import (
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// blockingWebhook finds admission webhooks that must answer before a pod of the platform can be created.
// An update replaces all those pods, and its drains also evict the webhook's own.
var blockingWebhook = Rule{
	Name:    "blocking-webhook",
	Exempts: Objects,
	phases:  update.Requested,
	needs:   cluster.WebhookKinds,
	find:    findBlockingWebhooks,
}

func findBlockingWebhooks(in Input) []Finding {
	var findings []Finding
	for _, hook := range in.Cluster.Webhooks.OnPods {
		where := "any namespace, the platform's included"
		if len(hook.Namespaces) > 0 {
			where = text.List(hook.Namespaces, len(hook.Namespaces))
		}
		spare := "have its namespaceSelector leave out the openshift-* namespaces, or set its failurePolicy to Ignore:"
		edit := text.Command("oc", "edit", strings.ToLower(hook.Kind), hook.Configuration)
		consequence := "It has to stay up through every drain, or the update stops."
		fix := Fix{{Text: "see that it has replicas on several nodes. Or " + spare, Command: edit}}
		switch hook.Backend {
		case cluster.BackendDown:
			consequence = fmt.Sprintf("Its Service %s has no ready endpoint, so the update could not start the platform's new pods.", hook.Service)
			fix = Fix{{
				Text:    "bring the webhook's server up. To see its Service:",
				Command: onObject("describe", "service", hook.Service.Namespace, hook.Service.Name),
			}, {Text: "Or " + spare, Command: edit}}
		case cluster.BackendUnknown:
			consequence += " Whether it is up now is not known."
		default:
		}
		findings = append(findings, Finding{
			Blocks:  hook.Backend == cluster.BackendDown && in.IsMinor(),
			Message: fmt.Sprintf("webhook %s of %s %s must answer before a pod can be created in %s. %s", hook.Name, hook.Kind, hook.Configuration, where, consequence),
			Fix:     fix,
			Objects: []string{hook.Configuration},
		})
	}
	return findings
}
