package webhook_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// requireWithinLimits fails on a response that the API server would cut, or that has control characters.
func requireWithinLimits(t require.TestingT, response *admissionv1.AdmissionResponse) {
	warnings := strings.Join(response.Warnings, "")
	require.LessOrEqual(t, len(warnings), 4096)
	require.Less(t, len(response.Result.Message), 128<<10)
	require.NotRegexp(t, `[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]`, warnings+strings.ReplaceAll(response.Result.Message, "\n", ""))
}

func TestDenial(t *testing.T) {
	g := withUnpooledNode(Pool("worker", Paused))
	response := g.request(t, "4.19.7")
	finding := g.cluster.Judge(To("4.19.7")).Findings[0]
	require.Len(t, finding.Fix, 1)
	assert.EqualValues(t, http.StatusForbidden, response.Result.Code)
	assert.Equal(t, `the update from 4.18.20 to 4.19.7 is blocked:

  [unpooled-nodes] `+finding.Message+`
    Fix: `+finding.Fix[0].Text+`
      oc label node infra-0 --overwrite node-role.kubernetes.io/worker=

To accept this risk for 4.19.7 only, replace the dots with your reason and run:
  oc annotate clusterversion version --overwrite upgradeguard.io/override=4.19.7 upgradeguard.io/override-from=4.18.20 upgradeguard.io/override-rules=unpooled-nodes upgradeguard.io/override-reason='...'`,
		response.Result.Message)
	require.Len(t, response.Warnings, 2)
	assert.Regexp(t, `^The request is refused because of unpooled-nodes\. See the error below`, response.Warnings[0])
	assert.Regexp(t, `^\[paused-pool\] .*worker`, response.Warnings[1])
	assert.NotContains(t, response.Warnings[1], "Fix:")
	assert.Equal(t, map[string]string{"verdict": "deny", "rules": "unpooled-nodes,paused-pool", "named-by": "request", "target": "4.19.7"}, response.AuditAnnotations)
}

func TestTheNextOverrideKeepsWhatIsWaivedAlready(t *testing.T) {
	response := withUnpooledNode(Overridden("4.20.2", "unpooled-nodes", "why")).request(t, "4.20.2")
	assert.Contains(t, response.Result.Message, "override-rules=minor-skip,unpooled-nodes ")
}

func TestAuditModeSaysWhatWouldHaveBeenBlocked(t *testing.T) {
	response := withUnpooledNode(auditMode).request(t, "4.19.7")
	assert.True(t, response.Allowed)
	assert.Equal(t, "This update WOULD BE BLOCKED (audit mode) by unpooled-nodes.", response.Warnings[0])
	assert.Regexp(t, `^\[unpooled-nodes\] WOULD BLOCK \(audit mode\): .*infra-0.* Fix: `, response.Warnings[1])
	assert.Equal(t, "true", response.AuditAnnotations["would-deny"])
}

func TestEveryRuleIsNamedAtAnyClusterSize(t *testing.T) {
	c := New("4.18.20", Nodes("rhel", 1, RHEL))
	for i := range 200 {
		name := fmt.Sprintf("%s%d", strings.Repeat("long", 14), i)
		Pool(name, Paused, Degraded(strings.Repeat("because ", 100)))(c)
		Nodes(name, 25, Roles(name), Kubelet("v1.29.7"))(c)
	}
	requireWithinLimits(t, (&guard{cluster: c}).request(t, "4.19.7"))

	auditMode(c)
	response := (&guard{cluster: c}).request(t, "4.19.7")
	requireWithinLimits(t, response)
	for _, rule := range []string{"kubelet-skew", "stalled-pool", "paused-pool", "rhel-workers"} {
		assert.Contains(t, strings.Join(response.Warnings, "\n"), "["+rule+"]")
	}
}
