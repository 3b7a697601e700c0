package webhook_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

func TestWhichChangesAreJudged(t *testing.T) {
	type cv = configv1.ClusterVersion
	for name, c := range map[string]struct {
		edit   func(*cv)
		judged bool
	}{
		"version":      {func(cv *cv) { cv.Spec.DesiredUpdate.Version = "4.19.8" }, true},
		"image":        {func(cv *cv) { cv.Spec.DesiredUpdate.Image = Image("4.19.7") }, true},
		"force":        {func(cv *cv) { cv.Spec.DesiredUpdate.Force = true }, true},
		"architecture": {func(cv *cv) { cv.Spec.DesiredUpdate.Architecture = configv1.ClusterVersionArchitectureMulti }, true},
		"mode":         {func(cv *cv) { cv.Spec.DesiredUpdate.Mode = configv1.UpdateModePreflight }, true},
		"acceptRisks":  {func(cv *cv) { cv.Spec.DesiredUpdate.AcceptRisks = []configv1.AcceptRisk{{Name: "A"}} }, false},
		"channel":      {func(cv *cv) { cv.Spec.Channel = "fast" }, false},
		"cleared":      {func(cv *cv) { cv.Spec.DesiredUpdate = nil }, false},
		"only force":   {Requesting(configv1.Update{Force: true}), false},
	} {
		t.Run(name, func(t *testing.T) {
			g := withUnpooledNode(Stored(To("4.19.7")))
			response := g.edit(t, c.edit)
			assert.Equal(t, c.judged, len(g.decisions) == 1)
			assert.True(t, c.judged || (response.Allowed && len(response.Warnings) == 0))
			assert.Equal(t, name == "image", g.apiCalls > 0, "only a digest that the status does not know needs the signatures")
		})
	}
}

func TestTheRequestersStatusIsIgnored(t *testing.T) {
	response := (&guard{cluster: New("4.18.20")}).edit(t, func(cv *configv1.ClusterVersion) {
		cv.Spec.DesiredUpdate, cv.Status = new(To("4.20.2")), New("4.19.7").Version.Status
	})
	assert.Contains(t, response.Result.Message, "[minor-skip]")
}

func TestBadInputFollowsTheMode(t *testing.T) {
	review := func(edit func(*admissionv1.AdmissionRequest)) []byte {
		review := Review(New("4.18.20").Version, Requesting(To("4.19.7")))
		edit(review.Request)
		return JSON(review)
	}
	for want, body := range map[string][]byte{
		"is not an AdmissionReview with a request: invalid character": []byte("hello"),
		"is not an AdmissionReview with a request: unexpected end":    nil,
		"the body is not an AdmissionReview with a request":           []byte(`{"kind":"Pod"}`),
		"the body is too large: the limit is 4 MiB":                   bytes.Repeat([]byte(" "), 4<<20+1),
		"the body is too large: the limit is 100000 JSON values":      []byte("[" + strings.Repeat("{},", 50_000) + "0]"),
		"the review has no old object":                                review(func(r *admissionv1.AdmissionRequest) { r.OldObject.Raw = nil }),
		"the review has no object":                                    review(func(r *admissionv1.AdmissionRequest) { r.Object.Raw = nil }),
		"the review's old object is not a ClusterVersion":             review(func(r *admissionv1.AdmissionRequest) { r.OldObject.Raw = []byte(`[]`) }),
		"the review's object is not a ClusterVersion":                 review(func(r *admissionv1.AdmissionRequest) { r.Object.Raw = []byte(`{"spec":7}`) }),
	} {
		t.Run(want, func(t *testing.T) {
			enforced := withUnpooledNode().post(t, body)
			assert.False(t, enforced.Allowed)
			assert.EqualValues(t, http.StatusBadRequest, enforced.Result.Code)
			assert.Contains(t, enforced.Result.Message, want)

			audited := withUnpooledNode(auditMode).post(t, body)
			assert.True(t, audited.Allowed)
			require.Len(t, audited.Warnings, 1)
			assert.Contains(t, audited.Warnings[0], want)
		})
	}

	response := withUnpooledNode().post(t, review(func(r *admissionv1.AdmissionRequest) { r.Kind.Kind = "Proxy" }))
	assert.True(t, response.Allowed)
	assert.Equal(t, []string{"upgrade-guard judges only UPDATE of ClusterVersion, and did not check this UPDATE of Proxy."}, response.Warnings)
}

func TestAPanicFollowsTheMode(t *testing.T) {
	enforcing := withUnpooledNode()
	auditing := withUnpooledNode(auditMode)
	enforcing.view = func() (*policy.Policy, *cluster.Snapshot) { panic("a bug") }
	auditing.view = enforcing.view
	assert.Equal(t, "upgrade-guard could not judge the request: internal error: a bug", enforcing.request(t, "4.19.7").Result.Message)

	response := auditing.request(t, "4.19.7")
	assert.True(t, response.Allowed)
	assert.Equal(t, "true", response.AuditAnnotations["would-deny"])
}

func FuzzAdmissionBody(f *testing.F) {
	stored := withUnpooledNode(Offer("4.19.7"), NotUpgradeable("A", "b"), Overridden("4.19.7", "all", "why")).cluster.Version
	for _, target := range []string{"4.19.7", "4.18.9", Mirrored("4.19.8")} {
		f.Add(JSON(Review(stored, Requesting(To(target)))))
	}
	f.Add([]byte(`{"request":{}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		enforced := withUnpooledNode().post(t, body)
		audited := withUnpooledNode(auditMode).post(t, body)
		requireWithinLimits(t, enforced)
		requireWithinLimits(t, audited)
		require.NotEqualValues(t, http.StatusInternalServerError, enforced.Result.Code, enforced.Result.Message)
		require.True(t, audited.Allowed)
	})
}
