// Package webhook is the admission handler. It decodes a review, has package policy decide, and renders the answer.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Path is where the webhook is served.
const Path = "/validate-clusterversion"

// ProbeAnswer is the warning with which the guard answers a probe. It proves that the API server has reached the guard.
const ProbeAnswer = "upgrade-guard received the probe."

// apiBudget bounds the API calls of one request, so that it is answered within the webhook's timeout of 5 seconds.
const apiBudget = 3 * time.Second

// Cluster is what the handler needs to know.
type Cluster interface {
	// Mode returns the last known global mode. It must not fail, because the mode decides the answer when anything else fails.
	Mode() v1alpha1.Mode
	// View returns the policy and the snapshot built with it, without an API call.
	View() (*policy.Policy, *cluster.Snapshot)
	// Identify says whether a review comes from the API server, given the old object of the review.
	Identify(ctx context.Context, old *configv1.ClusterVersion) policy.Caller
	// IsRecent reports whether the guard has recently read this version of the ClusterVersion. It makes no API call.
	IsRecent(uid types.UID, resourceVersion string) bool
	// Signatures lists the release signatures as they are at this moment.
	Signatures(ctx context.Context) ([]corev1.ConfigMap, error)
	// MayOverride asks whether a user has the verb override on the policy.
	MayOverride(ctx context.Context, user authenticationv1.UserInfo) (bool, error)
}

// Recorder records decisions and overrides. Only the methods that take a context may block.
type Recorder interface {
	// Record records a decision on the cluster's own ClusterVersion.
	Record(decision v1alpha1.Decision, dryRun bool)
	// RecordOverride records that a user has set or changed the override on the cluster's own ClusterVersion.
	RecordOverride(user string, override policy.Override, at time.Time)
	// StoreApproval stores an approval in the status of the policy, if there is a policy.
	StoreApproval(ctx context.Context, approval *v1alpha1.OverrideApproval) error
	// StoredPolicy returns the policy with the latest approval, or nil if there is no policy.
	StoredPolicy(ctx context.Context) (*v1alpha1.UpgradePolicy, error)
	// CountUnverifiedCaller counts a review that could not be verified as coming from the API server.
	CountUnverifiedCaller()
}

// Handler judges changes to the ClusterVersion.
type Handler struct {
	Cluster  Cluster
	Recorder Recorder
}

// answer is a response to a review, or an abstention.
type answer struct {
	response admission.Response
	// abstains is set if the guard gives no response. The call then fails, so that the webhook's failurePolicy applies.
	abstains bool
	// why is the reason for abstaining.
	why string
}

func respond(response admission.Response) answer { return answer{response: response} }

func abstain(why string) answer { return answer{abstains: true, why: why} }

func (h *Handler) handle(ctx context.Context, req *admissionv1.AdmissionRequest) (result answer) {
	defer func() {
		if r := recover(); r != nil {
			err := fmt.Errorf("internal error: %v", r)
			logf.FromContext(ctx).Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
			result = respond(h.failed(http.StatusInternalServerError, err))
		}
	}()

	if req.Kind.Kind == "" {
		return respond(h.failed(http.StatusBadRequest, errNoReview))
	}
	if req.Kind.Group == coordinationv1.GroupName && req.Kind.Kind == "Lease" {
		return respond(admission.Allowed("").WithWarnings(ProbeAnswer))
	}
	isClusterVersion := req.Kind.Group == configv1.GroupName && req.Kind.Kind == "ClusterVersion"
	if !isClusterVersion || req.Operation == admissionv1.Create || req.Operation == admissionv1.Delete {
		return respond(notJudged(req))
	}
	change, err := decode(req)
	if err != nil {
		return respond(h.failed(http.StatusBadRequest, err))
	}
	ctx, cancel := context.WithTimeout(ctx, apiBudget)
	defer cancel()
	request := h.request(ctx, change)
	if !request.AsksForUpdate() && !request.WritesOverride() {
		return respond(admission.Allowed(""))
	}

	request.Caller = h.identify(ctx, &change.old)
	pol, snapshot := h.Cluster.View()
	decision := pol.Decide(request, snapshot)
	if decision.Approval != nil && !change.isDryRun() {
		if err := h.storeApproval(ctx, request.Caller, decision.Approval); err != nil {
			pol.ApprovalNotStored(&decision, err)
		}
	}
	h.record(ctx, &request, &decision, change.isDryRun())
	if decision.Abstains {
		return abstain(decision.WhyNotPermitted)
	}
	return respond(render(&decision, &request, change))
}

