package rules_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestUnhealthyOperators(t *testing.T) {
	down, failing := Unhealthy("etcd", "Available", "False", 11*time.Minute, "no static pod is ready on master-2"), Reports("Failing", "True", "UpdatePayloadFailed", "Could not update a route")
	unmanaged := func(c *Cluster) {
		c.Version.Spec.Overrides = []configv1.ComponentOverride{{Group: configv1.GroupName, Kind: "ClusterOperator", Name: "etcd", Unmanaged: true}}
	}
	dnsDown := Unhealthy("dns", "Available", "False", time.Hour, "no pod is ready")
	cases{
		"two states": {New("4.18.20", down, dnsDown, Unhealthy("console", "Available", "False", time.Minute, "")), To("4.19.7"), []found{
			{reason: rules.OperatorUnavailable, effect: policy.Warns, objects: []string{"console"}},
			{reason: rules.OperatorUnavailable, effect: policy.Refuses, objects: []string{"dns", "etcd"}},
		}},
		"one of two is exempt":        {New("4.18.20", down, dnsDown, Exempting(ExemptObjects("etcd", "unhealthy-operators"))), To("4.19.7"), []found{{reason: rules.OperatorUnavailable, effect: policy.Refuses, objects: []string{"dns"}}}},
		"a Degraded pool explains it": {New("4.18.20", failing, Pool("worker", Degraded("")), Unhealthy("machine-config", "Degraded", "True", time.Hour, "")), To("4.19.7"), nil},
		"exempt":                      {New("4.18.20", down, failing, Exempting(ExemptObjects("etcd", "unhealthy-operators"))), To("4.19.7"), nil},
		"unavailable":                 {New("4.18.20", down, failing), To("4.19.7"), []found{{reason: rules.OperatorUnavailable, effect: policy.Refuses, objects: []string{"etcd"}}}},
		"Unknown counts, on a patch":  {New("4.18.20", Unhealthy("dns", "Degraded", "Unknown", time.Hour, "")), To("4.18.22"), []found{{reason: rules.OperatorDegraded, effect: policy.Warns, objects: []string{"dns"}}}},
		"Degraded for a while":        {New("4.18.20", Unhealthy("dns", "Degraded", "True", 29*time.Minute, "")), To("4.19.7"), []found{{reason: rules.OperatorDegraded, effect: policy.Warns, objects: []string{"dns"}}}},
		"unmanaged":                   {New("4.18.20", down, unmanaged), To("4.19.7"), []found{{reason: rules.OperatorUnavailable, effect: policy.Warns, objects: []string{"etcd"}}}},
		"Failing for another reason":  {New("4.18.20", failing), To("4.19.7"), []found{{reason: rules.ClusterFailing, effect: policy.Warns}}},
	}.run(t, "unhealthy-operators")
}

func TestUnhealthyOperatorsInProgress(t *testing.T) {
	downFor := func(age time.Duration) Option {
		return Unhealthy("etcd", "Available", "False", age, "no static pod is ready on master-2")
	}
	cases{
		"unavailable":                    {New("4.18.20", Partial("4.19.7"), downFor(time.Hour)), configv1.Update{}, []found{{reason: rules.OperatorUnavailable, effect: policy.BlocksProgress, objects: []string{"etcd"}}}},
		"recently unavailable":           {New("4.18.20", Partial("4.19.7"), downFor(time.Minute)), configv1.Update{}, []found{{reason: rules.OperatorUnavailable, effect: policy.Warns, objects: []string{"etcd"}}}},
		"after the update has completed": {New("4.18.20", downFor(time.Hour)), configv1.Update{}, nil},
	}.runInProgress(t, "unhealthy-operators")
}
