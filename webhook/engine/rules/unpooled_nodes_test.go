package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestUnpooledNodes(t *testing.T) {
	cases{
		"Windows needs no pool":               {New("4.18.20", Nodes("win", 2, Windows, Roles())), To("4.19.7"), nil},
		"a custom pool":                       {New("4.18.20", Pool("infra"), Nodes("infra", 2, Roles("infra"))), To("4.19.7"), nil},
		"a master in a custom pool from 4.14": {New("4.13.9", Pool("infra"), Nodes("mixed", 1, Roles("master", "infra"))), To("4.14.2"), nil},
		"a master in a custom pool before 4.14": {New("4.12.20", Pool("infra"), Nodes("mixed", 1, Roles("master", "infra"))), To("4.13.4"), []found{
			{reason: rules.MultipleMatchingPools, effect: policy.Refuses, nodes: []string{"mixed-0"}},
		}},
		"a node keeps the config that it runs": {New("4.18.20", Pool("infra"), Pool("radio"),
			Nodes("both", 1, Roles("worker", "infra", "radio"), MCO("currentConfig", "rendered-radio-0a"), MCO("desiredConfig", "rendered-radio-0a"))), To("4.19.7"), []found{
			{reason: rules.MultipleMatchingPools, effect: policy.Refuses, nodes: []string{"both-0"}},
		}},
		"its pool is gone": {New("4.18.20", Nodes("infra", 1, Roles("infra"), MCO("currentConfig", "rendered-infra-0a"), MCO("desiredConfig", "rendered-infra-0a"))), To("4.19.7"), []found{
			{reason: rules.NoMatchingPool, effect: policy.Refuses, nodes: []string{"infra-0"}},
		}},
		"a role with a value": {New("4.18.20", Pool("infra"), Nodes("typo", 1, Roles(), Label("node-role.kubernetes.io/infra", "true"))), To("4.19.7"), []found{
			{reason: rules.NoMatchingPool, effect: policy.Refuses, nodes: []string{"typo-0"}},
		}},
		"no pool": {New("4.18.20", Nodes("infra", 2, Roles("infra"))), To("4.19.7"), []found{
			{reason: rules.NoMatchingPool, effect: policy.Refuses, nodes: []string{"infra-0", "infra-1"}},
		}},
		"a control-plane node, on a patch": {New("4.18.20", Nodes("cp", 1, Roles("control-plane"))), To("4.18.22"), []found{
			{reason: rules.NoMatchingPool, effect: policy.Warns, nodes: []string{"cp-0"}},
		}},
		"no worker pool to join": {New("4.18.20", NoPool("worker"), Nodes("worker", 1)), To("4.19.7"), []found{
			{reason: rules.NoMatchingPool, effect: policy.Refuses, nodes: []string{"worker-0"}},
		}},
		"too many for one command": {New("4.18.20", Nodes("n", 21, Roles())), To("4.19.7"), []found{
			{reason: rules.NoMatchingPool, effect: policy.Refuses, nodes: []string{"n-0", "n-1", "n-10", "n-11", "n-12", "n-13", "n-14", "n-15", "n-16", "n-17", "n-18", "n-19", "n-2", "n-20", "n-3", "n-4", "n-5", "n-6", "n-7", "n-8", "n-9"}},
		}},
		"two custom pools": {New("4.18.20", Pool("gpu"), Pool("infra"), Nodes("both", 1, Roles("gpu", "infra"))), To("4.19.7"), []found{
			{reason: rules.MultipleMatchingPools, effect: policy.Refuses, nodes: []string{"both-0"}},
		}},
		"a second pool that does not select by role": {New("4.18.20", Pool("gpu"), Pool("zone", Selects(In("zone", "a"))), Nodes("both", 1, Roles("gpu"), Label("zone", "a"))), To("4.19.7"), []found{
			{reason: rules.MultipleMatchingPools, effect: policy.Refuses, nodes: []string{"both-0"}},
		}},
		"an invalid selector": {New("4.18.20", Pool("gpu", Selects(In("zone")))), To("4.19.7"), []found{
			{reason: rules.InvalidNodeSelector, effect: policy.Refuses, nodes: []string{"master-0", "master-1", "master-2", "worker-0", "worker-1", "worker-2"}},
		}},
	}.run(t, "unpooled-nodes")
}

func TestUnpooledNodesInProgress(t *testing.T) {
	old := Kubelet("v1.31.6")
	cases{
		"the control plane is updating": {cluster: New("4.18.20", Partial("4.19.7"), Nodes("infra", 1, Roles("infra"), old)), want: []found{
			{reason: rules.NoMatchingPool, effect: policy.Warns, nodes: []string{"infra-0"}},
		}},
		"the update has completed": {cluster: New("4.19.7", Nodes("infra", 1, Roles("infra"), old)), want: []found{
			{reason: rules.NoMatchingPool, effect: policy.BlocksProgress, nodes: []string{"infra-0"}},
		}},
	}.runInProgress(t, "unpooled-nodes")
}
