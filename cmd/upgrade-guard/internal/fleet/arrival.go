package fleet

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// goal is the target of the fleet: one release, or any release of a minor version.
type goal struct {
	minor release.Minor
	// exact is zero if any release of the minor is enough.
	exact release.Version
}

// parseGoal reports false if the value of --to names no goal, as when it is empty.
func parseGoal(to string) (goal, bool) {
	if version, err := release.Parse(to); err == nil {
		return goal{minor: version.Minor(), exact: version}, true
	}
	minor, err := release.ParseMinor(to)
	return goal{minor: minor}, err == nil
}

func (g goal) isMetBy(version release.Version) bool {
	switch {
	case version.IsZero():
		return false
	case g.exact.IsZero():
		return !version.Minor().Before(g.minor)
	default:
		return version == g.exact || g.exact.Before(version)
	}
}

// needsNoRequest reports whether a cluster has already accepted the goal or a later release, given the update that would ask for the goal.
func (g goal) needsNoRequest(u update.Update) bool {
	// Some builds, such as OKD's, are ordered only by the cluster's history.
	return g.isMetBy(u.Current) || (!g.exact.IsZero() && u.GoesBack())
}

// isReached reports whether a cluster that needs no request is at the goal with all its nodes. A later update may be in progress.
func (g goal) isReached(status *progress.Status, all nodes.Set) bool {
	isBehind := func(group *nodes.Group) bool {
		return group.Kubernetes != 0 && g.minor.IsKnown() && group.Kubernetes < g.minor.Kubernetes()
	}
	switch {
	case status.State == progress.Complete:
		return true
	case status.State == progress.Unknown:
		return false
	case !g.isMetBy(status.Update.LastCompleted()):
		return false
	case slices.ContainsFunc(rules.Awaited(all), isBehind):
		return false
	case g.exact == status.Update.Current:
		// A patch update does not change the minor version of the kubelet, so only the pools show whether the nodes have updated.
		return !slices.ContainsFunc(status.Pools, func(pool v1alpha1.PoolProgress) bool { return pool.Updated < pool.Total })
	default:
		return true
	}
}
