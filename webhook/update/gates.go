package update

import (
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// multipleReasons finds the reasons in the message of a condition that has several.
var multipleReasons = regexp.MustCompile(`^[^\n]* for multiple reasons: (\S+)\n`)

// GateLags reports whether the cluster says Upgradeable=False only for causes that have cleared. It rewrites
// that condition every few minutes, and at once when a request is stored, but a refusal stores nothing.
func (u Update) GateLags(s *cluster.Snapshot) bool {
	condition := u.NotUpgradeable()
	if condition == nil {
		return false
	}
	reasons := condition.Reason
	if match := multipleReasons.FindStringSubmatch(condition.Message); match != nil && reasons == "MultipleReasons" {
		reasons = match[1]
	}
	return !slices.ContainsFunc(strings.Split(reasons, ","), func(reason string) bool { return !u.hasCleared(reason, s) })
}

func (u Update) hasCleared(reason string, s *cluster.Snapshot) bool {
	open, known := s.OpenGates(u.Current.Minor())
	switch reason {
	case "AdminAckRequired":
		return known && len(open) == 0
	case "UpdateInProgress": // The minor that has just been reached may have gates, which the condition does not show yet.
		return len(u.Stored.Status.History) > 0 && !u.IsUnfinished() && (len(open) == 0 || s.Coverage(cluster.AdminAcksKind.Resource).IsGap())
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

// MeetsGate reports whether Upgradeable=False applies to the update, or may, if its target is not known.
// Before 4.22, a component that is left unmanaged closes that gate to patches too.
func (u Update) MeetsGate() bool {
	return u.NotUpgradeable() != nil && (!u.IsPatch() || (len(u.Unmanaged()) > 0 && u.Current.Minor().Before(release.Minor{X: 4, Y: 22})))
}
