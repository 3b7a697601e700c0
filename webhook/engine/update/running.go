package update

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// Running returns the update to the current release of the cluster at the given time, whether or not it has finished.
func Running(cv *configv1.ClusterVersion, signatures Signatures, now time.Time) Update {
	current := Current(cv)
	u := Update{Phase: InProgress, Stored: cv, Current: current, Target: current, NamedBy: FromStatus, At: now}
	if request := Pending(cv); request != nil {
		u.Pending = new(New(*request, cv, signatures))
	}
	return u
}

// Pending returns the stored request if the cluster has not accepted it yet, and otherwise nil.
func Pending(cv *configv1.ClusterVersion) *configv1.Update {
	request := cv.Spec.DesiredUpdate
	if request == nil {
		return nil
	}
	architecture := ArchitectureOf(cv)
	movesToMulti := request.Architecture == configv1.ClusterVersionArchitectureMulti && architecture != "" && architecture != release.Multi
	if isAccepted(request, &cv.Status) && !movesToMulti {
		return nil
	}
	return request
}

// isAccepted reports whether a request asks only for the release that the cluster has already accepted.
func isAccepted(request *configv1.Update, status *configv1.ClusterVersionStatus) bool {
	return (request.Version == "" || request.Version == status.Desired.Version) &&
		(request.Image == "" || isLoaded(request.Image, status))
}

// isCompleted reports whether the history shows the current release as Completed. The pools may still be updating.
func (u Update) isCompleted() bool { return len(u.Stored.Status.History) > 0 && !u.IsUnfinished() }

// HasOldKubelet reports whether the nodes are known to run a kubelet that is older than the current release.
func (u Update) HasOldKubelet(g *nodes.Group) bool {
	minor := u.Current.Minor()
	return g.Kubernetes != 0 && minor.IsKnown() && g.Kubernetes < minor.Kubernetes()
}

// HasUpdated reports whether the nodes run their pool's config, and the current release's kubelet.
func (u Update) HasUpdated(g *nodes.Group) bool { return !g.OffTarget && !u.HasOldKubelet(g) }

// LeavesBehind reports whether the update has completed and nothing will update the old kubelet of these nodes.
func (u Update) LeavesBehind(g *nodes.Group) bool {
	hasNothingToDo := g.Unpooled() || (g.Placement == nodes.Pooled && !g.OffTarget && !g.Joining)
	return u.isCompleted() && u.HasOldKubelet(g) && hasNothingToDo
}

// HasYetToReach reports whether the update may still have to drain these nodes of the pool.
func (u Update) HasYetToReach(g *nodes.Group, pool nodes.Pool) bool {
	switch {
	case u.Phase != InProgress, g.OffTarget:
		return true
	case u.isCompleted():
		return false
	case u.HasOldKubelet(g):
		return true
	default:
		// A pool gets its new config late in the update. Until then, only an old kubelet shows that a node
		// has to be updated, and a patch update does not change the minor version of the kubelet.
		kubeletTellsNothing := g.Kubernetes == 0 || u.LastCompleted().Minor() == u.Current.Minor()
		return u.IsUnfinished() && !pool.RollingOut && kubeletTellsNothing
	}
}
