package rules

import (
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

func isStuck(g *cluster.Group) bool { return g.Health != cluster.Available }

func staysStuck(g *cluster.Group) bool { return g.Health.IsLasting() }

// describeStuck says what state the nodes are in, and what to do about each state.
func describeStuck(stuck cluster.Nodes) (string, Fix) {
	var states []string
	var fix Fix
	for _, nodes := range stuck.Split(func(a, b *cluster.Group) bool { return a.Dead && b.Dead || a.Dead == b.Dead && a.Health == b.Health }) {
		is, has, them := agree(nodes, "is", "are"), agree(nodes, "has", "have"), agree(nodes, "it", "them")
		state, instruction, verb := is+" not ready, short of disk or without network", "see which condition is at fault, and repair that", "oc describe node"
		switch health := nodes[0].Health; {
		case nodes[0].Dead:
			state, instruction = is+" not ready", "repair or remove the not-ready "+agree(nodes, "node", "nodes")+". To see what is wrong"
		case health == cluster.Cordoned:
			state, instruction, verb = is+" cordoned", "if the cordon is no longer needed, lift it", "oc adm uncordon"
		case health == cluster.FailedUpdate:
			state, instruction = is+" stuck in a failed update", "clear what made the update fail; the machine-config reason annotation tells"
		case health == cluster.OverdueUpdate:
			state, instruction = has+" been cordoned for an update for over two hours", "find what holds up the drain or the reboot, and leave the cordon to the operator"
		case health == cluster.NeverJoined:
			state, instruction = has+" gone an hour without the machine-config operator's annotations", "find out why the machine-config daemon does not run there"
		case health == cluster.HungDeletion, health == cluster.HungRemoval:
			state, instruction = has+" been in deletion for over an hour", "find which finalizer or drain holds up the deletion"
		case health == cluster.Blip:
			state, instruction, verb = has+" been not ready for under ten minutes", "give "+them+" a few minutes, then look again", "oc get node"
		}
		states = append(states, nodes.Describe("")+" "+state)
		fix = append(fix, onNodes(instruction, nodes, verb))
	}
	return strings.Join(states, " and "), fix
}
