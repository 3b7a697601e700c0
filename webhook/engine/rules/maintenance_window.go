package rules

import (
	"fmt"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// MaintenanceWindow is the rule maintenance-window. It finds a request that is outside the maintenance windows of the policy, or inside a freeze.
// It only warns about a patch update while the last update is unfinished, or a drain or a rollout has stopped,
// because the patch update may be the repair.
// An invalid window or freeze might cover any time, so it blocks minor updates.
//
// Fields read:
//   - UpgradePolicy: spec.windows and spec.freezes
//   - ClusterVersion: spec.desiredUpdate, status.desired and status.history
var MaintenanceWindow = Rule{
	Name:          "maintenance-window",
	JudgesRequest: true,
	phases:        update.Requested,
	targets:       allTargets,
	needs:         thePolicy,
	applies:       func(in Input) bool { return in.Calendar != nil },
	find:          findClosedWindow,
}

// These are the reasons of maintenance-window.
const (
	OutsideWindow   Reason = "OutsideWindow"
	FreezeActive    Reason = "FreezeActive"
	CalendarInvalid Reason = "CalendarInvalid"
)

func findClosedWindow(in Input) []Finding {
	if in.Calendar == nil || in.StartsNothing() {
		return nil
	}
	var findings []Finding
	if problems := in.Calendar.Problems; len(problems) > 0 {
		findings = append(findings, Finding{
			Reason:  CalendarInvalid,
			Certain: !in.IsPatch(),
			Message: fmt.Sprintf("The time of the request cannot be checked against the policy. The value of %s is not valid (%v).", problems[0].Field, problems[0].Err),
			Fix:     Fix{{Text: "Ask the owner of the policy to correct the value:", Command: editPolicy}},
		})
	}
	if in.At.IsZero() {
		return findings
	}
	next := in.Calendar.NextOpening(in.At)
	if next.Equal(in.At) {
		return findings
	}
	freeze := in.Calendar.FreezeAt(in.At)
	mayBeRepair := in.IsPatch() && (in.IsUnfinished() || in.isRolloutStopped())
	closed := Finding{Reason: OutsideWindow, Certain: !mayBeRepair}
	if freeze != nil {
		closed.Reason = FreezeActive
	}
	closed.Message, closed.Fix = describeClosedWindow(freeze, next)
	if mayBeRepair {
		closed.Message += " However, the last update is unfinished, and this patch update may repair it. By default, this finding is therefore only a warning."
		closed.Fix = Fix{{Text: "If this update is not a repair, wait until the policy allows updates."}}
	}
	return append(findings, closed)
}

// describeClosedWindow words a finding. The freeze is nil if none is active, and next is zero if no window will open.
func describeClosedWindow(freeze *calendar.Freeze, next time.Time) (string, Fix) {
	message := "The request is outside the maintenance windows of the policy."
	if freeze != nil {
		until := freeze.Until
		if !next.IsZero() {
			until = until.In(next.Location()) // Two times are easier to compare in one time zone.
		}
		message = "The policy freezes updates until " + until.Format(time.RFC3339) + inBrackets(freeze.Reason) + "."
	}
	if next.IsZero() {
		return message, Fix{{Text: "No upcoming maintenance window was found. If the update cannot wait, ask for an override."}}
	}
	opening := " Updates are next allowed at "
	if freeze != nil && next.After(freeze.Until) {
		opening = " After this freeze, the first time that the policy allows an update is "
	}
	return message + opening + next.Format(time.RFC3339) + ".",
		Fix{{Text: "Repeat the request when the policy allows updates. If the update cannot wait, ask for an override."}}
}
