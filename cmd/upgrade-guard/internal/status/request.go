package status

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// request remembers a pending update request until the cluster accepts it. After a request is withdrawn, the cluster
// reports its previous update as complete, and a wait must not take that for success.
type request struct {
	// pending is nil if the wait has seen no request that is yet to be accepted.
	pending *configv1.Update
	target  string
	// history is the cluster's history when the request was last seen.
	history []configv1.UpdateHistory
}

// isWithdrawn takes the latest result, and reports whether the remembered request is gone without having been accepted.
func (r *request) isWithdrawn(result *source.Result) bool {
	cv := result.Cluster.Version
	if r.pending != nil && !r.isStillRequested(cv) && !r.wasAccepted(cv) {
		return true
	}
	*r = request{pending: update.Pending(cv), target: result.Progress.To, history: cv.Status.History}
	return false
}

// isStillRequested also accepts a changed request for the same release, such as one that adds force.
func (r *request) isStillRequested(cv *configv1.ClusterVersion) bool {
	stored := cv.Spec.DesiredUpdate
	return stored != nil && stored.Architecture == r.pending.Architecture && r.names(stored.Version, stored.Image)
}

func (r *request) wasAccepted(cv *configv1.ClusterVersion) bool {
	withRequest := *cv
	withRequest.Spec.DesiredUpdate = r.pending
	// During an outage, the cluster can accept the request and then another one. Only the history shows that.
	return update.Pending(&withRequest) == nil || r.countIn(cv.Status.History) > r.countIn(r.history)
}

func (r *request) countIn(history []configv1.UpdateHistory) int {
	return len(slices.DeleteFunc(slices.Clone(history), func(entry configv1.UpdateHistory) bool { return !r.names(entry.Version, entry.Image) }))
}

// names reports whether the request is for the release with this version or image.
func (r *request) names(version, image string) bool {
	if version == r.pending.Version && image == r.pending.Image {
		return true
	}
	return (version != "" && version == r.pending.Version) || (image != "" && image == r.pending.Image)
}
