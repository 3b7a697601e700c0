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

// HasUpdated reports whether the nodes run their pool's config, and that config belongs to the current release.
// Only a MachineConfig says which release it belongs to, and the guard reads none, so this is inferred from the nodes and the pools.
func (u Update) HasUpdated(idx *nodes.Index, g *nodes.Group) bool {
	history := u.Stored.Status.History
	switch {
	case g.OffTarget || u.HasOldKubelet(g):
		return false
	case len(history) == 0:
		return true
	case u.IsUnfinished() && g.Kubernetes != 0 && u.changesKubeletMinor():
		return true
	}
	started := history[0].StartedTime.Time
	pool, master := idx.Pool(g.Pool), idx.Pool(nodes.MasterPool)
	// All pools get the release's config at about the same time, late in the update.
	poolsHaveConfig := master.HasRolledOutSince(started) || (master.RollingOut && !master.Updated)
	switch {
	case u.IsUnfinished() && !poolsHaveConfig:
		return false
	case pool.HasRolledOutSince(started):
		return true
	case u.IsUnfinished() && !master.HasNodeOnTarget: // No node shows the release's build yet.
		return false
	case pool.HasFailedConfig() && pool.Updated && master.HasRolledOutSince(started): // A patch update may keep the build.
		return false
	default:
		return !g.OtherBuild
	}
}

// changesKubeletMinor reports whether the release before the current one belongs to another minor version.
func (u Update) changesKubeletMinor() bool {
	history := u.Stored.Status.History
	if len(history) < 2 {
		return false
	}
	previous, err := release.Parse(history[1].Version)
	return err == nil && previous.Minor() != u.Current.Minor()
}

// LeavesBehind reports whether the update has completed, the nodes did not get the release, and nothing is pending for them.
func (u Update) LeavesBehind(idx *nodes.Index, g *nodes.Group) bool {
	switch {
	case !u.isCompleted():
		return false
	case g.Unpooled():
		return u.HasOldKubelet(g) || g.OlderKubelet
	default:
		return g.Placement == nodes.Pooled && !g.OffTarget && !g.Joining && !u.HasUpdated(idx, g)
	}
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
