package rules

import (
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

func isStuck(g *nodes.Group) bool { return g.Health != nodes.Available }

func staysStuck(g *nodes.Group) bool { return g.Health.IsLasting() }

// describeStuck says what state the nodes are in, and what to do about each state.
func describeStuck(stuck nodes.Set) (string, Fix) {
	var states []string
	var fix Fix
	for _, set := range stuck.Split(areStuckAlike) {
		state, step := describeAlike(set)
		states = append(states, set.Describe("")+" "+state)
		fix = append(fix, step)
	}
	return strings.Join(states, " and "), fix
}

// areStuckAlike takes all dead nodes for alike, whatever else is wrong with them.
func areStuckAlike(a, b *nodes.Group) bool {
	if a.Dead || b.Dead {
		return a.Dead == b.Dead
	}
	return a.Health == b.Health
}

func describeAlike(set nodes.Set) (state string, step Step) {
	is := agree(set, "is", "are")
	has := agree(set, "has", "have")
	inspect := func(instruction string) Step { return onNodes(instruction, set, "oc describe node") }
	if set[0].Dead {
		return is + " not ready", inspect("repair or remove the not-ready " + agree(set, "node", "nodes") + ". To see what is wrong")
	}
	switch set[0].Health {
	case nodes.Cordoned:
		return is + " cordoned",
			onNodes("if the cordon is no longer needed, lift it", set, "oc adm uncordon")
	case nodes.RecentlyCordoned:
		return has + " been cordoned for under ten minutes",
			onNodes("unless "+agree(set, "it is", "they are")+" being removed, lift the cordon once it is no longer needed", set, "oc adm uncordon")
	case nodes.FailedUpdate:
		return is + " stuck in a failed update",
			inspect("clear what made the update fail; the machine-config reason annotation tells")
	case nodes.OverdueUpdate:
		return has + " been cordoned for an update for over two hours",
			inspect("find what holds up the drain or the reboot, and leave the cordon to the operator")
	case nodes.NeverJoined:
		return has + " gone an hour without the machine-config operator's annotations",
			inspect("find out why the machine-config daemon does not run there")
	case nodes.HungDeletion, nodes.HungRemoval:
		return has + " been in deletion for over an hour",
			inspect("find which finalizer or drain holds up the deletion")
	case nodes.RecentlyNotReady:
		return has + " been not ready for under ten minutes",
			onNodes("give "+agree(set, "it", "them")+" a few minutes, then look again", set, "oc get node")
	default:
		return is + " not ready, short of disk or without network",
			inspect("see which condition is at fault, and repair that")
	}
}
