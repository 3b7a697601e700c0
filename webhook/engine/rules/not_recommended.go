package rules

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule not-recommended finds a target that has a known risk for this cluster, or that is not in the update graph.
// Only oc refuses these updates. The cluster records the risk and starts the update.
// The rule only warns, because admins often accept a risk on purpose.
//
// A target that is missing from the channel is not reported if the cluster has not retrieved an update graph, or if the
// same write changes the channel or the update service.
//
// Fields read:
//   - ClusterVersion: spec.channel, spec.desiredUpdate, status.availableUpdates, status.conditionalUpdates,
//     and the condition RetrievedUpdates
var notRecommended = Rule{
	Name:          "not-recommended",
	JudgesRequest: true,
	OnlyWarns:     true,
	phases:        update.Requested,
	cannotRun:     withoutCurrentVersion,
	find:          findNotRecommended,
}

// These are the reasons of not-recommended.
const (
	KnownRisk            Reason = "KnownRisk"
	NoRecommendedRelease Reason = "NoRecommendedRelease"
	NotInChannel         Reason = "NotInChannel"
)

func findNotRecommended(in Input) []Finding {
	switch {
	case in.Target == in.Current:
		return nil
	case in.Target == in.Target.Minor().InGeneral():
		return findRiskyMinor(in)
	}
	conditional := conditionalUpdate(in, in.Target)
	graphApplies := !in.ChangesGraph && in.Condition(configv1.RetrievedUpdates, configv1.ConditionTrue) != nil
	switch {
	case isRisky(conditional):
		return []Finding{knownRiskFinding(in, conditional)}
	case conditional == nil && graphApplies && !in.IsRecommended():
		return []Finding{notInChannelFinding(in)}
	default:
		return graphRiskFindings(in)
	}
}

// graphRiskFindings reports the risks that the cluster does not list, because it has no update service.
func graphRiskFindings(in Input) []Finding {
	var findings []Finding
	for _, risk := range in.Risks {
		exposure := "The cluster is exposed to this risk."
		fix := "Choose another release, or read about the risk and decide whether it is acceptable."
		if risk.Exposure != update.Exposed {
			exposure = "It is not known whether the cluster is exposed to this risk."
			fix = "Read about the risk. If it applies to this cluster and is not acceptable, choose another release."
		}
		findings = append(findings, Finding{
			Reason: KnownRisk,
			Message: fmt.Sprintf("The update to %s has the known risk %s. %s %s %s", in.Name(), text.Clip(risk.Name, maxValueBytes), exposure,
				text.Clip(sentence(risk.Message), maxMessageBytes/2), text.Clip(risk.URL, maxMessageBytes/4)),
			Fix: Fix{{Text: fix}},
		})
	}
	return findings
}

// findRiskyMinor finds a minor version that has conditional updates, but no recommended update.
func findRiskyMinor(in Input) []Finding {
	minor := in.Target.Minor()
	var recommended, conditional []string
	for _, u := range in.Stored.Status.AvailableUpdates {
		recommended = append(recommended, u.Version)
	}
	for _, u := range in.Stored.Status.ConditionalUpdates {
		conditional = append(conditional, u.Release.Version)
	}
	newest := release.Newest(minor, conditional)
	newestUpdate := conditionalUpdate(in, newest)
	if newest.IsZero() || !isRisky(newestUpdate) || !release.Newest(minor, recommended).IsZero() {
		return nil
	}
	return []Finding{{
		Reason:  NoRecommendedRelease,
		Message: fmt.Sprintf("Every update to %s has a known risk. The cluster does not recommend the newest release, %s. %s", minor, newest, describeRisk(newestUpdate)),
		Fix:     knownRiskFix("Wait for"),
	}}
}

// conditionalUpdate returns the conditional update to a version, or nil if there is none.
func conditionalUpdate(in Input, target release.Version) *configv1.ConditionalUpdate {
	updates := in.Stored.Status.ConditionalUpdates
	if i := slices.IndexFunc(updates, func(u configv1.ConditionalUpdate) bool { return u.Release.Version == target.String() }); i >= 0 {
		return &updates[i]
	}
	return nil
}

// isRisky reports whether there is a conditional update that the cluster does not recommend.
// The update lists all of its known risks. Only the condition Recommended says which risks apply to this cluster.
func isRisky(u *configv1.ConditionalUpdate) bool {
	return u != nil && !meta.IsStatusConditionTrue(u.Conditions, conditionRecommended)
}

const conditionRecommended = "Recommended"

func knownRiskFinding(in Input, u *configv1.ConditionalUpdate) Finding {
	return Finding{
		Reason:  KnownRisk,
		Message: fmt.Sprintf("The cluster does not recommend %s. %s%s", in.Target, describeRisk(u), missingImageNote(in)),
		Fix:     knownRiskFix("Choose"),
	}
}

func notInChannelFinding(in Input) Finding {
	return Finding{
		Reason:  NotInChannel,
		Message: fmt.Sprintf("Channel %s has no update from %s to %s.%s", text.Clip(in.Stored.Spec.Channel, maxValueBytes), in.Current, in.Target, missingImageNote(in)),
		Fix:     Fix{{Text: "Check the version and the channel. To see the available updates, run:", Command: "oc adm upgrade"}},
	}
}

func describeRisk(u *configv1.ConditionalUpdate) string {
	condition := meta.FindStatusCondition(u.Conditions, conditionRecommended)
	if condition == nil {
		return "The risks have not been evaluated yet."
	}
	return "It reports " + text.Clip(sentence(condition.Reason+": "+condition.Message), maxMessageBytes/2)
}

// missingImageNote returns a further sentence if the cluster cannot look up the image for the request.
func missingImageNote(in Input) string {
	if in.Request.Image != "" || in.IsRecommended() {
		return ""
	}
	return " The update cannot start unless the request includes the release image."
}

func knownRiskFix(verb string) Fix {
	return Fix{{
		Text:    verb + " a recommended update, or decide whether the risk is acceptable. To see the updates and their risks, run:",
		Command: "oc adm upgrade --include-not-recommended",
	}}
}