// identify leaves most of the time of the request for the other API calls.
func (h *Handler) identify(ctx context.Context, old *configv1.ClusterVersion) policy.Caller {
	ctx, cancel := context.WithTimeout(ctx, apiBudget/2)
	defer cancel()
	return h.Cluster.Identify(ctx, old)
}

// storeApproval runs before the request is answered, because the update may be requested from any replica right afterwards.
func (h *Handler) storeApproval(ctx context.Context, caller policy.Caller, approval *v1alpha1.OverrideApproval) error {
	if caller != policy.VerifiedCaller {
		return policy.ErrUnverifiedCaller
	}
	return h.Recorder.StoreApproval(ctx, approval)
}

// record records a new or changed override, and the decision on an update.
// Any pod can send a review, so a review from an unverified caller is only counted.
func (h *Handler) record(ctx context.Context, request *policy.Request, decision *policy.Decision, dryRun bool) {
	if request.Caller != policy.VerifiedCaller {
		h.Recorder.CountUnverifiedCaller()
		return
	}
	summary := decision.Summary
	override := policy.OverrideIn(request.Annotations)
	if decision.Abstains {
		// The guard never learns whether the API server stores this write.
		logf.FromContext(ctx).Info("Left an override to the API server",
			"user", summary.User,
			"overrideReason", override.Summary().Reason,
			"dryRun", dryRun,
			"why", decision.WhyNotPermitted,
		)
		return
	}
	if request.WritesOverride() && summary.Verdict != v1alpha1.Deny && !dryRun {
		h.Recorder.RecordOverride(summary.User, override, request.Time)
	}
	if request.AsksForUpdate() {
		h.Recorder.Record(summary, dryRun)
	}
}

func (h *Handler) request(ctx context.Context, c *change) policy.Request {
	return policy.Request{
		Stored:        &c.old,
		Spec:          c.new.Spec,
		Annotations:   c.new.Annotations,
		ManagedFields: c.new.ManagedFields,
		User:          c.UserInfo.Username,
		Time:          time.Now(),
		Signatures:    func() ([]corev1.ConfigMap, error) { return h.Cluster.Signatures(ctx) },
		MayOverride:   func() (bool, error) { return h.Cluster.MayOverride(ctx, c.UserInfo) },
		StoredPolicy:  func() (*v1alpha1.UpgradePolicy, error) { return h.Recorder.StoredPolicy(ctx) },
	}
}

// failed answers when the guard itself cannot judge. It refuses when enforcing, and only warns in audit mode.
func (h *Handler) failed(code int32, err error) admission.Response {
	message := rules.Plain("upgrade-guard could not judge the request: " + text.Short(err.Error()))
	if h.Cluster.Mode() == v1alpha1.Audit {
		response := admission.Allowed("").WithWarnings(policy.Audited.Label() + message)
		response.AuditAnnotations = auditAnnotations(v1alpha1.Decision{Verdict: v1alpha1.Warn, WouldDeny: true})
		return response
	}
	response := admission.Errored(code, errors.New(message))
	response.AuditAnnotations = auditAnnotations(v1alpha1.Decision{Verdict: v1alpha1.Deny})
	return response
}

// notJudged admits a request that only an incorrect webhook configuration would send. Refusing those requests could make the cluster unusable.
func notJudged(req *admissionv1.AdmissionRequest) admission.Response {
	what := rules.Plain(text.Short(string(req.Operation) + " of " + req.Kind.Kind))
	return admission.Allowed("").WithWarnings("upgrade-guard judges only UPDATE of ClusterVersion, and did not check this " + what + ".")
}
