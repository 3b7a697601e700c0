package update

import (
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// These are the reasons of Upgradeable=False on the ClusterVersion whose causes can be seen in other objects.
const (
	reasonGate     = "AdminAckRequired"
	reasonUpdating = "UpdateInProgress"
	// reasonOperators is used when several operators are not upgradeable. For one operator, its own reason is used.
	reasonOperators = "ClusterOperatorsNotUpgradeable"
	reasonMultiple  = "MultipleReasons"
	// Newer releases use these two reasons for a pending admin acknowledgement and for an update in progress.
	reasonUnnamedRisk     = "RiskNameNotCompatibleWithReasonProperty"
	reasonVersionUpdating = "ClusterVersionUpdating"
)

// listOfReasons finds the reasons in the message of a condition that has several.
var listOfReasons = regexp.MustCompile(`^[^\n]* for multiple reasons: (\S+)\n`)

// IsGateReason reports whether Upgradeable=False has this reason while an admin acknowledgement is pending.
func IsGateReason(reason string) bool { return reason == reasonGate || reason == reasonUnnamedRisk }

// IsUpdatingReason reports whether Upgradeable=False has this reason while an update is in progress.
func IsUpdatingReason(reason string) bool {
	return reason == reasonUpdating || reason == reasonVersionUpdating
}

// IsNotUpgradeable reports whether the ClusterVersion reports Upgradeable=False for a cause that has not cleared
// and that no cluster operator reports itself. The cluster rewrites the condition only every few minutes,
// so the condition can stay False after its cause has cleared.
func (u Update) IsNotUpgradeable(s *cluster.Snapshot) bool {
	condition := u.NotUpgradeable()
	if condition == nil {
		return false
	}
	return slices.ContainsFunc(reasonsOf(condition), func(reason string) bool {
		return !u.hasCleared(reason, s) && !isOperatorsReason(reason, s.Operators.NotUpgradeable)
	})
}

func reasonsOf(condition *configv1.ClusterOperatorStatusCondition) []string {
	match := listOfReasons.FindStringSubmatch(condition.Message)
	if condition.Reason != reasonMultiple || match == nil {
		return []string{condition.Reason}
	}
	return strings.Split(match[1], ",")
}

// isOperatorsReason reports whether a reason only repeats what the cluster operators report themselves.
func isOperatorsReason(reason string, operators []cluster.Operator) bool {
	return slices.ContainsFunc(operators, func(operator cluster.Operator) bool {
		return reason == reasonOperators || reason == operator.NotUpgradeable.Reason
	})
}

func (u Update) hasCleared(reason string, s *cluster.Snapshot) bool {
	minor := u.Current.Minor()
	pending, known := s.PendingGates(minor)
	completed := u.isCompleted()
	switch {
	case reason == reasonGate:
		return known && len(pending) == 0
	case IsUpdatingReason(reason):
		// The new minor version may need admin acknowledgements, which the condition does not show yet.
		return completed && (len(pending) == 0 || s.Coverage(cluster.AdminAcksKind.Resource).IsIncomplete())
	case reason == reasonUnnamedRisk, reason == reasonMultiple && !minor.Before(release.FirstWithUpgradeableRisks):
		// These reasons name no cause. Assume that they have cleared if the admin has given
		// every acknowledgement of this minor version, and no other cause can be seen.
		return s.HasGates(minor) && len(pending) == 0 && completed && len(u.Unmanaged()) == 0
	default:
		return false
	}
}

// Unmanaged returns the components that spec.overrides marks as unmanaged, as "Kind namespace/name".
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

// WaitsForUpgradeable reports whether the cluster would store the request, but not start the update,
// because of Upgradeable=False. If the version of the target is not known, it reports whether that may happen.
func (u Update) WaitsForUpgradeable(s *cluster.Snapshot) bool {
	if !u.IsNotUpgradeable(s) && len(s.Operators.NotUpgradeable) == 0 {
		return false
	}
	return !u.IsPatch() || u.OverridesHoldPatch() || u.PatchCountsAsMinor()
}

// OverridesHoldPatch reports whether Upgradeable=False also applies to a patch update, because of spec.overrides.
func (u Update) OverridesHoldPatch() bool {
	return len(u.Unmanaged()) > 0 && u.Current.Minor().Before(release.FirstToPatchWithOverrides)
}

// PatchCountsAsMinor reports whether the cluster treats a patch update as a minor update,
// because the cluster has not yet completed a release of the target's minor version.
func (u Update) PatchCountsAsMinor() bool {
	completed := u.LastCompleted()
	return u.Current.Minor() == release.MeasuresFromLastCompleted && !completed.IsZero() && completed.Minor().Before(u.Target.Minor())
}
