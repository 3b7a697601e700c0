package rules_test

import (
	"testing"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestRHELWorkers(t *testing.T) {
	rhel := Nodes("rhel", 1, RHEL)
	cases{
		"CoreOS that calls itself rhel": {New("4.19.7", Nodes("worker", 3, Label("node.openshift.io/os_id", "rhel"))), To("4.20.2"), ""},
		"before 4.19": {New("4.17.9", rhel), To("4.18.20"), `
			warns: 1 node (rhel-0) runs package-based RHEL, whose kubelet no pool will update to 4.18.20.
			fix: run the RHEL compute upgrade playbook after the update, and move to CoreOS nodes before 4.19.`},
		"into 4.19": {New("4.18.20", rhel), To("4.19.0"), `
			blocks: 1 node (rhel-0) runs package-based RHEL, which 4.19.0 does not support: it was removed in 4.19.
			fix: add CoreOS nodes, then drain and delete the RHEL ones.`},
		"a patch of 4.19": {New("4.19.7", rhel), To("4.19.8"), `
			warns: 1 node (rhel-0) runs package-based RHEL, which 4.19.8 does not support: it was removed in 4.19.
			fix: add CoreOS nodes, then drain and delete the RHEL ones.`},
	}.run(t, "rhel-workers")
}
