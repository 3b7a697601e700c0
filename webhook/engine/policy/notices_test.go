package policy_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

func TestARequestThatTheClusterWillNotStartGetsAWarning(t *testing.T) {
	updating := NotUpgradeable("UpdateInProgress", "an update is in progress")
	multi := func(version string) configv1.Update {
		return configv1.Update{Version: version, Architecture: configv1.ClusterVersionArchitectureMulti}
	}
	isMulti := Reports("ReleaseAccepted", configv1.ConditionTrue, "PayloadLoaded", `Payload loaded version="4.18.20" image="x" architecture="Multi"`)
	for name, c := range map[string]struct {
		cluster *Cluster
		request configv1.Update
		want    string
	}{
		"a patch update during the update to 4.16":     {New("4.15.30", Partial("4.16.2"), updating), To("4.16.5"), "The cluster treats this patch update as a minor update, because its last completed release is 4.15.30."},
		"a patch update during the update to 4.17":     {New("4.16.30", Partial("4.17.2"), updating), To("4.17.5"), ""},
		"a patch update during a patch update of 4.16": {New("4.16.1", Partial("4.16.2"), updating), To("4.16.5"), ""},
		"4.23 to 5.1":                 {New("4.23.3"), To("5.1.0"), "refuses an update from 4.23 to 5.1"},
		"5.0 to 5.1":                  {New("5.0.3"), To("5.1.0"), ""},
		"Multi, and a new version":    {New("4.18.20"), multi("4.18.22"), "With architecture Multi, the cluster looks up its current version, 4.18.20"},
		"Multi, and the same version": {New("4.18.20"), multi("4.18.20"), ""},
		"Multi already":               {New("4.18.20", isMulti), multi("4.18.22"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := c.cluster.Judge(c.request)
			if c.want == "" {
				assert.Empty(t, verdict.Notices())
				return
			}
			require.Len(t, verdict.Notices(), 1)
			assert.Contains(t, verdict.Notices()[0].Text, c.want)
			assert.Equal(t, policy.Warned, verdict.Outcome())
		})
	}
}
