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
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// statusInterval is how often the cluster is assessed. It also limits the writes of the status, however fast nodes change.
	statusInterval = 500 * time.Millisecond
	// signatureInterval is how often signatures are read for a stored request that needs them.
	signatureInterval = 10 * time.Second
)

// StatusKeeper keeps the assessment current. Every replica exports it as metrics, and the leader also writes it to the status of the policy.
// The keeper polls the view. That makes no API call, and also notices changes that time alone causes, such as an expired exemption.
type StatusKeeper struct {
	View   *view.View
	Client client.Client
	// Recorder records changes to the policy.
	Recorder *Recorder
	// Leading reports whether this replica is the leader.
	Leading func() bool
	// Reachability returns what the probes have shown.
	Reachability func() Reachability

	latest        atomic.Pointer[report]
	signatures    []corev1.ConfigMap
	signaturesErr error
	signaturesAt  time.Time
	retryAt       time.Time
	hasReadPolicy bool
	lastPolicy    *v1alpha1.UpgradePolicy
}

// Start keeps the status until ctx ends.
func (k *StatusKeeper) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, k.refresh, statusInterval)
	return nil
}

func (k *StatusKeeper) refresh(ctx context.Context) {
	// An assessment before the first read would change the conditions at each start of the guard.
	if k.View.Ready() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	judgedBy := view.LastKnown(k.View, cluster.PolicyKind)
	current := k.assess(ctx, view.LastKnown(k.View, cluster.VersionKind))
	k.reportReplacement(ctx, judgedBy)
	previous := k.latest.Swap(current)
	reportConditions(ctx, previous, current)

	if !k.Leading() || time.Now().Before(k.retryAt) {
		return
	}
	// The status must name the generation of the policy that the assessment used. The policy may have changed
	// during the assessment, and the whole object comes from another watch, which may be ahead or behind.
	stored := view.LastKnown(k.View, view.WholePolicyKind)
	if sameGeneration(judgedBy, view.LastKnown(k.View, cluster.PolicyKind)) && sameGeneration(judgedBy, stored) {
		k.write(ctx, stored, current)
	}
}

// sameGeneration reports whether both policies exist, and are one generation of one object.
func sameGeneration(a, b *v1alpha1.UpgradePolicy) bool {
	return a != nil && b != nil && a.UID == b.UID && a.Generation == b.Generation
}

// write stores the assessment and the conditions, if they have changed.
func (k *StatusKeeper) write(ctx context.Context, stored *v1alpha1.UpgradePolicy, current *report) {
	edited := stored.DeepCopy()
	current.writeTo(edited)
	edited.Status.ObservedSpec = k.Recorder.recordEdit(stored)
	dropUnusedApproval(&edited.Status, current.version, time.Now())
	if equality.Semantic.DeepEqual(edited.Status, stored.Status) {
		return
	}
	err := writeStatus(ctx, k.Client, edited)
	// After a conflict or a deletion the watch delivers the change, and the next refresh uses the new object.
	if err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return
	}
	logf.FromContext(ctx).Error(err, "Cannot write the policy's status")
	k.retryAt = time.Now().Add(callTimeout)
}

func (k *StatusKeeper) assess(ctx context.Context, cv *configv1.ClusterVersion) *report {
	pol, snapshot := k.View.ViewWithCurrentPolicy()
	s := &report{
		policy:       pol,
		assessment:   &assessment.Assessment{},
		webhook:      view.LastKnown(k.View, view.OwnWebhookKind),
		reachability: k.Reachability(),
		whyNoFailure: k.View.Coverage(view.OwnWebhookKind.Resource).Why,
	}
	if version := k.View.Coverage(cluster.VersionKind.Resource); version.Extent == kind.Stale {
		s.whyStale = version.Why
	}
	if cv == nil || s.whyStale != "" {
		return s
	}
	s.version = cv
	signatures := func() ([]corev1.ConfigMap, error) {
		if time.Since(k.signaturesAt) >= signatureInterval {
			k.signatures, k.signaturesErr = apiclient.Signatures(ctx, k.Client)
			k.signaturesAt = time.Now()
		}
		return k.signatures, k.signaturesErr
	}
	now := time.Now()
	s.assessment = assessment.OfCluster(assessment.Input{Version: cv, Policy: pol, Snapshot: snapshot, Signatures: signatures, Time: now, RequestTime: now})
	return s
}

// reportReplacement records that the policy was created, deleted or replaced. The status is deleted with the policy,
// so each replica compares with the policy that it saw last.
func (k *StatusKeeper) reportReplacement(ctx context.Context, stored *v1alpha1.UpgradePolicy) {
	if k.View.Coverage(cluster.PolicyKind.Resource).IsIncomplete() {
		return
	}
	before := k.lastPolicy
	isSame := before != nil && stored != nil && before.UID == stored.UID
	if before != nil && !isSame {
		logf.FromContext(ctx).Info("The UpgradePolicy was deleted; the default policy applies until a new UpgradePolicy is created", "uid", before.UID)
	}
	if k.hasReadPolicy && !isSame {
		k.Recorder.recordReplacement(before, stored)
	}
	k.lastPolicy, k.hasReadPolicy = stored, true
}

// reportConditions logs the conditions when they change, so that they can also be seen on a cluster without a policy.
func reportConditions(ctx context.Context, before, now *report) {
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
