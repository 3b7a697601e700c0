package rules_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestFailingUpdate(t *testing.T) {
	updating := func(options ...Option) *Cluster {
		return New("4.18.20", append([]Option{Partial("4.19.7")}, options...)...)
	}
	invalid := func(age time.Duration) Option {
		return Failing(configv1.ConditionTrue, age, "UpdatePayloadResourceInvalid", `Could not update deployment "openshift-console/console"`)
	}
	justStarted := func(c *Cluster) { c.Version.Status.History[0].StartedTime = metav1.NewTime(c.Now.Add(-time.Minute)) }
	cases{
		"for 29 minutes":           {cluster: updating(invalid(29 * time.Minute)), want: []found{{reason: rules.UpdateFailing, effect: policy.Warns}}},
		"for 30 minutes":           {cluster: updating(invalid(30 * time.Minute)), want: []found{{reason: rules.UpdateFailing, effect: policy.BlocksProgress}}},
		"since before this update": {cluster: updating(invalid(time.Hour), justStarted), want: []found{{reason: rules.UpdateFailing, effect: policy.Warns}}},
		"after the history":        {cluster: New("4.19.7", Nodes("worker", 3, Waiting), invalid(time.Hour))},
		"because of an operator":   {cluster: updating(Failing(configv1.ConditionTrue, time.Hour, "ClusterOperatorDegraded", "dns is degraded"))},
		"not failing":              {cluster: updating(Failing(configv1.ConditionFalse, time.Hour, "", ""))},
		"slow": {
			cluster: updating(Failing(configv1.ConditionUnknown, 9*time.Hour, "SlowClusterOperator", "waiting on network over 30 minutes")),
			want:    []found{{reason: rules.UpdateMayBeFailing, effect: policy.Warns}},
		},
	}.runInProgress(t, "failing-update")
}
