package webhook_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func needingTwoPeople(mode v1alpha1.Mode) *guard {
	return withUnpooledNode(Policy(v1alpha1.UpgradePolicySpec{Mode: mode, TwoPersonOverrides: true}))
}

// editAs sends an edit by a user, and stores the annotations if the edit is admitted.
func (g *guard) editAs(t *testing.T, user string, edit func(*configv1.ClusterVersion)) *admissionv1.AdmissionResponse {
	t.Helper()
	review := Review(g.cluster.Version, edit)
	review.Request.UserInfo.Username = user
	response := g.post(t, JSON(review))
	if response.Allowed {
		edited := g.cluster.Version.DeepCopy()
		edit(edited)
		g.cluster.Version.Annotations = edited.Annotations
	}
	return response
}

func TestAnApprovalComparesWholeNamesAndAnnotations(t *testing.T) {
	long, update := strings.Repeat("x", 2000), Requesting(To("4.19.7"))
	g := needingTwoPeople(v1alpha1.Enforce)
	g.editAs(t, long+"a", func(cv *configv1.ClusterVersion) { cv.Annotations = Override("4.19.7", "all", long+"1") })
	assert.Contains(t, g.editAs(t, long+"a", update).Result.Message, "Ask another user to request the update")
	assert.True(t, g.editAs(t, long+"b", update).Allowed)

	g.cluster.Version.Annotations = Override("4.19.7", "all", long+"2")
	assert.Contains(t, g.editAs(t, long+"b", update).Result.Message, "no approval is recorded")
}

func TestTheGuardNeverAbstainsIfTwoPeopleAreNeeded(t *testing.T) {
	g := needingTwoPeople(v1alpha1.Enforce)
	g.permissionErr = errors.New("timed out")
	review := JSON(Review(g.cluster.Version, func(cv *configv1.ClusterVersion) {
		settingOverride(cv)
		Requesting(To("4.19.7"))(cv)
	}))
	require.Equal(t, http.StatusOK, g.serve(review).Code)
	assert.False(t, g.post(t, review).Allowed)

	settingOverride(g.cluster.Version)
	g.policyErr = g.permissionErr
	assert.Contains(t, g.request(t, "4.19.7").Result.Message, "could not read who approved this override (timed out)")
}

func TestAnApprovalThatCannotBeStored(t *testing.T) {
	for name, c := range map[string]struct {
		guard    *guard
		admitted bool
	}{
		"two people are needed": {guard: needingTwoPeople(v1alpha1.Enforce)},
		"audit mode":            {guard: needingTwoPeople(v1alpha1.Audit), admitted: true},
		"one person is enough":  {guard: withUnpooledNode(), admitted: true},
	} {
		t.Run(name, func(t *testing.T) {
			c.guard.policyErr = errors.New("timed out")
			response := c.guard.edit(t, settingOverride)
			assert.Equal(t, c.admitted, response.Allowed)
			assert.Contains(t, response.Result.Message+strings.Join(response.Warnings, ""), "could not record the approval")
		})
	}
}

func TestAuditModeAdmitsAnOverrideWithoutPermissionButApprovesNothing(t *testing.T) {
	g := needingTwoPeople(v1alpha1.Audit)
	g.lacksPermission = true
	assert.True(t, g.editAs(t, "junior", settingOverride).Allowed)
	assert.Nil(t, g.approval)
	response := g.request(t, "4.19.7")
	assert.True(t, response.Allowed)
	assert.Equal(t, "true", response.AuditAnnotations["would-deny"])
}
