package webhook_test

import (
	"errors"
	"net/http"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func settingOverride(cv *configv1.ClusterVersion) { cv.Annotations = Override("4.19.7", "all", "why") }

func TestADecisionTellsWhatBlockedAndWhatWasWaived(t *testing.T) {
	g := withUnpooledNode(Pool("worker", Paused), Overridden("4.20.2", "minor-skip", "why"))
	g.request(t, "4.20.2")
	require.Len(t, g.decisions, 1)
	assert.Equal(t, []string{"minor-skip"}, g.decisions[0].Overridden)
	assert.Equal(t, []string{"unpooled-nodes"}, g.decisions[0].BlockedBy)
	assert.Contains(t, g.decisions[0].Rules, "paused-pool")

	g = withUnpooledNode(Pool("worker", Paused), auditMode)
	g.request(t, "4.19.7")
	assert.Empty(t, g.decisions[0].BlockedBy)
	assert.Equal(t, []string{"unpooled-nodes"}, g.decisions[0].WouldBeBlockedBy)
}

func TestAnOverrideIsRecordedExactlyWhenItsWriteIsAdmitted(t *testing.T) {
	g := withUnpooledNode()
	assert.Empty(t, g.edit(t, settingOverride).Warnings)
	assert.Len(t, g.overrides, 1)
	assert.Empty(t, g.decisions)

	g = withUnpooledNode()
	g.edit(t, func(cv *configv1.ClusterVersion) {
		settingOverride(cv)
		Requesting(To("4.19.7"))(cv)
	})
	assert.Len(t, g.overrides, 1, "set together with the update")
	assert.Len(t, g.decisions, 1)

	g = &guard{cluster: New("4.18.20", auditMode), lacksPermission: true}
	g.edit(t, settingOverride)
	assert.Len(t, g.overrides, 1, "audit mode admits it without the permission")

	g = &guard{cluster: New("4.18.20"), lacksPermission: true}
	g.edit(t, settingOverride)
	assert.Empty(t, g.overrides, "refused")

	g = withUnpooledNode()
	dryRun := Review(g.cluster.Version, settingOverride)
	dryRun.Request.DryRun = new(true)
	g.post(t, JSON(dryRun))
	assert.Empty(t, g.overrides, "a dry run")
}

func TestSettingAnOverrideIsLeftToTheAPIServerIfThePermissionCannotBeChecked(t *testing.T) {
	g := &guard{cluster: New("4.18.20"), permissionErr: errors.New("timed out")}
	assert.Equal(t, http.StatusServiceUnavailable, g.serve(JSON(Review(g.cluster.Version, settingOverride))).Code)
	assert.Empty(t, g.overrides)
}
