package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestPausedPool(t *testing.T) {
	cases{
		"an empty pool":   {New("4.18.20", Pool("gpu", Paused)), To("4.19.7"), nil},
		"a required pool": {New("4.18.20", Pool("master", Paused)), To("4.19.7"), nil},
		"between extended-support releases": {New("4.18.20", Pool("worker", Paused)), To("4.19.7"), []found{
			{reason: rules.PoolPaused, effect: policy.Warns, nodes: []string{"worker-0", "worker-1", "worker-2"}, objects: []string{"worker"}},
		}},
		"a cordoned node": {New("4.18.20", Pool("worker", Paused), Nodes("stuck", 1, Cordoned)), To("4.19.7"), []found{
			{reason: rules.PoolPaused, effect: policy.Warns, nodes: []string{"stuck-0", "worker-0", "worker-1", "worker-2"}, objects: []string{"worker"}},
		}},
		"drains that will stop after unpausing": {New("4.18.20", Pool("worker", Paused), atZero(BudgetOwnedBy("example.com/v1", "Cache")),
			Workload("shop/web", "max=0", On("worker-0")), Workload("shop/exempt", "max=0", On("worker-0")), Exempting(ExemptObjects("shop/exempt", "blocked-drain")),
			VirtualMachine("vms/billing", "worker-2", "LiveMigrate", "DisksNotLiveMigratable")), To("4.19.7"), []found{
			{reason: rules.PoolPaused, effect: policy.Warns, nodes: []string{"worker-0", "worker-1", "worker-2"}, objects: []string{"worker"}},
		}},
		"an unreadable kubelet": {New("4.18.20", Pool("worker", Paused), Nodes("worker", 1, Kubelet(""))), To("4.18.22"), []found{
			{reason: rules.PoolPaused, effect: policy.Warns, nodes: []string{"worker-0"}, objects: []string{"worker"}},
		}},
	}.run(t, "paused-pool")
}
