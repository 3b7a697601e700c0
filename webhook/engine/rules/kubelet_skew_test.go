package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestKubeletSkew(t *testing.T) {
	old := Kubelet("v1.30.4")
	cases{
		"an even minor allows two steps": {New("4.19.7", Nodes("worker", 3, Kubelet("v1.31.6"))), To("4.20.2"), nil},
		"5.2 allows three":               {New("5.1.3", Nodes("worker", 3, Kubelet("v1.35.1"))), To("5.2.0"), nil},
		"4.2 to 4.3 is one step":         {New("4.2.36"), To("4.3.0"), nil},
		"an odd minor allows one": {New("4.18.20", Pool("worker", Paused), Nodes("worker", 6, old)), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"worker-0", "worker-1", "worker-2", "worker-3", "worker-4", "worker-5"}},
		}},
		"a patch only warns": {New("4.19.7", Nodes("a", 1, old), Nodes("b", 1, Kubelet("v1.29.1"))), To("4.19.8"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Warns, nodes: []string{"a-0", "b-0"}},
		}},
		"in a Degraded pool": {New("4.18.20", Pool("worker", Degraded("")), Nodes("late", 1, old)), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"late-0"}},
		}},
		"in a pool that says Updated": {New("4.18.20", Pool("worker", Updated), Nodes("late", 1, old)), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"late-0"}},
		}},
		"in a pool that the last update has not reached": {New("4.17.9", Partial("4.18.20"), Pool("worker", Updated), Nodes("master", 0)), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"worker-0", "worker-1", "worker-2"}},
		}},
		"behind a cordon": {New("4.18.20", Nodes("late", 1, old), Nodes("stuck", 1, Cordoned)), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"late-0"}},
		}},
		"in no pool": {New("4.18.20", Nodes("infra", 1, Roles("infra"), old)), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"infra-0"}},
		}},
		"with the pools unknown": {New("4.18.20", NoPool("master"), Nodes("late", 1, old)), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"late-0"}},
		}},
		"on other systems": {New("4.18.20", Nodes("win", 1, Windows, old), Nodes("rhel", 1, RHEL, old)), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"win-0"}},
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"rhel-0"}},
		}},
		"up to date, but the target is far": {New("4.18.20", Nodes("master", 1, Roles("master")), Nodes("worker", 0)), To("4.21.0"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"master-0"}},
		}},
		"old, new and unreadable kubelets": {New("4.18.20", Nodes("old", 1, old), Nodes("new", 1, Kubelet("v1.33.0")), Nodes("odd", 2, Kubelet(""))), To("4.19.7"), []found{
			{reason: rules.KubeletTooOld, effect: policy.Refuses, nodes: []string{"old-0"}},
			{reason: rules.KubeletTooNew, effect: policy.Warns, nodes: []string{"new-0"}},
			{reason: rules.KubeletVersionUnreadable, effect: policy.Warns, nodes: []string{"odd-0", "odd-1"}},
		}},
	}.run(t, "kubelet-skew")
}

func TestKubeletSkewInProgress(t *testing.T) {
	old := Kubelet("v1.31.6")
	cases{
		"the node is waiting for its turn": {cluster: New("4.19.7", Nodes("late", 1, old, Waiting))},
		"the pool has finished": {cluster: New("4.19.7", Pool("worker", Updated), Nodes("pinned", 1, old)), want: []found{
			{reason: rules.KubeletNotUpdated, effect: policy.BlocksProgress, nodes: []string{"pinned-0"}},
		}},
	}.runInProgress(t, "kubelet-skew")
}
