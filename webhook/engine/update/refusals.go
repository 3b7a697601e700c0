package update

import (
	"regexp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// ReleaseAccepted is the condition by which the cluster says whether it has taken a request up.
const ReleaseAccepted configv1.ClusterStatusConditionType = "ReleaseAccepted"

// loadedArchitecture finds the architecture in the message of ReleaseAccepted.
var loadedArchitecture = regexp.MustCompile(`architecture="(\w+)"`)

// ArchitectureOf returns that of the release that the cluster runs, as an update service names it. It is empty if it is not known.
func ArchitectureOf(cv *configv1.ClusterVersion) string {
	if cv.Status.Desired.Architecture == configv1.ClusterVersionArchitectureMulti {
		return release.Multi
	}
	accepted := Update{Stored: cv}.Condition(ReleaseAccepted, configv1.ConditionTrue)
	if accepted == nil {
		return ""
	}
	if match := loadedArchitecture.FindStringSubmatch(accepted.Message); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// WhyNeverStarts says why the cluster would store the request and not make that update. It is empty if no reason is known.
func (u Update) WhyNeverStarts() string {
	lastOf4 := release.Minor{X: 4, Y: 23}
	movesToMulti := u.Request.Architecture == configv1.ClusterVersionArchitectureMulti && ArchitectureOf(u.Stored) != release.Multi
	switch {
	case u.Phase != Requested || u.Target.IsZero() || u.Current.IsZero():
		return ""
	case movesToMulti && u.Target != u.Current:
		return "the cluster will not start an update to " + u.Name() + ": with architecture Multi it looks up its current version, " + u.Current.String() +
			". First move to multi-architecture with `oc adm upgrade --to-multi-arch`, and then update."
	case u.Current.Minor() == lastOf4 && u.Target.Minor() == lastOf4.Next() && !u.Request.Force:
		return "the cluster will not start an update from 4.23 to 5.1: its version operator refuses that step. " +
			"To withdraw the request: `oc adm upgrade --clear`"
	default:
		return ""
	}
}
