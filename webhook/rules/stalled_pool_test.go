package rules_test

import (
	"testing"
	"time"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestStalledPool(t *testing.T) {
	cordon := Nodes("stuck", 1, Cordoned)
	cases{
		"the operator's own cordon": {New("4.18.20", Nodes("busy", 1, Updating, Cordoned)), To("4.19.7"), ""},
		"a cordon in a paused pool": {New("4.18.20", Pool("worker", Paused), cordon), To("4.19.7"), ""},
		"a cordon in no pool":       {New("4.18.20", Nodes("win", 1, Windows, Cordoned)), To("4.19.7"), ""},
		"one cordon": {New("4.18.20", cordon), To("4.19.7"), `
			blocks: in pool worker, 1 node (stuck-0) is cordoned; that uses up maxUnavailable (1), so the pool would update no node to 4.19.7.
			fix: if the cordon is no longer needed, lift it:
			  oc adm uncordon stuck-0`},
		"room to start": {New("4.18.20", Pool("worker", MaxUnavailable("50%")), cordon), To("4.19.7"), `
			warns: in pool worker, 1 node (stuck-0) is cordoned; the pool can start on 4.19.7 (maxUnavailable is 2) but would never finish.
			fix: if the cordon is no longer needed, lift it:
			  oc adm uncordon stuck-0`},
		"briefly not ready": {New("4.18.20", Nodes("blip", 2, NotReady(time.Minute))), To("4.19.7"), `
			warns: in pool worker, 2 nodes (blip-0 and blip-1) have been not ready for under ten minutes; if that lasts, the pool will not finish its update to 4.19.7.
			fix: give them a few minutes, then look again:
			  oc get node blip-0 blip-1`},
		"a required pool has no room": {New("4.18.20", Pool("master", MaxUnavailable("2")), Nodes("down", 1, Roles("master"), NotReady(time.Hour))), To("4.19.7"), `
			blocks: in pool master, 1 node (down-0) is not ready; the update to 4.19.7 cannot complete without every node of this pool.
			fix: repair or remove the not-ready node. To see what is wrong:
			  oc describe node down-0`},
		"a paused pool labelled as required": {New("4.18.20", Pool("worker", Paused, Required)), To("4.19.7"), `
			blocks: pool worker is paused, and the update to 4.19.7 cannot complete without it.
			fix: unpause it:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":false}}'`},
		"Degraded, though empty and paused": {New("4.18.20", Pool("gpu", Paused, Degraded("no configs match"))), To("4.19.7"), `
			blocks: pool gpu is Degraded, which keeps the update to 4.19.7 from completing: no configs match.
			fix: repair what the pool reports:
			  oc describe machineconfigpool gpu`},
		"several faults, on a patch": {New("4.18.20", Pool("worker", Degraded("")), Nodes("failed", 1, Cordoned, MCO("state", "Degraded"))), To("4.18.22"), `
			warns: pool worker is Degraded, which keeps the update to 4.18.22 from completing. Also, in pool worker, 1 node (failed-0) is stuck in a failed update; that uses up maxUnavailable (1), so the pool would update no node to 4.18.22.
			fix: repair what the pool reports:
			  oc describe machineconfigpool worker
			clear what made the update fail; the machine-config reason annotation tells:
			  oc describe node failed-0`},
		"maxUnavailable does not parse": {New("4.18.20", Pool("worker", MaxUnavailable("two"))), To("4.19.7"), `
			blocks: pool worker will update no node to 4.19.7: its maxUnavailable "two" is neither a count nor a percentage.
			fix: set a valid maxUnavailable:
			  oc patch machineconfigpool worker --type=merge -p '{"spec":{"maxUnavailable":1}}'`},
	}.run(t, "stalled-pool")
}
