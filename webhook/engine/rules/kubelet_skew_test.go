package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestKubeletSkew(t *testing.T) {
	old := Kubelet("v1.30.4")
	cases{
		"an even minor allows two steps": {New("4.19.7", Nodes("worker", 3, Kubelet("v1.31.6"))), To("4.20.2"), ""},
		"5.2 allows three":               {New("5.1.3", Nodes("worker", 3, Kubelet("v1.35.1"))), To("5.2.0"), ""},
		"4.2 to 4.3 is one step":         {New("4.2.36"), To("4.3.0"), ""},
		"an odd minor allows one": {New("4.18.20", Pool("worker", Paused), Nodes("worker", 6, old)), To("4.19.7"), `
			blocks: 6 nodes in pool worker (worker-0, worker-1, worker-2 and 3 more) run kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: the pool is paused. Unpause it, which reboots its nodes, and let it finish:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":false}}'`},
		"a patch only warns": {New("4.19.7", Nodes("a", 1, old), Nodes("b", 1, Kubelet("v1.29.1"))), To("4.19.8"), `
			warns: 2 nodes in pool worker (a-0 and b-0) run kubelet v1.29.1 and v1.30.4; 4.19.8 needs 1.31 or newer.
			fix: the pool has not finished its last update. Wait until it shows UPDATED=True:
			  oc get machineconfigpool worker`},
		"in a Degraded pool": {New("4.18.20", Pool("worker", Degraded("")), Nodes("late", 1, old)), To("4.19.7"), `
			blocks: 1 node in pool worker (late-0) runs kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: the pool is Degraded. Repair it and let it finish:
			  oc describe machineconfigpool worker`},
		"in a pool that says Updated": {New("4.18.20", Pool("worker", Updated), Nodes("late", 1, old)), To("4.19.7"), `
			blocks: 1 node in pool worker (late-0) runs kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: the pool already says Updated, so waiting will not help. Most likely a MachineConfig pins its OS image. Remove that osImageURL, or rebuild the image on the cluster's release; either reboots the nodes. To find it:
			  oc get machineconfigs -o custom-columns=NAME:.metadata.name,IMAGE:.spec.osImageURL`},
		"the same, before the update has reached it": {New("4.17.9", Partial("4.18.20"), Pool("worker", Updated), Nodes("master", 0)), To("4.19.7"), `
			blocks: 3 nodes in pool worker (worker-0, worker-1 and worker-2) run kubelet v1.30.6; 4.19.7 needs 1.31 or newer.
			fix: the update to 4.18.20 has not reached the pool yet. Let it complete:
			  oc get clusterversion version`},
		"behind a cordon": {New("4.18.20", Nodes("late", 1, old), Nodes("stuck", 1, Cordoned)), To("4.19.7"), `
			blocks: 1 node in pool worker (late-0) runs kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: the pool cannot finish its last update while 1 node (stuck-0) is cordoned.
			if the cordon is no longer needed, lift it:
			  oc adm uncordon stuck-0`},
		"in no pool": {New("4.18.20", Nodes("infra", 1, Roles("infra"), old)), To("4.19.7"), `
			blocks: 1 node in no pool (infra-0) runs kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: create a pool that selects it, or add it to pool worker, which will update and reboot it:
			  oc label node infra-0 --overwrite node-role.kubernetes.io/worker=`},
		"with the pools unknown": {New("4.18.20", NoPool("master"), Nodes("late", 1, old)), To("4.19.7"), `
			blocks: 1 node (late-0) runs kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: find out why no pool has updated the kubelet:
			  oc get machineconfigpools`},
		"on other systems": {New("4.18.20", Nodes("win", 1, Windows, old), Nodes("rhel", 1, RHEL, old)), To("4.19.7"), `
			blocks: 1 node on Windows (win-0) runs kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: update the Windows Machine Config Operator, which replaces the kubelet on Windows nodes.
			blocks: 1 node in pool worker (rhel-0) runs kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: no pool updates the kubelet on package-based RHEL. Run the RHEL compute upgrade playbook there.`},
		"up to date, but the target is far": {New("4.18.20", Nodes("master", 1, Roles("master")), Nodes("worker", 0)), To("4.21.0"), `
			blocks: 1 node in pool master (master-0) runs kubelet v1.31.6; 4.21.0 needs 1.33 or newer.
			fix: no kubelet can be newer while the cluster is on 4.18. Update one minor at a time, 4.19 first.`},
		"odd kubelets hide no old one": {New("4.18.20", Nodes("old", 1, old), Nodes("new", 1, Kubelet("v1.33.0")), Nodes("odd", 2, Kubelet(""))), To("4.19.7"), `
			blocks: 1 node in pool worker (old-0) runs kubelet v1.30.4; 4.19.7 needs 1.31 or newer.
			fix: the pool has not finished its last update. Wait until it shows UPDATED=True:
			  oc get machineconfigpool worker
			warns: 1 node (new-0) runs kubelet v1.33.0, newer than the Kubernetes 1.32 of 4.19.7.
			fix: a kubelet must not be newer than the API server. Check the target, and which image the nodes boot from.
			warns: 2 nodes (odd-0 and odd-1) report no readable kubelet version; 4.19.7 needs 1.31 or newer.
			fix: check the VERSION column yourself:
			  oc get nodes`},
	}.run(t, "kubelet-skew")
}
