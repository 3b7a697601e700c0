package record

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// statusFindings bounds the findings of one rule in a standing verdict.
const statusFindings = 3

// standing is what the guard would answer now, if it were asked about the likely updates.
type standing struct {
	policy   *policy.Policy
	verdicts []policy.Standing
	// state is that of the running update. Unless it is complete, the last of the verdicts is on that update.
	state progress.State
	// whyNotNow is set while a freeze or the windows keep the next minor from being requested.
	whyNotNow string
	failure   view.FailurePolicy
	// whyNoFailure is set if the webhook configuration, and so the failure policy, cannot be read.
	whyNoFailure string
	// whyStale is set if the ClusterVersion itself cannot be trusted. There are no verdicts then.
	whyStale string
}

// writeTo sets the standing part of a policy's status.
func (s *standing) writeTo(stored *v1alpha1.UpgradePolicy) {
	status := &stored.Status
	status.Mode = s.policy.Mode
	status.Updates = nil
	for _, v := range s.verdicts {
		verdict := v1alpha1.AssessedUpdate{
			Type:       string(v.Type),
			Target:     v.Update.Name(),
			Verdict:    v.Outcome().Answer(),
			State:      v.State,
			Pools:      v.Pools,
			WouldDeny:  v.WouldDeny(),
			NotChecked: v.NotChecked(),
			Skipped:    v.SkippedRules(),
		}
		for _, finding := range policy.Abridge(v.Findings, statusFindings) {
			verdict.Findings = append(verdict.Findings, finding.Summary())
		}
		status.Updates = append(status.Updates, verdict)
	}
	for _, condition := range s.conditions() {
		condition.ObservedGeneration = stored.Generation
		meta.SetStatusCondition(&status.Conditions, condition)
	}
}

func (s *standing) conditions() []metav1.Condition {
	condition := func(conditionType string, judge func() (metav1.ConditionStatus, string, string)) metav1.Condition {
		status, reason, message := judge()
		return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: message}
	}
	return []metav1.Condition{
		condition(v1alpha1.ConditionValid, s.valid),
		condition(v1alpha1.ConditionNextMinorAllowed, s.nextMinorAllowed),
		condition(v1alpha1.ConditionFailurePolicyMatches, s.failurePolicyMatches),
		condition(v1alpha1.ConditionGuarding, s.guarding),
	}
}

func (s *standing) valid() (status metav1.ConditionStatus, reason, message string) {
	if len(s.policy.Problems) > 0 {
		return metav1.ConditionFalse, "DoesNotParse", strings.Join(s.policy.Problems, "; ")
	}
	return metav1.ConditionTrue, "AsExpected", "every field is usable"
}

func (s *standing) nextMinorAllowed() (status metav1.ConditionStatus, reason, message string) {
	if s.whyStale != "" {
		return metav1.ConditionUnknown, "ViewStale", policy.Sanitized(s.whyStale)
	}
	i := slices.IndexFunc(s.verdicts, func(v policy.Standing) bool { return v.Type == update.NextMinor })
	if i < 0 {
		return metav1.ConditionUnknown, "NoCurrentVersion", "no ClusterVersion with a current version was found"
	}
	v := &s.verdicts[i]
	switch v.Outcome() {
	case policy.Blocked, policy.WouldBlock:
		return metav1.ConditionFalse, "Blocked", fmt.Sprintf("enforcing blocks %s: %s", v.Update.Name(), strings.Join(v.Blockers(), ", "))
	case policy.Hosted:
		return metav1.ConditionUnknown, "HostedControlPlane", policy.HostedNotice
	case policy.Passed, policy.Warned:
		reason = "NothingBlocks"
		message = "no rule blocks " + v.Update.Name()
		// The condition stays True, or a fleet's compliance would come and go with each cluster's windows.
		if s.whyNotNow != "" {
			reason = "NotNow"
			message = s.whyNotNow + " No other rule blocks " + v.Update.Name()
		}
		if skipped := v.SkippedNotice(); skipped != "" {
			message += "; " + skipped
		}
		return metav1.ConditionTrue, reason, message
	default:
		reason = "NotChecked"
		if v.StaleView != 0 {
			reason = "ViewStale"
		}
		return metav1.ConditionUnknown, reason, v.Gaps[0].String()
	}
}

func (s *standing) guarding() (status metav1.ConditionStatus, reason, message string) {
	configuration := "ValidatingWebhookConfiguration " + view.OwnWebhookKind.Only.Name
	switch {
	case s.whyNoFailure != "":
		return metav1.ConditionUnknown, "ViewStale", policy.Sanitized(s.whyNoFailure)
	case s.failure == view.NotConfigured:
		return metav1.ConditionFalse, "NoWebhookConfiguration", configuration + " is missing or sends no update to the guard, so every update passes unchecked: install it again"
	default:
		return metav1.ConditionTrue, "AsExpected", configuration + " sends updates to the guard"
	}
}

func (s *standing) failurePolicyMatches() (status metav1.ConditionStatus, reason, message string) {
	enforcing := s.policy.Mode == v1alpha1.Enforce
	switch {
	case s.failure == view.NotConfigured:
		return metav1.ConditionUnknown, "NoWebhookConfiguration",
			"ValidatingWebhookConfiguration " + view.OwnWebhookKind.Only.Name + " is missing or cannot be read: without it no request reaches the guard"
	case s.failure == view.BlocksRepairs:
		return metav1.ConditionFalse, "BlocksRepairs", "the webhook has no match conditions, as before OpenShift 4.15, " +
			"so even patches and --clear are refused while the guard is down: install the audit profile, and set spec.mode: Enforce"
	case enforcing && s.failure == view.FailsOpen:
		return metav1.ConditionFalse, "FailsOpen",
			"the mode is Enforce, but every update is admitted while the guard is down: on OpenShift 4.15 or later, install the enforce profile"
	case !enforcing && s.failure == view.FailsClosed:
		return metav1.ConditionFalse, "FailsClosed",
			"the mode is Audit, but minor updates are refused while the guard is down: install the audit profile"
	default:
		return metav1.ConditionTrue, "AsExpected", "the webhook's failure policy suits mode " + string(s.policy.Mode)
	}
}
