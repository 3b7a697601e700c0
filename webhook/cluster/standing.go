package cluster

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// Occasion is why an update deserves a verdict before anyone asks for one.
type Occasion string

// The occasions for a standing verdict.
const (
	StoredRequest    Occasion = "StoredRequest"
	NewestPatch      Occasion = "NewestPatch"
	NextMinor        Occasion = "NextMinor"
	UpdateInProgress Occasion = "UpdateInProgress"
)

// Standing is an update that deserves a standing verdict.
type Standing struct {
	Occasion Occasion
	Update   Update
}

// StandingUpdates is LikelyUpdates for a policy that allows any version.
func StandingUpdates(cv *configv1.ClusterVersion, signatures Signatures) []Standing {
	return LikelyUpdates(cv, signatures, nil)
}

// LikelyUpdates returns the stored request while the cluster has not accepted it, since it can start later
// with no new write; the newest allowed patch on offer; and the next minor, offered or not.
func LikelyUpdates(cv *configv1.ClusterVersion, signatures Signatures, allowed *release.Range) []Standing {
	var updates []Standing
	if request := cv.Spec.DesiredUpdate; request != nil && !accepted(request, &cv.Status) {
		updates = append(updates, Standing{StoredRequest, NewUpdate(*request, cv, signatures)})
	}
	current := Current(cv)
	if current.IsZero() {
		return updates
	}
	if patch := UpdateWithin(current.Minor(), cv, allowed); patch.NamedBy == FromStatus {
		updates = append(updates, Standing{NewestPatch, patch})
	}
	return append(updates, Standing{NextMinor, UpdateWithin(current.Minor().Next(), cv, allowed)})
}

// UpdateToMinor is UpdateWithin for a policy that allows any version.
func UpdateToMinor(minor release.Minor, cv *configv1.ClusterVersion) Update {
	return UpdateWithin(minor, cv, nil)
}

// UpdateWithin returns the update to the newest allowed release of a minor that is on offer, or else to that minor in general.
// Allowed may be nil. If it bars the whole minor, it is no help in choosing, and the newest offer is taken.
func UpdateWithin(minor release.Minor, cv *configv1.ClusterVersion, allowed *release.Range) Update {
	filtered := allowed != nil && allowed.Contains(minor.InGeneral())
	var offered, barred []string
	for _, update := range cv.Status.AvailableUpdates {
		if version, _ := release.Parse(update.Version); !filtered || allowed.Contains(version) {
			offered = append(offered, update.Version)
		} else {
			barred = append(barred, update.Version)
		}
	}
	u := Update{Stored: cv, Current: Current(cv), Target: release.Newest(minor, offered), NamedBy: FromStatus}
	if u.Target.IsZero() {
		u.Target, u.NamedBy, u.NoneAllowed = minor.InGeneral(), FromRequest, !release.Newest(minor, barred).IsZero()
	}
	u.Request.Version = u.Target.String()
	return u.withinTrain()
}

// UpdateUnderway returns the update to the current release, and whether the cluster or an unpaused pool has yet to finish it.
func UpdateUnderway(cv *configv1.ClusterVersion, s *Snapshot) (Update, bool) {
	current := Current(cv)
	u := Update{Stored: cv, Current: current, Target: current, NamedBy: FromStatus, Underway: true}
	return u, !current.IsZero() && (u.IsUnfinished() || slices.ContainsFunc(s.Nodes, func(g *Group) bool {
		return g.Placement == Pooled && !s.Pool(g.Pool).Paused && u.HasYetToReach(g)
	}))
}

// HasYetToReach reports whether the update may still have to drain the nodes.
// Their kubelet tells that of a minor update that is underway. Of a patch, nothing that is read does.
func (u Update) HasYetToReach(g *Group) bool {
	switch minor := u.Current.Minor(); {
	case !u.Underway:
		return true
	case g.Kubernetes == 0 || g.OS != CoreOS || !minor.OnTrain():
		return u.IsUnfinished()
	case g.Kubernetes < minor.Kubernetes():
		return true
	default:
		history := u.Stored.Status.History
		i := slices.IndexFunc(history, func(entry configv1.UpdateHistory) bool { return entry.State == configv1.CompletedUpdate })
		return i > 0 && strings.HasPrefix(history[i].Version, minor.String()+".")
	}
}

// accepted reports whether a request asks for nothing that the cluster has not already taken up.
func accepted(request *configv1.Update, status *configv1.ClusterVersionStatus) bool {
	return (request.Version == "" || request.Version == status.Desired.Version) &&
		(request.Image == "" || isLoaded(request.Image, status))
}
