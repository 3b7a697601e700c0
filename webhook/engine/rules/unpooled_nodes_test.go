package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestUnpooledNodes(t *testing.T) {
	cases{
		"Windows needs no pool":               {New("4.18.20", Nodes("win", 2, Windows, Roles())), To("4.19.7"), ""},
		"a custom pool":                       {New("4.18.20", Pool("infra"), Nodes("infra", 2, Roles("infra"))), To("4.19.7"), ""},
		"a master in a custom pool from 4.14": {New("4.13.9", Pool("infra"), Nodes("mixed", 1, Roles("master", "infra"))), To("4.14.2"), ""},
		"the same before": {New("4.12.20", Pool("infra"), Nodes("mixed", 1, Roles("master", "infra"))), To("4.13.4"), `
			blocks: 1 node (mixed-0) matches both pool master and pool infra, and before 4.14 the operator puts such a node in neither; the update to 4.13.4 would leave it behind.
			fix: choose one of the pools and remove the other roles. To choose master, which will update and reboot it:
			  oc label node mixed-0 node-role.kubernetes.io/infra-`},
		"a node keeps the config that it runs": {New("4.18.20", Pool("infra"), Pool("radio"),
			Nodes("both", 1, Roles("worker", "infra", "radio"), MCO("currentConfig", "rendered-radio-0a"), MCO("desiredConfig", "rendered-radio-0a"))), To("4.19.7"), `
			blocks: 1 node (both-0) matches the custom pools infra and radio, and the operator puts a node that matches several in none; the update to 4.19.7 would leave it behind.
			fix: put it back in pool radio, whose config it runs. The pool will reboot it for any change missed:
			  oc label node both-0 node-role.kubernetes.io/infra-`},
		"its pool is gone": {New("4.18.20", Nodes("infra", 1, Roles("infra"), MCO("currentConfig", "rendered-infra-0a"), MCO("desiredConfig", "rendered-infra-0a"))), To("4.19.7"), `
			blocks: 1 node (infra-0) is in no MachineConfigPool; the update to 4.19.7 would leave it behind.
			fix: it runs the config of pool infra, which was not found. Create it again: any other pool would replace that config, and reboot it. To see the pools:
			  oc get machineconfigpools`},
		"a role with a value": {New("4.18.20", Pool("infra"), Nodes("typo", 1, Roles(), Label("node-role.kubernetes.io/infra", "true"))), To("4.19.7"), `
			blocks: 1 node (typo-0) is in no MachineConfigPool; the update to 4.19.7 would leave it behind.
			fix: create a pool that selects it, or add it to pool infra, which will update and reboot it:
			  oc label node typo-0 --overwrite node-role.kubernetes.io/infra=`},
		"no pool": {New("4.18.20", Nodes("infra", 2, Roles("infra"))), To("4.19.7"), `
			blocks: 2 nodes (infra-0 and infra-1) are in no MachineConfigPool; the update to 4.19.7 would leave them behind.
			fix: create a pool that selects them, or add them to pool worker, which will update and reboot them:
			  oc label node infra-0 infra-1 --overwrite node-role.kubernetes.io/worker=`},
		"a control-plane node, on a patch": {New("4.18.20", Nodes("cp", 1, Roles("control-plane"))), To("4.18.22"), `
			warns: 1 node (cp-0) is in no MachineConfigPool; the update to 4.18.22 would leave it behind.
			fix: create a pool that selects it, or add it to pool master, which will update and reboot it:
			  oc label node cp-0 --overwrite node-role.kubernetes.io/master=`},
		"no worker pool to join": {New("4.18.20", NoPool("worker"), Nodes("worker", 1)), To("4.19.7"), `
			blocks: 1 node (worker-0) is in no MachineConfigPool; the update to 4.19.7 would leave it behind.
			fix: create a pool that selects it, or label it for one of these. Either may reboot it:
			  oc get machineconfigpools`},
		"too many for one command": {New("4.18.20", Nodes("n", 21, Roles())), To("4.19.7"), `
			blocks: 21 nodes (n-0, n-1, n-10 and 18 more) are in no MachineConfigPool; the update to 4.19.7 would leave them behind.
			fix: create a pool that selects them, or add them to pool worker, which will update and reboot them (these 20 first; ask again for the other 1):
			  oc label node n-0 n-1 n-10 n-11 n-12 n-13 n-14 n-15 n-16 n-17 n-18 n-19 n-2 n-20 n-3 n-4 n-5 n-6 n-7 n-8 --overwrite node-role.kubernetes.io/worker=`},
		"two custom pools": {New("4.18.20", Pool("gpu"), Pool("infra"), Nodes("both", 1, Roles("gpu", "infra"))), To("4.19.7"), `
			blocks: 1 node (both-0) matches the custom pools gpu and infra, and the operator puts a node that matches several in none; the update to 4.19.7 would leave it behind.
			fix: choose one of the pools and remove the other roles. To choose gpu, which will update and reboot it:
			  oc label node both-0 node-role.kubernetes.io/infra-`},
		"a rival that selects on no role": {New("4.18.20", Pool("gpu"), Pool("zone", Selects(In("zone", "a"))), Nodes("both", 1, Roles("gpu"), Label("zone", "a"))), To("4.19.7"), `
			blocks: 1 node (both-0) matches the custom pools gpu and zone, and the operator puts a node that matches several in none; the update to 4.19.7 would leave it behind.
			fix: change the node labels or the pools' selectors until only one pool, such as gpu, matches. That may reboot it. To edit another:
			  oc edit machineconfigpool zone`},
		"an invalid selector": {New("4.18.20", Pool("gpu", Selects(In("zone")))), To("4.19.7"), `
			blocks: 6 nodes (master-0, master-1, master-2 and 3 more) are in no pool, because the nodeSelector of pool gpu is invalid (values: Invalid value: null: for 'in', 'notin' operators, values set can't be empty); the update to 4.19.7 would leave them behind.
			fix: correct spec.nodeSelector of pool gpu. Nodes that it then selects may reboot:
			  oc edit machineconfigpool gpu`},
	}.run(t, "unpooled-nodes")
}
