package update

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// Running returns the update to the cluster's current release as it stands at now, finished or not.
func Running(cv *configv1.ClusterVersion, now time.Time) Update {
	current := Current(cv)
	return Update{Phase: InProgress, Stored: cv, Current: current, Target: current, NamedBy: FromStatus, At: now}
}

// Pending returns the stored request, or nil unless it asks for something that the cluster has not taken up.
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

// isAccepted reports whether a request asks for nothing that the cluster has not already taken up.
func isAccepted(request *configv1.Update, status *configv1.ClusterVersionStatus) bool {
	return (request.Version == "" || request.Version == status.Desired.Version) &&
		(request.Image == "" || isLoaded(request.Image, status))
}

// isCompleted reports whether the history says that the cluster has completed its current release. Its pools may not have.
func (u Update) isCompleted() bool { return len(u.Stored.Status.History) > 0 && !u.IsUnfinished() }

// HasOldKubelet reports whether the nodes are known to run the kubelet of an earlier minor than the current release's.
func (u Update) HasOldKubelet(g *nodes.Group) bool {
	minor := u.Current.Minor()
	return g.Kubernetes != 0 && minor.IsKnown() && g.Kubernetes < minor.Kubernetes()
}

// HasUpdated reports whether the nodes run their pool's config, and the current release's kubelet.
func (u Update) HasUpdated(g *nodes.Group) bool { return !g.OffTarget && !u.HasOldKubelet(g) }

// LeavesBehind reports whether the update has completed, and nothing will now update the nodes' old kubelet.
func (u Update) LeavesBehind(g *nodes.Group) bool {
	hasNothingToDo := g.Unpooled() || (g.Placement == nodes.Pooled && !g.OffTarget && !g.Joining)
	return u.isCompleted() && u.HasOldKubelet(g) && hasNothingToDo
}

// HasYetToReach reports whether the update may still have to drain the nodes, which are of that pool.
func (u Update) HasYetToReach(g *nodes.Group, pool nodes.Pool) bool {
	switch {
	case u.Phase != InProgress, g.OffTarget:
		return true
	case u.isCompleted():
		return false
	case u.HasOldKubelet(g):
		return true
	default:
		// A pool gets its new config late. Until then only an old kubelet shows work to do, and a patch keeps the kubelet's minor.
		kubeletTellsNothing := g.Kubernetes == 0 || u.LastCompleted().Minor() == u.Current.Minor()
		return u.IsUnfinished() && !pool.RollingOut && kubeletTellsNothing
	}
}
