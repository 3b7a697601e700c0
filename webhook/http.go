package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/upgrade-guard/upgrade-guard/webhook/server/limit"
)

// maxUIDBytes bounds the request's UID, which the response has to repeat.
const maxUIDBytes = 128

var errNoReview = errors.New("the body is not an AdmissionReview with a request")

// ServeHTTP is used in place of admission.Webhook, which refuses a body that it cannot read even in audit mode.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var result answer
	err := limit.WithBody(w, r, h.looksGenuine, func(body []byte) {
		result = h.review(r.Context(), body)
	})
	switch {
	case errors.Is(err, limit.ErrBusy):
		// A refusal would also stop repairs, which pass while the guard is down.
		result = abstain(err.Error())
	case err != nil:
		result = respond(h.failed(http.StatusBadRequest, err))
	}

	if result.abstains {
		// Answer 503, so that the webhook's failurePolicy applies.
		http.Error(w, result.why, http.StatusServiceUnavailable)
		return
	}
	if err := writeResponse(w, &result.response.AdmissionResponse); err != nil {
		logf.FromContext(r.Context()).V(1).Info("Cannot send the response", "error", err)
	}
}

// looksGenuine reports whether the start of a review names a recent version of the ClusterVersion. These reviews use the
// memory that is reserved for the API server. The UID is public, so the resourceVersion must match too.
// Only the first resourceVersion counts, so that one review cannot try many values.
func (h *Handler) looksGenuine(head []byte) bool {
	_, rest, _ := bytes.Cut(head, []byte(`"resourceVersion":"`))
	resourceVersion, _, _ := bytes.Cut(rest, []byte(`"`))
	for part := range bytes.SplitSeq(head, []byte(`"uid":"`)) {
		uid, _, _ := bytes.Cut(part, []byte(`"`))
		if len(uid) <= maxUIDBytes && h.Cluster.IsRecent(types.UID(uid), string(resourceVersion)) {
			return true
		}
	}
	return false
}

// review answers the AdmissionReview in a body.
func (h *Handler) review(ctx context.Context, body []byte) answer {
	var review admissionv1.AdmissionReview
	if err := kjson.Unmarshal(body, &review); err != nil {
		return respond(h.failed(http.StatusBadRequest, fmt.Errorf("%w: %w", errNoReview, err)))
	}
	if review.Request == nil || len(review.Request.UID) > maxUIDBytes {
		return respond(h.failed(http.StatusBadRequest, errNoReview))
	}
	result := h.handle(ctx, review.Request)
	result.response.UID = review.Request.UID
	return result
}

func writeResponse(w http.ResponseWriter, response *admissionv1.AdmissionResponse) error {
	body, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: response,
	})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body))) // Without it, a long answer is sent in chunks.
	_, err = w.Write(body)
	return err
}
