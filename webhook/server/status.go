package server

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
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

const (
	// statusInterval is also the most often that the standing part is written, however fast nodes change.
	statusInterval = 500 * time.Millisecond
	// signatureInterval is how often signatures are read for a stored request that needs them.
	signatureInterval = 10 * time.Second
	callTimeout       = 5 * time.Second
)

// statusKeeper keeps the standing verdicts current: for the metrics on every replica, and in the policy's status on the leader.
// It polls the view, which makes no API call and also catches what time alone changes, such as an exemption's expiry.
type statusKeeper struct {
	view    *view
	leading func() bool
	latest  atomic.Pointer[standing]

	signatures    []corev1.ConfigMap
	signaturesErr error
	signaturesAt  time.Time
	retryAt       time.Time
}

func (k *statusKeeper) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, k.refresh, statusInterval)
	return nil
}

func (k *statusKeeper) refresh(ctx context.Context) {
	if k.view.ready() != nil || k.view.failure.pending() { // Or each start could flip a condition.
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stored := k.view.policy.get(v1alpha1.PolicyName)
	s := k.judge(ctx, k.view.clusterVersion.get(clusterVersionName))
	k.report(ctx, k.latest.Swap(s), s)

	// The status must not claim a generation that it did not judge by.
	if stored == nil || stored != k.view.policy.get(v1alpha1.PolicyName) || !k.leading() || time.Now().Before(k.retryAt) {
		return
	}
	// After a conflict the watch brings the newer policy, and the next round tries again.
	err := writeStatus(ctx, k.view.client, stored, s.writeTo)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		logf.FromContext(ctx).Error(err, "Cannot write the policy's status")
		k.retryAt = time.Now().Add(callTimeout)
	}
}

func (k *statusKeeper) judge(ctx context.Context, cv *configv1.ClusterVersion) *standing {
	pol, snapshot := k.view.View()
	s := &standing{policy: pol, failure: k.view.failure.get(name)}
	if cv == nil {
		return s
	}
	signatures := func() ([]corev1.ConfigMap, error) {
		if time.Since(k.signaturesAt) >= signatureInterval {
			k.signatures, k.signaturesErr = k.view.Signatures(ctx)
			k.signaturesAt = time.Now()
		}
		return k.signatures, k.signaturesErr
	}
	for _, u := range cluster.StandingUpdates(cv, signatures) {
		s.verdicts = append(s.verdicts, standingVerdict{u.Occasion, pol.Judge(u.Update, snapshot, nil)})
	}
	return s
}

// report logs the conditions when they change, so that a cluster with no policy hears of them too.
func (k *statusKeeper) report(ctx context.Context, before, now *standing) {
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

// writeStatus applies an edit to a policy's status, unless it changes nothing.
func writeStatus(ctx context.Context, c client.Client, stored *v1alpha1.UpgradePolicy, edit func(*v1alpha1.UpgradePolicy)) error {
	edited := stored.DeepCopy()
	edit(edited)
	if equality.Semantic.DeepEqual(edited.Status, stored.Status) {
		return nil
	}
	if err := c.Status().Update(ctx, edited); err != nil {
		return err
	}
	statusWrites.Inc()
	return nil
}
