package policy_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

func TestARequestThatTheClusterWillNotStartGetsAWarning(t *testing.T) {
	closed := NotUpgradeable("UpdateInProgress", "an update is under way")
	multi := func(version string) configv1.Update {
		return configv1.Update{Version: version, Architecture: configv1.ClusterVersionArchitectureMulti}
	}
	isMulti := Reports("ReleaseAccepted", configv1.ConditionTrue, "PayloadLoaded", `Payload loaded version="4.18.20" image="x" architecture="Multi"`)
	for name, c := range map[string]struct {
		cluster *Cluster
		request configv1.Update
		want    string
	}{
		"a patch of an unfinished 4.16": {New("4.15.30", Partial("4.16.2"), closed), To("4.16.5"), "4.16 measures an update from 4.15.30, the last release that it completed, so even for a patch the cluster will hold"},
		"the same on 4.17":              {New("4.16.30", Partial("4.17.2"), closed), To("4.17.5"), ""},
		"an unfinished patch of 4.16":   {New("4.16.1", Partial("4.16.2"), closed), To("4.16.5"), ""},
		"4.23 to 5.1":                   {New("4.23.3"), To("5.1.0"), "will not start an update from 4.23 to 5.1"},
		"5.0 to 5.1":                    {New("5.0.3"), To("5.1.0"), ""},
		"Multi, and a new version":      {New("4.18.20"), multi("4.18.22"), "with architecture Multi it looks up its current version, 4.18.20"},
		"Multi, and the same version":   {New("4.18.20"), multi("4.18.20"), ""},
		"Multi already":                 {New("4.18.20", isMulti), multi("4.18.22"), ""},
	} {
		verdict := c.cluster.Judge(c.request)
		if c.want == "" {
			assert.Empty(t, verdict.Notices(), name)
			continue
		}
		assert.Contains(t, strings.Join(verdict.Notices(), "\n"), c.want, name)
		assert.Equal(t, policy.Warned, verdict.Outcome(), name)
	}
}
