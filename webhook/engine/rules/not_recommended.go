package rules

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// notRecommended finds a target with a known risk for this cluster, or one that the update graph does not offer.
// Only oc holds those back: the cluster notes them and goes on. Admins often accept a risk knowingly, so it only warns.
var notRecommended = Rule{
	Name:          "not-recommended",
	JudgesRequest: true,
	OnlyWarns:     true,
	phases:        update.Requested,
	cannotRun:     withoutCurrentVersion,
	find:          findNotRecommended,
}

func findNotRecommended(in Input) []Finding {
	switch {
	case in.Target == in.Current:
		return nil
	case in.Target == in.Target.Minor().InGeneral():
		return findRiskyMinor(in)
	}
	var cannotStart string
	if in.Request.Image == "" && !in.IsRecommended() {
		cannotStart = " A request for it that states no image cannot start."
	}
	advice, conditional := adviceOn(in, in.Target)
	switch {
	case advice != "":
		return []Finding{{Message: "the cluster does not recommend " + in.Target.String() + advice + cannotStart, Fix: weighRisk()}}
	case conditional, in.IsRecommended(), in.ChangesGraph, in.Condition(configv1.RetrievedUpdates, configv1.ConditionTrue) == nil:
		return nil
	default:
		return []Finding{{
			Message: fmt.Sprintf("channel %s offers no update from %s to %s.%s", text.Clip(in.Stored.Spec.Channel, maxValueBytes), in.Current, in.Target, cannotStart),
			Fix:     Fix{{Text: "check the version and the channel. To see what is on offer:", Command: "oc adm upgrade"}},
		}}
	}
}

// findRiskyMinor finds a minor of which there are offers, all of them conditional and none recommended.
func findRiskyMinor(in Input) []Finding {
	minor := in.Target.Minor()
	var recommended, conditional []string
	for _, offer := range in.Stored.Status.AvailableUpdates {
		recommended = append(recommended, offer.Version)
	}
	for _, offer := range in.Stored.Status.ConditionalUpdates {
		conditional = append(conditional, offer.Release.Version)
	}
	newest := release.Newest(minor, conditional)
	advice, _ := adviceOn(in, newest)
	if newest.IsZero() || advice == "" || !release.Newest(minor, recommended).IsZero() {
		return nil
	}
	return []Finding{{
		Message: fmt.Sprintf("every release of %s on offer has a risk, and the cluster does not recommend the newest, %s%s", minor, newest, advice),
		Fix:     weighRisk(),
	}}
}

// adviceOn ends a sentence with why the cluster does not recommend a conditional update. It is empty if it does.
// The list of risks has all that the update is known for. Only the condition tells which apply here.
func adviceOn(in Input, target release.Version) (advice string, conditional bool) {
	offers := in.Stored.Status.ConditionalUpdates
	i := slices.IndexFunc(offers, func(u configv1.ConditionalUpdate) bool { return u.Release.Version == target.String() })
	if i < 0 {
		return "", false
	}
	recommended := meta.FindStatusCondition(offers[i].Conditions, "Recommended")
	switch {
	case recommended == nil:
		return ". It has not evaluated the risks yet.", true
	case recommended.Status == metav1.ConditionTrue:
		return "", true
	default:
		return ". It says: " + text.Clip(sentence(recommended.Reason+": "+recommended.Message), maxMessageBytes/2), true
	}
}

func weighRisk() Fix {
	return Fix{{Text: "choose a recommended release, or weigh the risk. To see both:", Command: "oc adm upgrade --include-not-recommended"}}
}
