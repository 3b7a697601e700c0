package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestRHELWorkers(t *testing.T) {
	rhel := Nodes("rhel", 1, RHEL)
	cases{
		"CoreOS that calls itself rhel": {New("4.19.7", Nodes("worker", 3, Label("node.openshift.io/os_id", "rhel"))), To("4.20.2"), nil},
		"before 4.19": {New("4.17.9", rhel), To("4.18.20"), []found{
			{reason: rules.RHELNeedsManualUpdate, effect: policy.Warns, nodes: []string{"rhel-0"}},
		}},
		"into 4.19": {New("4.18.20", rhel), To("4.19.0"), []found{
			{reason: rules.RHELNotSupported, effect: policy.Refuses, nodes: []string{"rhel-0"}},
		}},
		"a patch of 4.19": {New("4.19.7", rhel), To("4.19.8"), []found{
			{reason: rules.RHELNotSupported, effect: policy.Warns, nodes: []string{"rhel-0"}},
		}},
	}.run(t, "rhel-workers")
}

func TestRHELWorkersInProgress(t *testing.T) {
	old := Kubelet("v1.30.4")
	cases{
		"the control plane is updating": {cluster: New("4.17.9", Partial("4.18.20"), Nodes("rhel", 1, RHEL, old)), want: []found{
			{reason: rules.RHELNeedsManualUpdate, effect: policy.Warns, nodes: []string{"rhel-0"}},
		}},
		"the update has completed": {cluster: New("4.18.20", Nodes("rhel", 1, RHEL, old)), want: []found{
			{reason: rules.RHELNeedsManualUpdate, effect: policy.BlocksProgress, nodes: []string{"rhel-0"}},
		}},
	}.runInProgress(t, "rhel-workers")
}
