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
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/internal/limit"
)

// maxUIDBytes bounds the request's UID, which the response has to repeat.
const maxUIDBytes = 128

var errNoReview = errors.New("the body is not an AdmissionReview with a request")

// ServeHTTP stands in for admission.Webhook, which refuses a body that it cannot read whatever the mode.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var response admission.Response
	switch err := limit.WithBody(w, r, h.namesTheCluster, func(body []byte) { response = h.answer(r.Context(), body) }); {
	case errors.Is(err, limit.ErrBusy): // A guard that is too busy must be no worse than one that is down.
		response = abstained(err.Error())
	case err != nil:
		response = h.failed(http.StatusBadRequest, err)
	}

	if isAbstention(response) {
		http.Error(w, response.Result.Message, http.StatusServiceUnavailable)
		return
	}
	body, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: &response.AdmissionResponse,
	})
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body))) // Without it, a long answer is sent in chunks.
		_, err = w.Write(body)
	}
	if err != nil {
		logf.FromContext(r.Context()).V(1).Info("The caller did not take the response", "error", err)
	}
}

// namesTheCluster reports whether the start of a review has the UID of the cluster's ClusterVersion.
func (h *Handler) namesTheCluster(head []byte) bool {
	for part := range bytes.SplitSeq(head, []byte(`"uid":"`)) {
		if uid, _, _ := bytes.Cut(part, []byte(`"`)); len(uid) <= maxUIDBytes && h.Cluster.IsWatched(types.UID(uid)) {
			return true
		}
	}
	return false
}

func (h *Handler) answer(ctx context.Context, body []byte) admission.Response {
	var review admissionv1.AdmissionReview
	if err := kjson.Unmarshal(body, &review); err != nil {
		return h.failed(http.StatusBadRequest, fmt.Errorf("%w: %w", errNoReview, err))
	}
	if review.Request == nil || len(review.Request.UID) > maxUIDBytes {
		return h.failed(http.StatusBadRequest, errNoReview)
	}
	response := h.handle(ctx, review.Request)
	response.UID = review.Request.UID
	return response
}

// abstained makes the call itself fail, so that the API server applies the webhook's failure policy.
func abstained(why string) admission.Response {
	return admission.Errored(http.StatusServiceUnavailable, errors.New(why))
}

func isAbstention(response admission.Response) bool {
	return response.Result != nil && response.Result.Code == http.StatusServiceUnavailable
}
