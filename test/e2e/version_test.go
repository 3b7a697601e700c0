package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/version"
)

func TestEveryPartStatesTheSameVersion(t *testing.T) {
	e := guarded(t, "audit", Policy(v1alpha1.UpgradePolicySpec{})).withHelm()
	stated := strings.TrimSpace(strings.TrimPrefix(e.run("upgrade-guard --version"), "upgrade-guard version "))
	commit, isOfRelease := strings.CutPrefix(strings.TrimSuffix(stated, ")"), version.Release+" (commit ")
	assert.True(t, isOfRelease, stated)

	assert.Equal(t, stated, e.awaitCondition(v1alpha1.ConditionValid, "AsExpected").Version)
	assert.EqualValues(t, 1, e.metric(`build_info{commit="`+commit+`",version="`+version.Release+`"}`))
	assert.Regexp(t, "(?s)appVersion: "+version.Release+"\n.*\nversion: "+version.Release+"\n", e.run("helm show chart manifests/chart"))
}

func TestTheChartAddsEnvironmentVariables(t *testing.T) {
	e := offline(t).withHelm()
	rendered := e.run("helm template manifests/chart --set image=guard --set 'env[0].name=GODEBUG,env[0].value=fips140=on'")
	assert.Regexp(t, `(?s)name: CONTAINER_MEMORY_LIMIT.*- name: GODEBUG\s+value: fips140=on`, rendered)
}
