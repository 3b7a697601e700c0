package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// blockingWebhook finds admission webhooks that are dead, and must answer a write that an update needs. It also warns of any
// that must answer before a pod of the platform can be created, since the update's drains evict the webhook's own pods too.
var blockingWebhook = Rule{
	Name:    "blocking-webhook",
	Exempts: Objects,
	phases:  update.Requested | update.InProgress,
	needs:   cluster.WebhookKinds,
	uses:    kinds{cluster.OperatorKind.Resource},
	find:    findBlockingWebhooks,
}

func findBlockingWebhooks(in Input) []Finding {
	var findings []Finding
	for _, hook := range in.Cluster.Webhooks.Risky {
		if in.Phase == update.InProgress && hook.Backend != cluster.BackendUnavailable {
			continue
		}
		var needs []string
		for _, dependent := range hook.Dependents {
			needs = append(needs, describeDependent(dependent))
		}
		// Only the writes of a drain can be uncertain, and those come last. So if any are certain, the first are.
		first := hook.Dependents[0]
		findings = append(findings, Finding{
			Certain: hook.Backend == cluster.BackendUnavailable && first.Certain && in.IsMinor(),
			Message: fmt.Sprintf("webhook %s of %s %s must answer before %s. %s",
				hook.Name, hook.Kind, hook.Configuration, strings.Join(needs, ", and before "), describeBackend(hook, first.Writes[0])),
			Fix:     unblockWebhook(hook),
			Objects: []string{hook.Configuration},
		})
	}
	return findings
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
	case len(d.Namespaces) == 0:
		return what + " in any namespace, the platform's included"
	default:
		return what + " in " + text.List(d.Namespaces, len(d.Namespaces))
	}
}

func describeBackend(hook cluster.RiskyWebhook, write *cluster.Write) string {
	const mustStayUp = "It has to stay up through every drain, or the update stops."
	switch hook.Backend {
	case cluster.BackendUnavailable:
		return fmt.Sprintf("Its Service %s has no ready endpoint, so %s.", hook.Service, write.Consequence)
	case cluster.BackendRestarting:
		return fmt.Sprintf("Its Service %s has only just lost its last ready endpoint. If that lasts, %s.", hook.Service, write.Consequence)
	case cluster.BackendUnknown:
		return mustStayUp + " Whether it is up now is not known."
	default:
		return mustStayUp
	}
}

func unblockWebhook(hook cluster.RiskyWebhook) Fix {
	spare := "set its failurePolicy to Ignore:"
	if !slices.ContainsFunc(hook.Dependents, func(d cluster.Dependent) bool { return d.Scope != cluster.InPlatform }) {
		spare = "have its namespaceSelector leave out the openshift-* namespaces, or " + spare
	}
	edit := text.Command("oc", "edit", strings.ToLower(hook.Kind), hook.Configuration)
	if hook.Backend != cluster.BackendUnavailable && hook.Backend != cluster.BackendRestarting {
		return Fix{{Text: "see that it has replicas on several nodes. Or " + spare, Command: edit}}
	}
	return Fix{
		{
			Text:    "bring the webhook's server up. To see its Service:",
			Command: onObject("describe", "service", hook.Service.Namespace, hook.Service.Name),
		},
		{Text: "Or " + spare, Command: edit},
	}
}
