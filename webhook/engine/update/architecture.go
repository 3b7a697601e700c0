package update

import (
	"regexp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// ReleaseAccepted is the condition in which the cluster reports whether it has accepted a request.
const ReleaseAccepted configv1.ClusterStatusConditionType = "ReleaseAccepted"

// loadedArchitecture finds the architecture in the message of ReleaseAccepted.
var loadedArchitecture = regexp.MustCompile(`architecture="(\w+)"`)

// ArchitectureOf returns the architecture of the cluster's release, as an update service names it.
// It returns an empty string if the architecture is not known.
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

// ChangesVersionAndArchitecture reports whether the request asks for a new version and for the multi-architecture
// payload at once. The cluster then looks up its current version, and never starts the requested update.
func (u Update) ChangesVersionAndArchitecture() bool {
	movesToMulti := u.Request.Architecture == configv1.ClusterVersionArchitectureMulti && ArchitectureOf(u.Stored) != release.Multi
	return movesToMulti && !u.Target.IsZero() && !u.Current.IsZero() && u.Target != u.Current
}

// IsRefusedByRelease reports whether the current release never starts an update to the target's minor version.
func (u Update) IsRefusedByRelease() bool {
	return u.Current.Minor().RefusesUpdateTo(u.Target.Minor()) && !u.Request.Force
}
