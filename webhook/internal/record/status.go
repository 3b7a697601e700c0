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
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/internal/view"
)

const (
	// statusInterval is also the most often that the standing part is written, however fast nodes change.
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
	// sent holds the standing verdicts last written, and storedAs the resourceVersion of that write.
	sent     []v1alpha1.StandingVerdict
	storedAs string
}

// Start keeps the status until ctx ends.
func (k *StatusKeeper) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, k.refresh, statusInterval)
	return nil
}

func (k *StatusKeeper) refresh(ctx context.Context) {
	if k.View.Ready() != nil { // Judging before the first read would flip the conditions at each start of the guard.
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stored := view.LastKnown(k.View, cluster.PolicyKind)
	s := k.judge(ctx, view.LastKnown(k.View, cluster.VersionKind))
	if k.policyUID != "" && (stored == nil || stored.UID != k.policyUID) { // Its status goes with it, so only the log can tell.
		logf.FromContext(ctx).Info("The UpgradePolicy was deleted; the default policy applies until there is another", "uid", k.policyUID)
	}
	k.policyUID = ""
	if stored != nil {
		k.policyUID = stored.UID
	}
	k.report(ctx, k.latest.Swap(s), s)

	// The status must not claim a generation that it did not judge by.
	if stored == nil || stored != view.LastKnown(k.View, cluster.PolicyKind) || !k.Leading() || time.Now().Before(k.retryAt) {
		return
	}
	edited := stored.DeepCopy()
	s.writeTo(edited)
	// An older CRD drops the fields that it does not know, so the standing verdicts are compared with those last sent.
	known := stored.Status
	if stored.ResourceVersion == k.storedAs {
		known.Updates = k.sent
	}
	if equality.Semantic.DeepEqual(edited.Status, known) {
		return
	}
	sent := edited.Status.DeepCopy().Updates
	// After a conflict the watch brings the newer policy, and the next round tries again.
	if err := writeStatus(ctx, k.Client, edited); err == nil {
		k.sent, k.storedAs = sent, edited.ResourceVersion
	} else if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		logf.FromContext(ctx).Error(err, "Cannot write the policy's status")
		k.retryAt = time.Now().Add(callTimeout)
	}
}

func (k *StatusKeeper) judge(ctx context.Context, cv *configv1.ClusterVersion) *standing {
	pol, snapshot := k.View.View()
	s := &standing{policy: pol, failure: view.LastKnown(k.View, view.OwnWebhookKind), whyNoFailure: k.View.Coverage(view.OwnWebhookKind.Resource).Why}
	if version := k.View.Coverage(cluster.VersionKind.Resource); version.Extent == cluster.Stale {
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
	return s
}

// report logs the conditions when they change, so that a cluster with no policy hears of them too.
func (k *StatusKeeper) report(ctx context.Context, before, now *standing) {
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
