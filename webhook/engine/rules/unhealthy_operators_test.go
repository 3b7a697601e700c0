package rules_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestUnhealthyOperators(t *testing.T) {
	down, failing := Unwell("etcd", "Available", "False", 11*time.Minute, "1 of 3 members are available"), Reports("Failing", "True", "UpdatePayloadFailed", "Could not update a route")
	unmanaged := func(c *Cluster) {
		c.Version.Spec.Overrides = []configv1.ComponentOverride{{Group: configv1.GroupName, Kind: "ClusterOperator", Name: "etcd", Unmanaged: true}}
	}
	dnsDown := Unwell("dns", "Available", "False", time.Hour, "no pod is ready")
	cases{
		"two states": {New("4.18.20", down, dnsDown, Unwell("console", "Available", "False", time.Minute, "")), To("4.19.7"), `
			warns: cluster operator console reports Available=False; if that lasts, the update would stop at it half-way.
			fix: give it a few minutes, then look again:
			  oc describe clusteroperator console
			blocks: 2 cluster operators (dns and etcd) report Available=False; the update would stop at them half-way. Operator dns says: no pod is ready.
			fix: repair the operators first. To see what is wrong:
			  oc get clusteroperators`},
		"one of two is exempt": {New("4.18.20", down, dnsDown, Exempting(ExemptObjects("etcd", "unhealthy-operators"))), To("4.19.7"), `
			blocks: cluster operator dns reports Available=False; the update would stop at it half-way. It says: no pod is ready.
			fix: repair the operator first. To see what is wrong:
			  oc describe clusteroperator dns`},
		"a Degraded pool explains it": {New("4.18.20", failing, Pool("worker", Degraded("")), Unwell("machine-config", "Degraded", "True", time.Hour, "")), To("4.19.7"), ""},
		"exempt":                      {New("4.18.20", down, failing, Exempting(ExemptObjects("etcd", "unhealthy-operators"))), To("4.19.7"), ""},
		"unavailable": {New("4.18.20", down, failing), To("4.19.7"), `
			blocks: cluster operator etcd reports Available=False; the update would stop at it half-way. It says: 1 of 3 members are available.
			fix: repair the operator first. To see what is wrong:
			  oc describe clusteroperator etcd`},
		"Unknown counts, on a patch": {New("4.18.20", Unwell("dns", "Degraded", "Unknown", time.Hour, "")), To("4.18.22"), `
			warns: cluster operator dns reports Degraded=Unknown; the update would stop at it half-way.
			fix: repair the operator first. To see what is wrong:
			  oc describe clusteroperator dns`},
		"Degraded for a while": {New("4.18.20", Unwell("dns", "Degraded", "True", 29*time.Minute, "")), To("4.19.7"), `
			warns: cluster operator dns reports Degraded=True; if that lasts, the update would stop at it half-way.
			fix: give it a few minutes, then look again:
			  oc describe clusteroperator dns`},
		"unmanaged": {New("4.18.20", down, unmanaged), To("4.19.7"), `
			warns: cluster operator etcd reports Available=False; the update does not wait for it, but may need what it runs. It says: 1 of 3 members are available.
			fix: repair the operator first. To see what is wrong:
			  oc describe clusteroperator etcd`},
		"Failing for another reason": {New("4.18.20", failing), To("4.19.7"), `
			warns: the cluster reports Failing=True, and an update may stop at the same fault. It says: UpdatePayloadFailed: Could not update a route.
			fix: resolve what the cluster reports:
			  oc describe clusterversion version`},
	}.run(t, "unhealthy-operators")
}
