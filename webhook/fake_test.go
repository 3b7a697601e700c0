package webhook_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// guard is a handler over a fixture. It keeps the record in memory.
type guard struct {
	cluster *Cluster
	// view is optional. It replaces the view of the fixture.
	view            func() (*policy.Policy, *cluster.Snapshot)
	lacksPermission bool
	permissionErr   error
	// policyErr fails every read and write of the approval.
	policyErr error
	approval  *v1alpha1.OverrideApproval

	decisions                   []v1alpha1.Decision
	overrides                   []policy.Override
	unverifiedCallers, apiCalls int
}

func (g *guard) Mode() v1alpha1.Mode {
	pol, _ := g.cluster.View()
	return pol.Mode
}

func (g *guard) View() (*policy.Policy, *cluster.Snapshot) {
	if g.view != nil {
		return g.view()
	}
	return g.cluster.View()
}

func (g *guard) Identify(_ context.Context, old *configv1.ClusterVersion) policy.Caller {
	if old.UID == g.cluster.Version.UID {
		return policy.VerifiedCaller
	}
	return policy.UnverifiedCaller
}

func (g *guard) IsRecent(uid types.UID, _ string) bool { return uid == g.cluster.Version.UID }

func (g *guard) Signatures(context.Context) ([]corev1.ConfigMap, error) {
	g.apiCalls++
	return g.cluster.Signatures, nil
}

func (g *guard) MayOverride(context.Context, authenticationv1.UserInfo) (bool, error) {
	g.apiCalls++
	return !g.lacksPermission, g.permissionErr
}

func (g *guard) Record(decision v1alpha1.Decision, _ bool) {
	g.decisions = append(g.decisions, decision)
}

func (g *guard) RecordOverride(_ string, override policy.Override, _ time.Time) {
	g.overrides = append(g.overrides, override)
}

func (g *guard) StoreApproval(_ context.Context, approval *v1alpha1.OverrideApproval) error {
	if g.policyErr == nil {
		g.approval = approval
	}
	return g.policyErr
}

func (g *guard) StoredPolicy(context.Context) (*v1alpha1.UpgradePolicy, error) {
	if g.policyErr != nil {
		return nil, g.policyErr
	}
	return &v1alpha1.UpgradePolicy{Status: v1alpha1.UpgradePolicyStatus{Override: g.approval}}, nil
}

func (g *guard) CountUnverifiedCaller() { g.unverifiedCallers++ }

func (g *guard) serve(body []byte) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(context.Background(), http.MethodPost, webhook.Path, bytes.NewReader(body))
	(&webhook.Handler{Cluster: g, Recorder: g}).ServeHTTP(reply, request)
	return reply
}

func (g *guard) post(t require.TestingT, body []byte) *admissionv1.AdmissionResponse {
	var review admissionv1.AdmissionReview
	require.NoError(t, json.Unmarshal(g.serve(body).Body.Bytes(), &review))
	return review.Response
}

func (g *guard) edit(t require.TestingT, edit func(*configv1.ClusterVersion)) *admissionv1.AdmissionResponse {
	return g.post(t, JSON(Review(g.cluster.Version, edit)))
}

func (g *guard) request(t require.TestingT, target string) *admissionv1.AdmissionResponse {
	return g.edit(t, Requesting(To(target)))
}

// withUnpooledNode returns a guard over a cluster whose next minor update is blocked by one node in no pool.
func withUnpooledNode(options ...Option) *guard {
	return &guard{cluster: New("4.18.20", append(options, Nodes("infra", 1, Roles("infra")))...)}
}

var auditMode = Policy(v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Audit})
