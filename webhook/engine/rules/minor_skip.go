package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule minor-skip finds a target that is more than one minor version after the newest Completed release in the history.
// Each minor version runs migrations that the next minor version relies on, and a Partial entry does not prove that they ran.
// Older entries are ignored, because the cluster prunes them and a past skip cannot be repaired.
//
// Fields read:
//   - ClusterVersion: status.desired.version and status.history
var minorSkip = Rule{
	Name:          "minor-skip",
	JudgesRequest: true,
	phases:        update.Requested,
	cannotRun:     withoutCurrentVersion,
	find:          findMinorSkip,
}

// These are the reasons of minor-skip.
const (
	MinorSkipped            Reason = "MinorSkipped"
	PreviousMinorIncomplete Reason = "PreviousMinorIncomplete"
	NoCompletedRelease      Reason = "NoCompletedRelease"
)

func findMinorSkip(in Input) []Finding {
	if !in.IsMinor() {
		return nil
	}
	completed := in.LastCompleted().Minor()
	finding := Finding{Certain: true}
	switch {
	case !completed.IsKnown():
		finding.Reason = NoCompletedRelease
	case in.Target.Minor().StepsFrom(completed) <= 1:
		return nil
	case completed.Before(in.Current.Minor()):
		finding.Reason = PreviousMinorIncomplete
	default:
		finding.Reason = MinorSkipped
	}
	finding.Message, finding.Fix = describeMinorSkip(in, finding.Reason)
	return []Finding{finding}
}

func describeMinorSkip(in Input, reason Reason) (string, Fix) {
	waitFor := func(what string) Fix {
		return Fix{{Text: "Wait for " + what + " to complete. To see its progress, run:", Command: "oc get clusterversion version"}}
	}
	if reason == NoCompletedRelease {
		return fmt.Sprintf("The update history of the cluster has no Completed release from which to update to %s.", in.Target),
			waitFor("the installation or update in progress")
	}
	completed := in.LastCompleted()
	next := completed.Minor().Next()
	if reason == PreviousMinorIncomplete {
		return fmt.Sprintf("The last release that the cluster completed is %s. The cluster must complete an update to %s before it can update to %s.", completed, next, in.Target),
			waitFor("the update to " + in.Current.String())
	}
	message := fmt.Sprintf("Version %s is %d minor versions after %s, the last release that the cluster completed. The update would skip %s.",
		in.Target, in.Target.Minor().StepsFrom(completed.Minor()), completed, next)
	return message, Fix{{
		Text:    fmt.Sprintf("Update to %s first, and wait for that update to complete. To see the available updates, run:", next),
		Command: "oc adm upgrade",
	}}
}
