package update

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// Type is why an update deserves a verdict before anyone asks for one.
type Type string

// The occasions for a standing verdict.
const (
	StoredRequest    Type = "StoredRequest"
	NewestPatch      Type = "NewestPatch"
	NextMinor        Type = "NextMinor"
	UpdateInProgress Type = "UpdateInProgress"
)

// Likely is an update that deserves a standing verdict.
type Likely struct {
	Type   Type
	Update Update
}

// LikelyUpdates returns the stored request while the cluster has not accepted it, since it can start later
// with no new write; the newest allowed patch on offer; and the next minor, offered or not.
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

// ToMinor returns the update to the newest allowed release of a minor that is on offer, or else to that minor in general.
// Allowed may be nil. If it bars the whole minor, it is no help in choosing, and the newest offer is taken.
func ToMinor(minor release.Minor, cv *configv1.ClusterVersion, allowed *release.Range) Update {
	filtered := allowed != nil && allowed.Contains(minor.InGeneral())
	var offered, barred []string
	for _, update := range cv.Status.AvailableUpdates {
		version, _ := release.Parse(update.Version) // One that does not parse is passed over by release.Newest.
		if !filtered || allowed.Contains(version) {
			offered = append(offered, update.Version)
		} else {
			barred = append(barred, update.Version)
		}
	}
	u := Update{Phase: Requested, Stored: cv, Current: Current(cv), Target: release.Newest(minor, offered), NamedBy: FromStatus}
	if u.Target.IsZero() {
		u.Target = minor.InGeneral()
		u.NamedBy = FromRequest
		u.NoneAllowed = !release.Newest(minor, barred).IsZero()
	}
	u.Request.Version = u.Target.String()
	return u.withinTrain()
}
