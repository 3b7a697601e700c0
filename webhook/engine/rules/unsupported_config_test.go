package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestUnsupportedConfig(t *testing.T) {
	warns := func(reason rules.Reason) []found { return []found{{reason: reason, effect: policy.Warns}} }
	sdn := Network("OpenShiftSDN", "")
	cases{
		"OpenShiftSDN into 4.16":        {New("4.15.9", sdn), To("4.16.9"), nil},
		"OpenShiftSDN into 4.17":        {New("4.16.9", sdn), To("4.17.9"), warns(rules.OpenShiftSDNRemoved)},
		"an unfinished migration":       {New("4.16.9", Network("OVNKubernetes", "OVNKubernetes")), To("4.17.9"), warns(rules.NetworkMigrationUnfinished)},
		"OVN-Kubernetes":                {New("4.16.9", Network("OVNKubernetes", "")), To("4.17.9"), nil},
		"cgroup v1 into 4.18":           {New("4.17.9", CgroupMode("v1")), To("4.18.20"), nil},
		"cgroup v1 into 4.19":           {New("4.18.20", CgroupMode("v1")), To("4.19.7"), warns(rules.CgroupV1Removed)},
		"an empty cgroup mode":          {New("4.18.20", CgroupMode("")), To("4.19.7"), nil},
		"an empty cgroup mode on 4.12":  {New("4.12.9", CgroupMode("")), To("4.19.7"), warns(rules.CgroupV1Removed)},
		"a NoUpgrade feature set":       {New("4.18.20", FeatureSet("CustomNoUpgrade")), To("4.19.7"), warns(rules.NoUpgradeFeatureSet)},
		"a patch with that feature set": {New("4.18.20", FeatureSet("CustomNoUpgrade")), To("4.18.21"), nil},
		"the feature set of OKD":        {New("4.18.20", FeatureSet("OKD")), To("4.19.7"), nil},
	}.run(t, "unsupported-config")
}
