package record

import (
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/internal/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const (
	maxEventBytes = 1024
	// reasonAllowed is the only reason whose Event is not a warning.
	reasonAllowed = "UpdateAllowed"
)

// createEvent bypasses client-go's recorder, whose spam filter could drop an override's Event after a controller's retries.
func (r *Recorder) createEvent(ctx context.Context, d v1alpha1.Decision) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reason, outcome := outcomeOf(d)
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: name + ".",
			// Events about cluster-scoped objects can only live in this namespace.
			Namespace: metav1.NamespaceDefault,
		},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: configv1.GroupVersion.String(),
			Kind:       "ClusterVersion",
			Name:       cluster.VersionKind.Only.Name,
		},
		Source:         corev1.EventSource{Component: name},
		FirstTimestamp: d.Time,
		LastTimestamp:  d.Time,
		Count:          1,
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        eventMessage(d, outcome),
	}
	if reason == reasonAllowed {
		event.Type = corev1.EventTypeNormal
	}
	if cv := view.LastKnown(r.view, cluster.VersionKind); cv != nil {
		event.InvolvedObject.UID = cv.UID
	}
	return r.client.Create(ctx, event)
}

// outcomeOf returns an Event's reason, and the same in words.
func outcomeOf(d v1alpha1.Decision) (reason, outcome string) {
	switch {
	case d.Verdict == v1alpha1.Deny:
		return "UpdateDenied", "denied"
	case d.OverrideReason != "":
		return "UpdateOverridden", "admitted under an override (" + d.OverrideReason + ")"
	case d.WouldDeny:
		return "UpdateWouldBeDenied", "admitted in audit mode, and would have been denied"
	case d.Verdict == v1alpha1.Warn:
		return "UpdateWarned", "admitted with warnings"
	default:
		return reasonAllowed, "admitted"
	}
}

func eventMessage(d v1alpha1.Decision, outcome string) string {
	what := "update"
	if d.Forced {
		what = "forced update"
	}
	message := fmt.Sprintf("The %s to %s, requested by %s, was %s", what, d.Target, d.User, outcome)
	if len(d.Rules) > 0 {
		message += ": " + strings.Join(d.Rules, ", ")
	}
	return text.Clip(message, maxEventBytes)
}
