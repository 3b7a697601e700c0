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

const maxEventBytes = 1024

// createEvent bypasses client-go's recorder, whose spam filter would let a retrying controller silence an override.
func (r *Recorder) createEvent(ctx context.Context, d v1alpha1.Decision) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	event := &corev1.Event{
		// Events about cluster-scoped objects can only live in this namespace.
		ObjectMeta:     metav1.ObjectMeta{GenerateName: name + ".", Namespace: metav1.NamespaceDefault},
		InvolvedObject: corev1.ObjectReference{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterVersion", Name: cluster.VersionKind.Only.Name},
		Source:         corev1.EventSource{Component: name},
		FirstTimestamp: d.Time, LastTimestamp: d.Time, Count: 1,
		Type: corev1.EventTypeWarning,
	}
	if cv := view.LastKnown(r.view, cluster.VersionKind); cv != nil {
		event.InvolvedObject.UID = cv.UID
	}
	var outcome string
	switch {
	case d.Verdict == v1alpha1.Deny:
		event.Reason, outcome = "UpdateDenied", "denied"
	case d.OverrideReason != "":
		event.Reason, outcome = "UpdateOverridden", "admitted under an override ("+d.OverrideReason+")"
	case d.WouldDeny:
		event.Reason, outcome = "UpdateWouldBeDenied", "admitted in audit mode, and would have been denied"
	case d.Verdict == v1alpha1.Warn:
		event.Reason, outcome = "UpdateWarned", "admitted with warnings"
	default:
		event.Type, event.Reason, outcome = corev1.EventTypeNormal, "UpdateAllowed", "admitted"
	}
	if len(d.Rules) > 0 {
		outcome += ": " + strings.Join(d.Rules, ", ")
	}
	update := "update"
	if d.Forced {
		update = "forced update"
	}
	event.Message = text.Clip(fmt.Sprintf("The %s to %s, requested by %s, was %s", update, d.Target, d.User, outcome), maxEventBytes)
	return r.client.Create(ctx, event)
}
