package update

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// Type says why an update is part of an assessment.
type Type string

// These are the types of update in an assessment.
const (
	StoredRequest    Type = "StoredRequest"
	NewestPatch      Type = "NewestPatch"
	NextMinor        Type = "NextMinor"
	UpdateInProgress Type = "UpdateInProgress"
)

// Likely is an update that is likely to happen next.
type Likely struct {
	Type   Type
	Update Update
}

// LikelyUpdates returns up to three updates:
//   - the stored request, if the cluster has not accepted it, because it can start later without a new write
//   - the newest allowed patch update that is available
//   - the next minor update, whether or not it is available
func LikelyUpdates(cv *configv1.ClusterVersion, signatures Signatures, allowed *release.Range) []Likely {
	var updates []Likely
	if request := Pending(cv); request != nil {
		updates = append(updates, Likely{Type: StoredRequest, Update: New(*request, cv, signatures)})
	}
	current := Current(cv)
	if current.IsZero() {
		return updates
	}
	if patch := ToMinor(current.Minor(), cv, allowed); patch.NamedBy == FromStatus {
		updates = append(updates, Likely{Type: NewestPatch, Update: patch})
	}
	return append(updates, Likely{Type: NextMinor, Update: ToMinor(current.Minor().Next(), cv, allowed)})
}

// ToMinor returns the update to the newest allowed release of a minor version that is available.
// If there is no such release, it returns the update to that minor version in general. Allowed may be nil.
// If allowed excludes the whole minor version, the newest available release is used.
func ToMinor(minor release.Minor, cv *configv1.ClusterVersion, allowed *release.Range) Update {
	filtered := allowed != nil && allowed.Contains(minor.InGeneral())
	var available, excluded []string
	for _, update := range cv.Status.AvailableUpdates {
		version, _ := release.Parse(update.Version) // release.Newest ignores a version that does not parse.
		if !filtered || allowed.Contains(version) {
			available = append(available, update.Version)
		} else {
			excluded = append(excluded, update.Version)
		}
	}
	u := Update{Phase: Requested, Stored: cv, Current: Current(cv), Target: release.Newest(minor, available), NamedBy: FromStatus}
	if u.Target.IsZero() {
		u.Target = minor.InGeneral()
		u.NamedBy = FromRequest
		u.NoneAllowed = !release.Newest(minor, excluded).IsZero()
	}
	u.Request.Version = u.Target.String()
	return u.withKnownMajor()
}
