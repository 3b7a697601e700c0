package rules

import (
	"fmt"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// MaintenanceWindow finds a request outside the policy's windows, or inside a freeze. A patch for an unfinished update
// only warns, since it may be the repair. A window or freeze that does not parse may cover any time, so it holds back minor updates.
var MaintenanceWindow = Rule{
	Name:          "maintenance-window",
	JudgesRequest: true,
	phases:        update.Requested,
	targets:       allTargets,
	needs:         thePolicy,
	applies:       func(in Input) bool { return in.Calendar != nil },
	find:          findClosedWindow,
}

// CalendarInvalid is a reason of maintenance-window.
const CalendarInvalid Reason = "CalendarInvalid"

func findClosedWindow(in Input) []Finding {
	if in.Calendar == nil || in.StartsNothing() {
		return nil
	}
	var findings []Finding
	if problems := in.Calendar.Problems; len(problems) > 0 {
		findings = append(findings, Finding{
			Reason:  CalendarInvalid,
			Certain: !in.IsPatch(),
			Message: fmt.Sprintf("the time of a request cannot be checked against the policy, whose %s does not parse (%v).", problems[0].Field, problems[0].Err),
			Fix:     Fix{{Text: "have the policy's owner correct it:", Command: editPolicy}},
		})
	}
	if in.At.IsZero() {
		return findings
	}
	next := in.Calendar.NextOpening(in.At)
	if next.Equal(in.At) {
		return findings
	}
	message := "the request is outside the policy's windows."
	if freeze := in.Calendar.FreezeAt(in.At); freeze != nil {
		message = "the policy freezes updates until " + freeze.Until.Format(time.RFC3339) + inBrackets(freeze.Reason) + "."
	}
	instruction := "have the policy's owner add a window:"
	if !next.IsZero() {
		message += " The next request can be made at " + next.Format(time.RFC3339) + "."
		instruction = "ask again then, or have the policy's owner change it:"
	}
	return append(findings, Finding{
		Certain: !in.IsPatch() || !in.IsUnfinished(),
		Message: message,
		Fix:     Fix{{Text: instruction, Command: editPolicy}},
	})
}
