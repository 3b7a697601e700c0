package record

import (
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/version"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// statusFindings bounds the findings of one rule for one update in the status of the policy.
const statusFindings = 3

// Reachability says whether the API server can reach the guard. The zero value means that this is not known yet.
type Reachability struct {
	Reached bool
	// Err says why the guard counts as unreachable.
	Err error
}

// report is what the guard publishes in the status of the policy and in its metrics.
type report struct {
	policy *policy.Policy
	// assessment is empty if there is no ClusterVersion, or if the view of the ClusterVersion is stale.
	assessment *assessment.Assessment
	// version is nil in the same cases.
	version *configv1.ClusterVersion
	// whyStale is set if the view of the ClusterVersion is stale.
	whyStale     string
	webhook      view.OwnWebhook
	reachability Reachability
	// whyNoFailure is set if the webhook configuration, which has the failure policy, cannot be read.
	whyNoFailure string
}

// writeTo sets the mode, the assessment and the conditions in the status of a policy.
func (r *report) writeTo(stored *v1alpha1.UpgradePolicy) {
	status := &stored.Status
	status.Mode = r.policy.Mode
	status.Version = version.String()
	status.Updates = nil
	for _, u := range r.assessment.Updates {
		entry := v1alpha1.AssessedUpdate{
			Type:       string(u.Type),
			Target:     rules.Plain(u.Update.Name()),
			Verdict:    u.Outcome().Answer(),
			WouldDeny:  u.WouldDeny(),
			NotChecked: u.NotChecked.Rules(),
			Skipped:    u.Skipped.Summary(),
		}
		if u.Progress != nil {
			entry.State = string(u.Progress.State)
			entry.Pools = u.Progress.Pools
		}
		for _, finding := range policy.Abridge(u.Findings, statusFindings, "upgrade-guard check -o json") {
			entry.Findings = append(entry.Findings, finding.Summary())
		}
		status.Updates = append(status.Updates, entry)
	}
	for _, condition := range r.conditions() {
		condition.ObservedGeneration = stored.Generation
		meta.SetStatusCondition(&status.Conditions, condition)
	}
}

func (r *report) conditions() []metav1.Condition {
	condition := func(conditionType string, judge func() (metav1.ConditionStatus, string, string)) metav1.Condition {
		status, reason, message := judge()
		return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: rules.Plain(message)}
	}
	return []metav1.Condition{
		condition(v1alpha1.ConditionValid, r.valid),
		condition(v1alpha1.ConditionNextMinorAllowed, r.nextMinorAllowed),
		condition(v1alpha1.ConditionFailurePolicyMatches, r.failurePolicyMatches),
		condition(v1alpha1.ConditionGuarding, r.guarding),
	}
}

func (r *report) valid() (status metav1.ConditionStatus, reason, message string) {
	if len(r.policy.Problems) > 0 {
		return metav1.ConditionFalse, "DoesNotParse", strings.Join(r.policy.Problems, "; ")
	}
	return metav1.ConditionTrue, "AsExpected", "Every field of the spec can be used."
}

func (r *report) nextMinorAllowed() (status metav1.ConditionStatus, reason, message string) {
	next := r.assessment.Update(update.NextMinor)
	switch {
	case r.whyStale != "":
		return metav1.ConditionUnknown, "ViewStale", text.Sentence(text.Short(r.whyStale))
	case next == nil:
		return metav1.ConditionUnknown, "NoCurrentVersion", "No ClusterVersion with a current version was found."
	}
	// A finding that blocks decides the condition, even if another rule is waiting for data.
	if blockers := next.Blockers(); len(blockers) > 0 {
		return metav1.ConditionFalse, "Blocked",
			fmt.Sprintf("When the guard enforces its rules, the update to %s is blocked by %s.", next.Update.Name(), strings.Join(blockers, ", "))
	}
	switch next.Outcome() {
	case policy.Hosted:
		return metav1.ConditionUnknown, "HostedControlPlane", policy.HostedNotice
	case policy.Passed, policy.Warned:
		reason, message = "NothingBlocks", "No rule blocks the update to "+next.Update.Name()+"."
		// The condition stays True. Otherwise, the compliance of a fleet would change with the windows of each cluster.
		if closed := r.assessment.ClosedWindow; closed != nil {
			reason, message = "NotNow", closed.Message+" No other rule blocks the update to "+next.Update.Name()+"."
		}
		return metav1.ConditionTrue, reason, strings.Join(append([]string{message}, next.Skipped.Sentences("Skipped")...), " ")
	default:
		reason = "NotChecked"
		if next.AwaitsData != 0 {
			reason = "ViewStale"
		}
		return metav1.ConditionUnknown, reason, strings.Join(next.NotChecked.Sentences("Not checked"), " ")
	}
}

func (r *report) guarding() (status metav1.ConditionStatus, reason, message string) {
	configuration := "ValidatingWebhookConfiguration " + view.OwnWebhookKind.Only.Name
	switch {
	case r.whyNoFailure != "":
		return metav1.ConditionUnknown, "ViewStale", text.Sentence(text.Short(r.whyNoFailure))
	case r.webhook.FailurePolicy == view.NotConfigured:
		return metav1.ConditionFalse, "NoWebhookConfiguration", configuration + " is missing or does not send updates to the guard, so no update is checked. Install the guard again."
	case r.webhook.Probe == nil:
		return metav1.ConditionFalse, "Unreachable", "The guard cannot prove that it is reached, because the entries of " + configuration +
			" do not all have the same clientConfig, or the probe entry is missing. Install the guard again."
	case r.reachability.Err != nil:
		return metav1.ConditionFalse, "Unreachable", "Updates may pass unchecked. " + text.Sentence(text.Short(r.reachability.Err.Error()))
	case !r.reachability.Reached:
		return metav1.ConditionUnknown, "NotChecked", "The guard has just started, and has not finished its first probe."
	default:
		return metav1.ConditionTrue, "AsExpected", configuration + " sends updates to the guard, and the API server has reached the guard in the last two minutes."
	}
}

func (r *report) failurePolicyMatches() (status metav1.ConditionStatus, reason, message string) {
	enforcing := r.policy.Mode == v1alpha1.Enforce
	switch {
	case r.webhook.FailurePolicy == view.NotConfigured:
		return metav1.ConditionUnknown, "NoWebhookConfiguration",
			"ValidatingWebhookConfiguration " + view.OwnWebhookKind.Only.Name + " is missing or cannot be read. Without it, no request reaches the guard."
	case r.webhook.FailurePolicy == view.BlocksRepairs:
		return metav1.ConditionFalse, "BlocksRepairs", "The webhook has no match conditions, which OpenShift drops before 4.15. " +
			"While the guard is down, patch updates and --clear are also refused. Install the audit profile, and set spec.mode to Enforce."
	case enforcing && r.webhook.FailurePolicy == view.FailsOpen:
		return metav1.ConditionFalse, "FailsOpen",
			"The mode is Enforce, but every update is admitted while the guard is down. On OpenShift 4.15 or later, install the enforce profile."
	case !enforcing && r.webhook.FailurePolicy == view.FailsClosed:
		return metav1.ConditionFalse, "FailsClosed",
			"The mode is Audit, but minor updates are refused while the guard is down. Install the audit profile."
	default:
		return metav1.ConditionTrue, "AsExpected", "The failure policy of the webhook suits the mode " + string(r.policy.Mode) + "."
	}
}
