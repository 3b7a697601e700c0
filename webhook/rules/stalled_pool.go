package rules

import (
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const maxDegradedBytes = 300

// stalledPool finds pools that the update would get stuck on. Any Degraded pool, and a required one that
// cannot finish, halts the cluster's update after the API server has moved. Any other pool stalls in silence:
// with the default maxUnavailable of 1, one forgotten cordon is enough. A pool gets one finding, with all its faults.
var stalledPool = Rule{Name: "stalled-pool", ReadsNodes: true, needs: nodesAndPools, find: findStalledPools}

// stall collects the faults of one pool.
type stall struct {
	serious   bool
	sentences []string
	fix       Fix
}

func (s *stall) add(serious bool, sentence string, fix ...Step) {
	s.serious = s.serious || serious
	s.sentences = append(s.sentences, sentence)
	s.fix = append(s.fix, fix...)
}

func findStalledPools(in Input) []Finding {
	var findings []Finding
	unavailable := in.nodes.Where(func(g *cluster.Group) bool { return g.Health != cluster.Available })
	for _, pool := range in.Cluster.Pools {
		var s stall
		var stuck cluster.Nodes
		if pool.Degraded {
			s.add(true, degraded(in, pool), onPool("repair what the pool reports", "describe", pool.Name))
		}
		if pool.Paused && pool.Required {
			s.add(true, fmt.Sprintf("pool %s is paused, and the update to %s cannot complete without it.", pool.Name, in.Target),
				unpause("unpause it", pool.Name))
		}
		if !pool.Paused || pool.Required {
			stuck = unavailable.InPool(pool.Name)
			s.addCapacity(in, pool, stuck)
		}
		if len(s.sentences) > 0 {
			findings = append(findings, Finding{
				Blocks: s.serious && in.IsMinor(), Message: strings.Join(s.sentences, " Also, "), Fix: s.fix, Nodes: stuck,
			})
		}
	}
	return findings
}

func degraded(in Input, pool cluster.Pool) string {
	message := fmt.Sprintf("pool %s is Degraded, which keeps the update to %s from completing", pool.Name, in.Target)
	if pool.DegradedBy == "" {
		return message + "."
	}
	return message + ": " + text.Clip(sentence(pool.DegradedBy), maxDegradedBytes)
}

// addCapacity weighs the pool's stuck nodes against its maxUnavailable.
func (s *stall) addCapacity(in Input, pool cluster.Pool, stuck cluster.Nodes) {
	budget, err := pool.MaxUnavailable()
	if err != nil {
		s.add(pool.Size > 0, fmt.Sprintf("pool %s will update no node to %s: its %v.", pool.Name, in.Target, err),
			patchPool("set a valid maxUnavailable", pool.Name, `"maxUnavailable":1`))
		budget = 1
	}
	if len(stuck) == 0 {
		return
	}
	states, fix := describeStuck(stuck)
	lasting := stuck.Where(func(g *cluster.Group) bool { return g.Health != cluster.Blip }).Count()
	report := func(serious bool, consequence string, a ...any) {
		s.add(serious, "in pool "+pool.Name+", "+states+"; "+fmt.Sprintf(consequence, a...), fix...)
	}
	switch {
	case pool.Required:
		report(true, "the update to %s cannot complete without every node of this pool.", in.Target)
	case lasting >= budget:
		report(true, "that uses up maxUnavailable (%d), so the pool would update no node to %s.", budget, in.Target)
	case lasting > 0:
		report(false, "the pool can start on %s (maxUnavailable is %d) but would never finish.", in.Target, budget)
	default:
		report(false, "if that lasts, the pool will not finish its update to %s.", in.Target)
	}
}

// describeStuck says what state the nodes are in, and what to do about each state.
func describeStuck(stuck cluster.Nodes) (string, Fix) {
	var states []string
	var fix Fix
	for _, nodes := range stuck.Split(func(a, b *cluster.Group) bool { return a.Health == b.Health }) {
		is, them := agree(nodes, "is", "are"), agree(nodes, "it", "them")
		state, instruction, verb := is+" not ready", "repair or remove the not-ready "+agree(nodes, "node", "nodes")+". To see what is wrong", "oc describe node"
		switch nodes[0].Health {
		case cluster.Cordoned:
			state, instruction, verb = is+" cordoned", "if the cordon is no longer needed, lift it", "oc adm uncordon"
		case cluster.FailedUpdate:
			state, instruction = is+" stuck in a failed update", "clear what made the update fail; the machine-config reason annotation tells"
		case cluster.Blip:
			state, instruction = agree(nodes, "has", "have")+" been not ready for under ten minutes", "give "+them+" a few minutes, then look again"
			verb = "oc get node"
		default:
		}
		states = append(states, nodes.Describe("")+" "+state)
		fix = append(fix, onNodes(instruction, nodes, verb))
	}
	return strings.Join(states, " and "), fix
}
