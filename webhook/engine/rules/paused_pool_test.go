package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestPausedPool(t *testing.T) {
	cases{
		"an empty pool":   {New("4.18.20", Pool("gpu", Paused)), To("4.19.7"), ""},
		"a required pool": {New("4.18.20", Pool("master", Paused)), To("4.19.7"), ""},
		"between extended-support releases": {New("4.18.20", Pool("worker", Paused)), To("4.19.7"), `
			warns: pool worker is paused, so 3 nodes (worker-0, worker-1 and worker-2) will not be updated to 4.19.7. With kubelet 1.31 it may stay paused through 4.20.
			fix: unpause the pool before going past 4.20, at a time when its nodes may reboot:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":false}}'`},
		"a cordon behind the pause": {New("4.18.20", Pool("worker", Paused), Nodes("stuck", 1, Cordoned)), To("4.19.7"), `
			warns: pool worker is paused, so 4 nodes (stuck-0, worker-0, worker-1 and 1 more) will not be updated to 4.19.7. With kubelet 1.31 it may stay paused through 4.20. Once unpaused it will stall, because 1 node (stuck-0) is cordoned.
			fix: if the cordon is no longer needed, lift it:
			  oc adm uncordon stuck-0
			Then unpause the pool before going past 4.20, at a time when its nodes may reboot:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":false}}'`},
		"what waits behind the pause": {New("4.18.20", Pool("worker", Paused), atZero(BudgetOwnedBy("example.com/v1", "Cache")),
			Workload("shop/web", "max=0", On("worker-0")), Workload("shop/exempt", "max=0", On("worker-0")), Exempting(ExemptObjects("shop/exempt", "blocked-drain")),
			VirtualMachine("vms/billing", "worker-2", "LiveMigrate", "DisksNotLiveMigratable")), To("4.19.7"), `
			warns: pool worker is paused, so 3 nodes (worker-0, worker-1 and worker-2) will not be updated to 4.19.7. With kubelet 1.31 it may stay paused through 4.20. Once it is unpaused, a drain will stop, because disruption budget shop/web (maxUnavailable: 0) allows no eviction even with its one pod healthy. Also in the way: vms/billing and apps/held.
			fix: the workload's owner can let one pod go at a time, and be down while it moves:
			  oc patch poddisruptionbudget web -n shop --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'
			Then unpause the pool before going past 4.20, at a time when its nodes may reboot:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":false}}'`},
		"an unreadable kubelet": {New("4.18.20", Pool("worker", Paused), Nodes("worker", 1, Kubelet(""))), To("4.18.22"), `
			warns: pool worker is paused, so 1 node (worker-0) will not be updated to 4.18.22. With no readable kubelet version, how long it may stay paused is not known.
			fix: unpause the pool when its nodes may reboot:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":false}}'`},
	}.run(t, "paused-pool")
}
