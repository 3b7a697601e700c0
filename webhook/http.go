package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// maxBodyBytes has room for two objects of the largest size that etcd stores, 1.5 MiB.
const maxBodyBytes = 4 << 20

var errNoReview = errors.New("the body is not an AdmissionReview with a request")

// ServeHTTP stands in for admission.Webhook, which refuses a body that it cannot read whatever the mode.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var response admission.Response
	if request, err := readRequest(http.MaxBytesReader(w, r.Body, maxBodyBytes)); err != nil {
		response = h.failed(http.StatusBadRequest, err)
	} else {
		response = h.handle(r.Context(), request)
		response.UID = request.UID
	}

	if isAbstention(response) {
		http.Error(w, response.Result.Message, http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	err := json.NewEncoder(w).Encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: &response.AdmissionResponse,
	})
	if err != nil {
		logf.FromContext(r.Context()).V(1).Info("The caller did not take the response", "error", err)
	}
}

func readRequest(body io.Reader) (*admissionv1.AdmissionRequest, error) {
	data, err := io.ReadAll(body)
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return nil, fmt.Errorf("the body is too large: the limit is %d MiB", maxBodyBytes>>20)
	} else if err != nil {
		return nil, fmt.Errorf("reading the body: %w", err)
	}
	var review admissionv1.AdmissionReview
	if err := kjson.Unmarshal(data, &review); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoReview, err)
	}
	if review.Request == nil {
		return nil, errNoReview
	}
	return review.Request, nil
}

// abstained makes the call itself fail, so that the API server applies the webhook's failure policy.
func abstained(why string) admission.Response {
	return admission.Errored(http.StatusServiceUnavailable, errors.New(why))
}

func isAbstention(response admission.Response) bool {
	return response.Result != nil && response.Result.Code == http.StatusServiceUnavailable
}
