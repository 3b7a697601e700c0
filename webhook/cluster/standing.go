package cluster

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// Occasion is why an update deserves a verdict before anyone asks for one.
type Occasion string

// The occasions for a standing verdict.
const (
	StoredRequest Occasion = "StoredRequest"
	NewestPatch   Occasion = "NewestPatch"
	NextMinor     Occasion = "NextMinor"
)

// Standing is an update that deserves a standing verdict.
type Standing struct {
	Occasion Occasion
	Update   Update
}

// StandingUpdates returns the stored request while the cluster has not accepted it, since it can
// start later with no new write; the newest patch on offer; and the next minor, offered or not.
func StandingUpdates(cv *configv1.ClusterVersion, signatures Signatures) []Standing {
	var updates []Standing
	if request := cv.Spec.DesiredUpdate; request != nil && !accepted(request, &cv.Status) {
		updates = append(updates, Standing{StoredRequest, NewUpdate(*request, cv, signatures)})
	}
	current := Current(cv)
	if current.IsZero() {
		return updates
	}
	if patch := UpdateToMinor(current.Minor(), cv); patch.NamedBy == FromStatus {
		updates = append(updates, Standing{NewestPatch, patch})
	}
	return append(updates, Standing{NextMinor, UpdateToMinor(current.Minor().Next(), cv)})
}

// UpdateToMinor returns the update to the newest release of a minor that is on offer, or else to that minor in general.
func UpdateToMinor(minor release.Minor, cv *configv1.ClusterVersion) Update {
	var offered []string
	for _, update := range cv.Status.AvailableUpdates {
		offered = append(offered, update.Version)
	}
	u := Update{Stored: cv, Current: Current(cv), Target: release.Newest(minor, offered), NamedBy: FromStatus}
	if u.Target.IsZero() {
		u.Target, u.NamedBy = minor.InGeneral(), FromRequest
	}
	u.Request.Version = u.Target.String()
	return u.withinTrain()
}

// accepted reports whether a request asks for nothing that the cluster has not already taken up.
func accepted(request *configv1.Update, status *configv1.ClusterVersionStatus) bool {
	return (request.Version == "" || request.Version == status.Desired.Version) &&
		(request.Image == "" || isLoaded(request.Image, status))
}
