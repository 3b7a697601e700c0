package server

import admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

// failure is what the webhook configuration has the API server do while the guard is down.
type failure int

const (
	notConfigured failure = iota
	failsOpen
	failsClosed
	// blocksRepairs is failsClosed with no match conditions, which API servers before OpenShift 4.15 drop in silence.
	blocksRepairs
)

func failureOf(configuration *admissionregistrationv1.ValidatingWebhookConfiguration) failure {
	worst := failsOpen
	for _, hook := range configuration.Webhooks {
		if hook.FailurePolicy != nil && *hook.FailurePolicy == admissionregistrationv1.Ignore {
			continue
		}
		if len(hook.MatchConditions) == 0 {
			return blocksRepairs
		}
		worst = failsClosed
	}
	return worst
}
