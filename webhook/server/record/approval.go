package record

import (
	"context"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	clientretry "k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// approvalGrace is how long an approval stays in the status without its override. An approval is stored before the
// API server stores the annotations, and the view sees them later still.
const approvalGrace = 2 * time.Minute

// StoredPolicy reads the policy from the API server, because the view may lack an approval that another replica has
// just stored. It returns nil if there is no policy.
func (r *Recorder) StoredPolicy(ctx context.Context) (*v1alpha1.UpgradePolicy, error) {
	stored := &v1alpha1.UpgradePolicy{}
	if err := r.client.Get(ctx, client.ObjectKey{Name: v1alpha1.PolicyName}, stored); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return stored, nil
}

// StoreApproval writes status.override, and returns when every replica can read it. It does nothing if there is no policy.
func (r *Recorder) StoreApproval(ctx context.Context, approval *v1alpha1.OverrideApproval) error {
	err := clientretry.RetryOnConflict(statusBackoff(), func() error {
		stored, err := r.StoredPolicy(ctx)
		if stored == nil {
			return err
		}
		stored.Status.Override = approval
		return writeStatus(ctx, r.client, stored)
	})
	if err != nil {
		recordFailures.Inc()
		r.log.Error(err, "Cannot write the approval of an override to the policy's status")
	}
	return err
}

// dropUnusedApproval removes an approval whose override is no longer on the ClusterVersion. This only keeps the status
// accurate: a request is always checked against the annotations.
func dropUnusedApproval(status *v1alpha1.UpgradePolicyStatus, cv *configv1.ClusterVersion, now time.Time) {
	approval := status.Override
	if approval != nil && cv != nil && now.Sub(approval.Time.Time) > approvalGrace && !policy.OverrideIn(cv.Annotations).Matches(approval) {
		status.Override = nil
	}
}
