package rules

import (
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

func isStuck(g *cluster.Group) bool { return g.Health != cluster.Available }

// describeStuck says what state the nodes are in, and what to do about each state.
func describeStuck(stuck cluster.Nodes) (string, Fix) {
	var states []string
	var fix Fix
	for _, nodes := range stuck.Split(func(a, b *cluster.Group) bool { return a.Health == b.Health }) {
		is, has, them := agree(nodes, "is", "are"), agree(nodes, "has", "have"), agree(nodes, "it", "them")
		state, instruction, verb := is+" not ready", "repair or remove the not-ready "+agree(nodes, "node", "nodes")+". To see what is wrong", "oc describe node"
		switch nodes[0].Health {
		case cluster.Cordoned:
			state, instruction, verb = is+" cordoned", "if the cordon is no longer needed, lift it", "oc adm uncordon"
		case cluster.FailedUpdate:
			state, instruction = is+" stuck in a failed update", "clear what made the update fail; the machine-config reason annotation tells"
		case cluster.OverdueUpdate:
			state, instruction = has+" been cordoned for an update for over two hours", "find what holds up the drain or the reboot, and leave the cordon to the operator"
		case cluster.NeverJoined:
			state, instruction = has+" gone an hour without the machine-config operator's annotations", "find out why the machine-config daemon does not run there"
		case cluster.HungDeletion:
			state, instruction = has+" been in deletion for over an hour", "find which finalizer or drain holds up the deletion"
		case cluster.Blip:
			state, instruction, verb = has+" been not ready for under ten minutes", "give "+them+" a few minutes, then look again", "oc get node"
		default:
		}
		states = append(states, nodes.Describe("")+" "+state)
		fix = append(fix, onNodes(instruction, nodes, verb))
	}
	return strings.Join(states, " and "), fix
}
