package record

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

const (
	maxEventBytes = 1024
	// reasonAllowed is the only reason for which the Event has the type Normal.
	reasonAllowed = "UpdateAllowed"
)

// createEvent creates the Event directly. The event recorder of client-go is not used, because its spam filter could
// drop the Event for an override after a controller has retried many times.
func (r *Recorder) createEvent(ctx context.Context, event *corev1.Event) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if cv := view.LastKnown(r.view, cluster.VersionKind); cv != nil && event.InvolvedObject.Kind == cluster.VersionKind.Kind {
		event.InvolvedObject.UID = cv.UID
	}
	return client.IgnoreAlreadyExists(r.client.Create(ctx, event))
}

// newEvent returns an Event about the ClusterVersion. The name is derived from the key and the time, so creating the
// same Event twice stores it only once.
func newEvent(key recordKey, at time.Time, reason, message string) *corev1.Event {
	digest := sha256.Sum256(fmt.Appendf(nil, "%#v", key))
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprintf("%s.%d.%x", name, at.Unix(), digest[:8]),
			// Events about cluster-scoped objects must be in the default namespace.
			Namespace: metav1.NamespaceDefault,
		},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: configv1.GroupVersion.String(),
			Kind:       "ClusterVersion",
			Name:       cluster.VersionKind.Only.Name,
		},
		Source:         corev1.EventSource{Component: name},
		FirstTimestamp: metav1.NewTime(at),
		LastTimestamp:  metav1.NewTime(at),
		Count:          1,
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        text.Clip(message, maxEventBytes),
	}
	if reason == reasonAllowed {
		event.Type = corev1.EventTypeNormal
	}
	return event
}

func overrideEvent(key recordKey, at time.Time) *corev1.Event {
	shown := key.override.Summary()
	message := fmt.Sprintf("An override was set by %s; reason: %s; target: %s; rules: %s",
		key.user, shown.Reason, shown.Target, shown.Rules)
	return newEvent(key, at, "OverrideSet", message)
}

func decisionEvent(d v1alpha1.Decision) *corev1.Event {
	what := "update"
	if d.Forced {
		what = "forced update"
	}
	reason, outcome := outcomeOf(d)
	message := fmt.Sprintf("The %s to %s, requested by %s, was %s", what, d.Target, d.User, outcome)
	message += clause("blocked by", d.BlockedBy)
	message += clause("would be blocked by", d.WouldBeBlockedBy)
	message += clause("overridden", d.Overridden)
	if d.ApprovedBy != "" {
		message += "; approved by: " + d.ApprovedBy
	}
	message += clause("warnings", onlyWarned(d))
	return newEvent(keyOf(d), d.Time.Time, reason, message)
}

// outcomeOf returns the reason of the Event for a decision, and the phrase that describes the outcome in its message.
func outcomeOf(d v1alpha1.Decision) (reason, outcome string) {
	switch {
	case d.Verdict == v1alpha1.Deny:
		return "UpdateDenied", "denied"
	case d.OverrideReason != "":
		return "UpdateOverridden", "admitted under an override (" + d.OverrideReason + ")"
	case d.WouldDeny:
		return "UpdateWouldBeDenied", "admitted in audit mode, and would have been denied"
	case d.Verdict != v1alpha1.Warn:
		return reasonAllowed, "admitted"
	case len(d.Rules) == 0:
		return "UpdateWarned", "admitted with warnings"
	default:
		// The rest of the message lists the warnings.
		return "UpdateWarned", "admitted"
	}
}

func clause(label string, rules []string) string {
	if len(rules) == 0 {
		return ""
	}
	return "; " + label + ": " + strings.Join(rules, ", ")
}

// onlyWarned returns the rules whose findings only caused warnings.
func onlyWarned(d v1alpha1.Decision) []string {
	decisive := slices.Concat(d.BlockedBy, d.WouldBeBlockedBy, d.Overridden)
	return slices.DeleteFunc(slices.Clone(d.Rules), func(rule string) bool { return slices.Contains(decisive, rule) })
}
