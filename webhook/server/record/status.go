package record

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

const (
	// statusInterval is how often the standing verdicts are judged. It also bounds the writes, however fast nodes change.
	statusInterval = 500 * time.Millisecond
	// signatureInterval is how often signatures are read for a stored request that needs them.
	signatureInterval = 10 * time.Second
)

// StatusKeeper keeps the standing verdicts current: for the metrics on every replica, and in the policy's status on the leader.
// It polls the view, which makes no API call and also catches what time alone changes, such as an exemption's expiry.
type StatusKeeper struct {
	View   *view.View
	Client client.Client
	// Leading reports whether this replica is the one to write.
	Leading func() bool

	latest        atomic.Pointer[standing]
	signatures    []corev1.ConfigMap
	signaturesErr error
	signaturesAt  time.Time
	retryAt       time.Time
	policyUID     types.UID
}

// Start keeps the status until ctx ends.
func (k *StatusKeeper) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, k.refresh, statusInterval)
	return nil
}

func (k *StatusKeeper) refresh(ctx context.Context) {
	// Judging before the first read would flip the conditions at each start of the guard.
	if k.View.Ready() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	judgedBy := view.LastKnown(k.View, cluster.PolicyKind)
	current := k.judge(ctx, view.LastKnown(k.View, cluster.VersionKind))
	k.reportDeletion(ctx, judgedBy)
	previous := k.latest.Swap(current)
	reportConditions(ctx, previous, current)

	if !k.Leading() || time.Now().Before(k.retryAt) {
		return
	}
	// The status must not claim a generation that it was not judged by. The policy may have changed
	// during the judging, and the whole object comes from another watch, which may be ahead or behind.
	stored := view.LastKnown(k.View, view.WholePolicyKind)
	if sameGeneration(judgedBy, view.LastKnown(k.View, cluster.PolicyKind)) && sameGeneration(judgedBy, stored) {
		k.write(ctx, stored, current)
	}
}

// sameGeneration reports whether both policies exist, and are one generation of one object.
func sameGeneration(a, b *v1alpha1.UpgradePolicy) bool {
	return a != nil && b != nil && a.UID == b.UID && a.Generation == b.Generation
}

// write stores the standing part of the status, if it has changed.
func (k *StatusKeeper) write(ctx context.Context, stored *v1alpha1.UpgradePolicy, current *standing) {
	edited := stored.DeepCopy()
	current.writeTo(edited)
	if equality.Semantic.DeepEqual(edited.Status, stored.Status) {
		return
	}
	err := writeStatus(ctx, k.Client, edited)
	// After a conflict or a deletion the watch brings the change, and the next round starts from that.
	if err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return
	}
	logf.FromContext(ctx).Error(err, "Cannot write the policy's status")
	k.retryAt = time.Now().Add(callTimeout)
}

func (k *StatusKeeper) judge(ctx context.Context, cv *configv1.ClusterVersion) *standing {
	pol, snapshot := k.View.View()
	s := &standing{
		policy:       pol,
		state:        progress.Unknown,
		failure:      view.LastKnown(k.View, view.OwnWebhookKind),
		whyNoFailure: k.View.Coverage(view.OwnWebhookKind.Resource).Why,
	}
	if version := k.View.Coverage(cluster.VersionKind.Resource); version.Extent == kind.Stale {
		s.whyStale = version.Why
	}
	if cv == nil || s.whyStale != "" {
		return s
	}
	signatures := func() ([]corev1.ConfigMap, error) {
		if time.Since(k.signaturesAt) >= signatureInterval {
			k.signatures, k.signaturesErr = apiclient.Signatures(ctx, k.Client)
			k.signaturesAt = time.Now()
		}
		return k.signatures, k.signaturesErr
	}
	s.verdicts = pol.Standing(cv, signatures, snapshot)
	running := progress.Assess(pol, cv, snapshot, signatures, time.Now())
	s.state = running.State
	if s.state != progress.Complete && !snapshot.Hosted {
		s.verdicts = append(s.verdicts, running.Standing())
	}
	s.whyNotNow = pol.WhyNotNow(cv, snapshot, time.Now())
	return s
}

// reportDeletion logs that the policy is gone or was replaced. Its status is deleted with it, so nothing else would show that.
func (k *StatusKeeper) reportDeletion(ctx context.Context, stored *v1alpha1.UpgradePolicy) {
	var uid types.UID
	if stored != nil {
		uid = stored.UID
	}
	if k.policyUID != "" && k.policyUID != uid {
		logf.FromContext(ctx).Info("The UpgradePolicy was deleted; the default policy applies until there is another", "uid", k.policyUID)
	}
	k.policyUID = uid
}

// reportConditions logs the conditions when they change, so that a cluster with no policy hears of them too.
func reportConditions(ctx context.Context, before, now *standing) {
	var logged []metav1.Condition
	if before != nil {
		logged = before.conditions()
	}
	for _, c := range now.conditions() {
		if !slices.Contains(logged, c) {
			logf.FromContext(ctx).Info("Condition", "type", c.Type, "status", c.Status, "message", c.Message)
		}
	}
}

func writeStatus(ctx context.Context, c client.Client, edited *v1alpha1.UpgradePolicy) error {
	err := c.Status().Update(ctx, edited)
	if err == nil {
		statusWrites.Inc()
	}
	return err
}
