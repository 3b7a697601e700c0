package rules

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// notRecommended finds a target with a known risk for this cluster, or one that the update graph does not offer.
// Only oc holds those back: the cluster notes them and goes on. Admins often accept a risk knowingly, so it only warns.
var notRecommended = Rule{
	Name:      "not-recommended",
	OnlyWarns: true,
	phases:    update.Requested,
	lacks:     lacksStatus,
	find:      findNotRecommended,
}

func findNotRecommended(in Input) []Finding {
	target := in.Target.String()
	status := &in.Stored.Status
	if in.Target == in.Current || in.Target == in.Target.Minor().InGeneral() {
		return nil
	}
	var cannotStart string
	if in.Request.Image == "" && !in.IsOffered() {
		cannotStart = " A request for it that states no image cannot start."
	}
	i := slices.IndexFunc(status.ConditionalUpdates, func(u configv1.ConditionalUpdate) bool { return u.Release.Version == target })
	switch {
	case i >= 0:
		// The list of risks has all that the update is known for. Only the condition tells which apply here.
		words := ". It has not evaluated the risks yet."
		if recommended := meta.FindStatusCondition(status.ConditionalUpdates[i].Conditions, "Recommended"); recommended != nil {
			if recommended.Status == metav1.ConditionTrue {
				return nil
			}
			words = ". It says: " + text.Clip(sentence(recommended.Reason+": "+recommended.Message), maxMessageBytes/2)
		}
		return []Finding{{
			Message: "the cluster does not recommend " + target + words + cannotStart,
			Fix: Fix{{
				Text:    "choose a recommended release, or weigh the risk. To see both:",
				Command: "oc adm upgrade --include-not-recommended",
			}},
		}}
	case in.IsOffered(), in.ChangesGraph, in.Condition(configv1.RetrievedUpdates, configv1.ConditionTrue) == nil:
		return nil
	default:
		return []Finding{{
			Message: fmt.Sprintf("channel %s offers no update from %s to %s.%s", text.Clip(in.Stored.Spec.Channel, maxValueBytes), in.Current, target, cannotStart),
			Fix:     Fix{{Text: "check the version and the channel. To see what is on offer:", Command: "oc adm upgrade"}},
		}}
	}
}
