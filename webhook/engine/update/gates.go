package update

import (
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// The reasons of the ClusterVersion's Upgradeable=False whose causes can be seen elsewhere.
const (
	reasonGate     = "AdminAckRequired"
	reasonUpdating = "UpdateInProgress"
	// reasonOperators is given when several operators object. A single one lends its own reason.
	reasonOperators = "ClusterOperatorsNotUpgradeable"
	reasonMultiple  = "MultipleReasons"

	// From 4.23 on, these two stand for an open gate and for an update under way.
	reasonUnnamedRisk     = "RiskNameNotCompatibleWithReasonProperty"
	reasonVersionUpdating = "ClusterVersionUpdating"
)

// firstWithRisks is the first minor that gives the newer reasons, and no list of them where there are several.
var firstWithRisks = release.Minor{X: 4, Y: 23}

// listOfReasons finds the reasons in the message of a condition that has several.
var listOfReasons = regexp.MustCompile(`^[^\n]* for multiple reasons: (\S+)\n`)

// IsGateReason reports whether Upgradeable=False has that reason while an admin gate is open.
func IsGateReason(reason string) bool { return reason == reasonGate || reason == reasonUnnamedRisk }

// IsUpdatingReason reports whether Upgradeable=False has that reason while an update is under way.
func IsUpdatingReason(reason string) bool {
	return reason == reasonUpdating || reason == reasonVersionUpdating
}

// IsNotUpgradeable reports whether the ClusterVersion says Upgradeable=False for a cause that has not cleared, other than
// an operator's objection. The cluster rewrites that condition only every few minutes, so it outlasts its causes.
func (u Update) IsNotUpgradeable(s *cluster.Snapshot) bool {
	condition := u.NotUpgradeable()
	if condition == nil {
		return false
	}
	return slices.ContainsFunc(reasonsOf(condition), func(reason string) bool {
		return !u.hasCleared(reason, s) && !isObjection(reason, s.Operators.NotUpgradeable)
	})
}

func reasonsOf(condition *configv1.ClusterOperatorStatusCondition) []string {
	match := listOfReasons.FindStringSubmatch(condition.Message)
	if condition.Reason != reasonMultiple || match == nil {
		return []string{condition.Reason}
	}
	return strings.Split(match[1], ",")
}

// isObjection reports whether a reason only repeats what the operators say themselves.
func isObjection(reason string, objecting []cluster.Operator) bool {
	return slices.ContainsFunc(objecting, func(operator cluster.Operator) bool {
		return reason == reasonOperators || reason == operator.NotUpgradeable.Reason
	})
}

func (u Update) hasCleared(reason string, s *cluster.Snapshot) bool {
	minor := u.Current.Minor()
	open, known := s.PendingGates(minor)
	completed := u.isCompleted()
	switch {
	case reason == reasonGate:
		return known && len(open) == 0
	case IsUpdatingReason(reason):
		// The minor that has just been reached may have gates, which the condition does not show yet.
		return completed && (len(open) == 0 || s.Coverage(cluster.AdminAcksKind.Resource).IsIncomplete())
	case reason == reasonUnnamedRisk, reason == reasonMultiple && !minor.Before(firstWithRisks):
		// These name no cause. They have cleared if acknowledged gates account for them, and no other cause is in sight.
		return s.HasGates(minor) && len(open) == 0 && completed && len(u.Unmanaged()) == 0
	default:
		return false
	}
}

// Unmanaged returns the components that spec.overrides takes out of the cluster's hands, as "Kind namespace/name".
func (u Update) Unmanaged() []string {
	var names []string
	for _, o := range u.Stored.Spec.Overrides {
		if o.Unmanaged {
			names = append(names, o.Kind+" "+strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"))
		}
	}
	return names
}

// NotUpgradeable returns the cluster's Upgradeable condition if it is False, or else nil.
func (u Update) NotUpgradeable() *configv1.ClusterOperatorStatusCondition {
	return u.Condition(configv1.OperatorUpgradeable, configv1.ConditionFalse)
}

// WaitsForUpgradeable reports whether the cluster would hold the update for Upgradeable=False, or may, if its target is not known.
func (u Update) WaitsForUpgradeable(s *cluster.Snapshot) bool {
	if !u.IsNotUpgradeable(s) && len(s.Operators.NotUpgradeable) == 0 {
		return false
	}
	return !u.IsPatch() || u.WhyGateHoldsPatch() != ""
}

// WhyGateHoldsPatch says why Upgradeable=False holds even a patch on this cluster. It is empty if it does not.
func (u Update) WhyGateHoldsPatch() string {
	minor := u.Current.Minor()
	completed := u.LastCompleted()
	unmanaged := u.Unmanaged()
	switch {
	case len(unmanaged) > 0 && minor.Before(release.Minor{X: 4, Y: 22}):
		return "the ClusterVersion's spec.overrides leaves " + text.List(unmanaged, len(unmanaged)) + " unmanaged"
	case minor == release.Minor{X: 4, Y: 16} && !completed.IsZero() && completed.Minor().Before(u.Target.Minor()):
		return "4.16 measures an update from " + completed.String() + ", the last release that it completed"
	default:
		return ""
	}
}
