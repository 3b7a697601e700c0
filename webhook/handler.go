// Package webhook is the admission handler. It decodes a review, has package policy decide, and renders the answer.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

// Path is where the webhook is served.
const Path = "/validate-clusterversion"

// apiBudget bounds the API calls of one request, so that it is answered within the webhook's timeout of 5 seconds.
const apiBudget = 3 * time.Second

// Cluster is what the handler needs to know.
type Cluster interface {
	// Mode returns the last known global mode. It must not fail, since failures follow it.
	Mode() v1alpha1.Mode
	// View returns the policy and the snapshot built with it, without an API call.
	View() (*policy.Policy, *cluster.Snapshot)
	// IsWatched reports whether uid is that of the cluster's ClusterVersion.
	IsWatched(uid types.UID) bool
	// Signatures lists the release signatures as they are at this moment.
	Signatures(ctx context.Context) ([]corev1.ConfigMap, error)
	// MayOverride asks whether a user holds the verb override on the policy.
	MayOverride(ctx context.Context, user authenticationv1.UserInfo) (bool, error)
}

// uidKnower is a Cluster that can tell whether it has read the ClusterVersion's UID. Any other is taken to have.
type uidKnower interface{ KnowsUID() bool }

// Recorder keeps the record. Its methods must return at once.
type Recorder interface {
	// Record records a decision on the cluster's own ClusterVersion.
	Record(decision v1alpha1.Decision, dryRun bool)
	// CountStranger counts a review that lacks the ClusterVersion's UID.
	CountStranger()
}

// Handler judges changes to the ClusterVersion.
type Handler struct {
	Cluster  Cluster
	Recorder Recorder
}

func (h *Handler) handle(ctx context.Context, req *admissionv1.AdmissionRequest) (response admission.Response) {
	defer func() {
		if r := recover(); r != nil {
			err := fmt.Errorf("internal error: %v", r)
			logf.FromContext(ctx).Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
			response = h.failed(http.StatusInternalServerError, err)
		}
	}()

	switch {
	case req.Kind.Kind == "":
		return h.failed(http.StatusBadRequest, errNoReview)
	case req.Kind.Group != configv1.GroupName || req.Kind.Kind != "ClusterVersion",
		req.Operation == admissionv1.Create, req.Operation == admissionv1.Delete:
		return notJudged(req)
	}
	change, err := decode(req)
	if err != nil {
		return h.failed(http.StatusBadRequest, err)
	}
	ctx, cancel := context.WithTimeout(ctx, apiBudget)
	defer cancel()
	request := h.request(ctx, change)
	if !request.AsksForUpdate() && !request.WritesOverride() {
		return admission.Allowed("")
	}

	pol, snapshot := h.Cluster.View()
	decision := pol.Decide(request, snapshot)
	switch {
	case !request.AsksForUpdate():
	case request.Caller != policy.Verified:
		h.Recorder.CountStranger()
	case !decision.Abstains:
		h.Recorder.Record(decision.Summary, req.DryRun != nil && *req.DryRun)
	}
	return render(&decision, change)
}

func (h *Handler) request(ctx context.Context, c *change) policy.Request {
	return policy.Request{
		Stored: &c.old, Spec: c.new.Spec, Annotations: c.new.Annotations,
		User: c.UserInfo.Username, Time: time.Now(), Caller: h.caller(c.old.UID),
		Signatures:  func() ([]corev1.ConfigMap, error) { return h.Cluster.Signatures(ctx) },
		MayOverride: func() (bool, error) { return h.Cluster.MayOverride(ctx, c.UserInfo) },
	}
}

func (h *Handler) caller(uid types.UID) policy.Caller {
	switch knower, canTell := h.Cluster.(uidKnower); {
	case h.Cluster.IsWatched(uid):
		return policy.Verified
	case canTell && !knower.KnowsUID():
		return policy.Unverified
	default:
		return policy.Stranger
	}
}

// failed answers when the guard itself cannot judge. That follows the global mode, as a finding would.
func (h *Handler) failed(code int32, err error) admission.Response {
	message := "upgrade-guard could not judge the request: " + policy.Sanitized(err.Error())
	if h.Cluster.Mode() == v1alpha1.Audit {
		response := admission.Allowed("").WithWarnings(policy.Audited.Preface() + message)
		response.AuditAnnotations = auditAnnotations(v1alpha1.Decision{Verdict: v1alpha1.Warn, WouldDeny: true})
		return response
	}
	response := admission.Errored(code, errors.New(message))
	response.AuditAnnotations = auditAnnotations(v1alpha1.Decision{Verdict: v1alpha1.Deny})
	return response
}

// notJudged admits what a mistaken webhook configuration sends here. Refusing it could wedge the cluster.
func notJudged(req *admissionv1.AdmissionRequest) admission.Response {
	what := policy.Sanitized(string(req.Operation) + " of " + req.Kind.Kind)
	return admission.Allowed("").WithWarnings("upgrade-guard judges only UPDATE of ClusterVersion, and did not check this " + what + ".")
}
