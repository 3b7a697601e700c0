package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// minorSkip finds a minor update that goes more than one step past the newest Completed history entry.
// Each minor runs migrations that the next relies on, and a Partial entry proves none of them.
// Older entries are not read: the cluster prunes them, and a past skip cannot be mended.
var minorSkip = Rule{
	Name:          "minor-skip",
	JudgesRequest: true,
	phases:        update.Requested,
	cannotRun:     withoutCurrentVersion,
	find:          findMinorSkip,
}

func findMinorSkip(in Input) []Finding {
	if !in.IsMinor() {
		return nil
	}
	completed := in.LastCompleted()
	if !completed.Minor().IsKnown() {
		return []Finding{{
			Certain: true,
			Message: fmt.Sprintf("the cluster's history shows no Completed release that %s could follow.", in.Target),
			Fix: Fix{{
				Text:    "let the installation or update under way complete first. To see where it stands:",
				Command: "oc get clusterversion version",
			}},
		}}
	}
	steps := in.Target.Minor().StepsFrom(completed.Minor())
	if steps <= 1 {
		return nil
	}
	next := completed.Minor().Next()
	fix := Step{
		Text:    fmt.Sprintf("update to %s first and let it complete. To see the releases on offer:", next),
		Command: "oc adm upgrade",
	}
	if completed.Minor().Before(in.Current.Minor()) {
		fix = Step{
			Text:    fmt.Sprintf("let the update to %s complete first. To see where it stands:", in.Current),
			Command: "oc get clusterversion version",
		}
	}
	return []Finding{{
		Certain: true,
		Message: fmt.Sprintf("%s is %d minor versions past %s, the last release that the cluster completed; %s would be skipped.",
			in.Target, steps, completed, next),
		Fix: Fix{fix},
	}}
}
