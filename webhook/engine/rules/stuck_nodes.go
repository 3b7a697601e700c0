package rules

import (
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// isStuck reports whether the nodes are unavailable for some cause other than a normal update.
func isStuck(g *nodes.Group) bool { return g.Health != nodes.Available }

// staysStuck reports whether the nodes are stuck, and are not expected to recover without help.
func staysStuck(g *nodes.Group) bool { return g.Health.IsLasting() }

// describeStuck returns a clause that gives the state of the nodes, and a fix with one step for each state.
func describeStuck(stuck nodes.Set) (string, Fix) {
	var states []string
	var fix Fix
	for _, set := range stuck.Split(haveSameState) {
		state, step := describeState(set)
		states = append(states, set.Describe("")+" "+state)
		fix = append(fix, step)
	}
	return strings.Join(states, ", and "), fix
}

// haveSameState reports whether two groups are in the same state.
// All nodes that have not been ready for a long time are in one state, whatever else is wrong with them.
func haveSameState(a, b *nodes.Group) bool {
	if a.Dead || b.Dead {
		return a.Dead == b.Dead
	}
	isInMaintenance := a.Health == nodes.InMaintenance || a.Health == nodes.OverdueMaintenance
	return a.Health == b.Health && (!isInMaintenance || a.Maintainer == b.Maintainer)
}

// describeState describes a set of nodes that are all in the same state.
func describeState(set nodes.Set) (state string, step Step) {
	is := agree(set, "is", "are")
	has := agree(set, "has", "have")
	theNodes := agree(set, "the node", "the nodes")
	inspect := func(instruction string) Step { return onNodes(instruction, set, "oc describe node") }
	if set[0].Dead && slices.ContainsFunc(set, func(g *nodes.Group) bool { return g.ControlPlane }) {
		return is + " not ready", inspect("Repair " + theNodes + `. To replace a control-plane node, follow Red Hat's guide "Replacing an unhealthy etcd member". Start by checking the node conditions`)
	}
	if set[0].Dead {
		return is + " not ready", inspect("Repair or remove " + theNodes + ". Start by checking the node conditions")
	}
	switch set[0].Health {
	case nodes.Cordoned:
		return is + " cordoned",
			onNodes("If the cordon is no longer needed, uncordon "+theNodes, set, "oc adm uncordon")
	case nodes.RecentlyCordoned:
		return has + " been cordoned for less than ten minutes",
			onNodes("Unless "+theNodes+" "+is+" being removed, uncordon "+agree(set, "it", "them")+" when the cordon is no longer needed", set, "oc adm uncordon")
	case nodes.InMaintenance:
		return is + " cordoned by the " + set[0].Maintainer,
			onNodes("Do not uncordon "+theNodes+". Wait for the operator to finish, and then check again", set, "oc get node")
	case nodes.OverdueMaintenance:
		return has + " been cordoned by the " + set[0].Maintainer + " for more than an hour",
			inspect("Do not uncordon " + theNodes + ". Find out why the operator has not finished")
	case nodes.RecentlyFailed:
		return has + " been Degraded for less than ten minutes",
			inspect("The Machine Config Operator is retrying. If the failure continues, resolve the error in the annotation machineconfiguration.openshift.io/reason")
	case nodes.FailedUpdate:
		return has + " failed to update",
			inspect("Resolve the error in the annotation machineconfiguration.openshift.io/reason")
	case nodes.OverdueUpdate:
		return has + " been cordoned for an update for more than two hours",
			inspect("Do not uncordon " + theNodes + ", because the Machine Config Operator manages this cordon. Find out what is delaying the drain or the reboot")
	case nodes.NeverJoined:
		return has + " been waiting for more than an hour to be managed by the Machine Config Operator",
			inspect("Find out why the machine-config-daemon pod is not running on " + theNodes)
	case nodes.HungDeletion, nodes.HungRemoval:
		return has + " been waiting to be deleted for more than an hour",
			inspect("Find the finalizer or the drain that is blocking the deletion")
	case nodes.RecentlyNotReady:
		return "became NotReady less than ten minutes ago",
			onNodes("Wait a few minutes, and then check "+theNodes+" again", set, "oc get node")
	default:
		return is + " unhealthy, for example because of disk pressure or a network problem",
			inspect("Check the conditions Ready, DiskPressure and NetworkUnavailable, and repair the cause")
	}
}
