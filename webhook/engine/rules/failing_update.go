package rules

import (
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

const (
	conditionFailing configv1.ClusterStatusConditionType = "Failing"
	// failingPeriod is how long Failing may be True in a healthy update, for example while the API servers restart.
	failingPeriod = 30 * time.Minute
	// maxFailingBytes leaves room for a message that lists several errors.
	maxFailingBytes = 1500
)

// The rule failing-update finds that the Cluster Version Operator cannot apply the release.
// The condition Failing is the only sign of a manifest that is refused, or of a Deployment of the release that cannot start.
// A reason that starts with ClusterOperator only repeats an operator's conditions, which the rule unhealthy-operators judges.
//
// Failing is also True while the API servers restart, so it must last for 30 minutes of this update.
//
// Fields read:
//   - ClusterVersion: status.history and the condition Failing
var failingUpdate = Rule{
	Name:   "failing-update",
	phases: update.InProgress,
	find:   findFailingUpdate,
}

// These are the reasons of failing-update.
const (
	UpdateFailing      Reason = "UpdateFailing"
	UpdateMayBeFailing Reason = "UpdateMayBeFailing"
)

func findFailingUpdate(in Input) []Finding {
	if !in.IsUnfinished() {
		return nil
	}
	if unknown := in.Condition(conditionFailing, configv1.ConditionUnknown); unknown != nil {
		return []Finding{{
			Reason:  UpdateMayBeFailing,
			Since:   in.sinceInThisUpdate(unknown),
			Message: "The update is taking longer than expected, but has not failed. " + describeFailing(unknown),
			Fix:     Fix{{Text: "Check the cluster operators that have not updated yet:", Command: "oc get clusteroperators"}},
		}}
	}
	failing := in.Condition(conditionFailing, configv1.ConditionTrue)
	if failing == nil || strings.HasPrefix(failing.Reason, "ClusterOperator") {
		return nil
	}
	since := in.sinceInThisUpdate(failing)
	lasting := !since.IsZero() && in.At.Sub(since) >= failingPeriod
	summary := "The update has an error that may still clear without help. "
	if lasting {
		summary = "The update has been failing for at least 30 minutes. "
	}
	return []Finding{{
		Reason:         UpdateFailing,
		Certain:        lasting,
		BlocksProgress: lasting,
		Since:          since,
		Message:        summary + describeFailing(failing),
		Fix: Fix{{
			Text:    "The Cluster Version Operator keeps retrying. If the error continues, resolve it. To see the log of the operator, run:",
			Command: "oc logs deployment/cluster-version-operator -n openshift-cluster-version --tail=100",
		}},
	}}
}

// sinceInThisUpdate returns when a condition got its status, or when the update started if that is later.
func (in Input) sinceInThisUpdate(c *configv1.ClusterOperatorStatusCondition) time.Time {
	if started := in.Stored.Status.History[0].StartedTime; started.After(c.LastTransitionTime.Time) {
		return started.UTC()
	}
	return c.LastTransitionTime.UTC()
}

func describeFailing(c *configv1.ClusterOperatorStatusCondition) string {
	report := "The ClusterVersion reports Failing=" + string(c.Status) + inBrackets(c.Reason)
	if message := strings.TrimSpace(c.Message); message != "" {
		report += ": " + text.Clip(message, maxFailingBytes)
	}
	return sentence(report)
}
