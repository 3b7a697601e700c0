package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// stalledPool finds pools that the update would get stuck on. Any Degraded pool, any dead node, and a required pool that
// cannot finish, halts the cluster's update after the API server has moved. Any other pool stalls in silence:
// with the default maxUnavailable of 1, one forgotten cordon is enough. A pool gets one finding, with all its faults.
var stalledPool = Rule{
	Name:    "stalled-pool",
	Exempts: Nodes | Objects,
	phases:  update.Requested | update.Underway,
	needs:   nodes.Kinds,
	find:    findStalledPools,
}

// haltsOnDeadNode is the consequence of a dead node in any pool, paused or not: the operator's DaemonSet must roll out before anything else.
const haltsOnDeadNode = "the update to %s cannot complete while any Linux node is not ready."

// stall collects the faults of one pool.
type stall struct {
	serious   bool
	sentences []string
	fix       Fix
	stuck     nodes.Set
}

func (s *stall) add(serious bool, sentence string, fix ...Step) {
	s.serious = s.serious || serious
	s.sentences = append(s.sentences, sentence)
	s.fix = append(s.fix, fix...)
}

func findStalledPools(in Input) []Finding {
	var findings []Finding
	// Once the cluster's own update has completed, only the pools that still follow it can stall.
	catchingUp := in.Phase == update.Underway && !in.IsUnfinished()
	byPool := in.nodes.ByPool()
	for _, pool := range in.Cluster.Pools {
		if catchingUp && (pool.Paused || !slices.ContainsFunc(byPool[pool.Name], in.HasYetToReach)) {
			continue
		}
		var s stall
		s.addSettings(in, pool)
		s.addStuckNodes(in, pool, byPool[pool.Name].Where(isStuck))
		if len(s.sentences) > 0 {
			findings = append(findings, Finding{
				Blocks:         s.serious && in.IsMinor(),
				Message:        strings.Join(s.sentences, " Also, "),
				Fix:            s.fix,
				Nodes:          s.stuck,
				Objects:        []string{pool.Name},
				OfDegradedPool: pool.Degraded,
			})
		}
	}
	dead := in.nodes.Where(func(g *nodes.Group) bool { return g.Dead && g.Placement != nodes.Pooled && g.OS != nodes.Windows })
	if len(dead) > 0 && !catchingUp {
		states, fix := describeStuck(dead)
		findings = append(findings, Finding{
			Blocks:  in.IsMinor(),
			Message: states + "; " + fmt.Sprintf(haltsOnDeadNode, in.Target),
			Fix:     fix,
			Nodes:   dead,
		})
	}
	return findings
}

// addSettings adds the faults of the pool itself.
func (s *stall) addSettings(in Input, pool nodes.Pool) {
	if pool.Degraded {
		s.add(true, degraded(in, pool), onPool("repair what the pool reports", "describe", pool.Name))
	}
	if pool.Required && pool.Abandoned {
		s.add(true, fmt.Sprintf("pool %s has an empty nodeSelector, so it never says Updated, and the update to %s cannot complete without it.", pool.Name, in.Target),
			onPool("give it a nodeSelector, or remove its label required-for-upgrade", "edit", pool.Name))
	}
	if pool.Size == 0 || (pool.Paused && !pool.Required) {
		return
	}
	if pool.Paused {
		s.add(true, fmt.Sprintf("pool %s is paused, and the update to %s cannot complete without it.", pool.Name, in.Target),
			unpause("unpause it, which reboots its nodes if a change is pending", pool.Name))
	}
	if pool.Deleted {
		s.add(true, fmt.Sprintf("pool %s is being deleted, so it will update no node to %s.", pool.Name, in.Target),
			onPool("move its nodes to another pool, which may reboot them, or find which finalizer holds it", "describe", pool.Name))
	}
	if _, err := pool.MaxUnavailable(); err != nil {
		s.add(true, fmt.Sprintf("pool %s will update no node to %s: its %v.", pool.Name, in.Target, err),
			patchPool("set a valid maxUnavailable, after which a pending change reboots its nodes", pool.Name, `"maxUnavailable":1`))
	}
}

func degraded(in Input, pool nodes.Pool) string {
	message := fmt.Sprintf("pool %s is Degraded, which keeps the update to %s from completing", pool.Name, in.Target)
	if pool.DegradedBy == "" {
		return message + "."
	}
	reports := strings.ReplaceAll(pool.DegradedBy, `", Node `, "\",\nNode ") // The operator lists each node's report on one line.
	if reports != pool.DegradedBy {
		return message + ":\n" + text.Clip(sentence(reports), 2*maxQuotedBytes) + "\n"
	}
	return message + ": " + text.Clip(sentence(reports), maxQuotedBytes)
}

// addStuckNodes weighs the pool's stuck nodes against its maxUnavailable.
func (s *stall) addStuckNodes(in Input, pool nodes.Pool, stuck nodes.Set) {
	dead := stuck.Where(func(g *nodes.Group) bool { return g.Dead })
	s.stuck = stuck
	if pool.Paused && !pool.Required {
		s.stuck = dead // The rule paused-pool reports the others.
	}
	if len(s.stuck) == 0 {
		return
	}
	states, fix := describeStuck(s.stuck)
	report := func(serious bool, consequence string, a ...any) {
		s.add(serious, "in pool "+pool.Name+", "+states+"; "+fmt.Sprintf(consequence, a...), fix...)
	}
	budget, _ := pool.MaxUnavailable() // An invalid one has been reported.
	lasting := stuck.Where(staysStuck).Count()
	switch {
	case pool.Required:
		report(true, "the update to %s cannot complete without every node of this pool.", in.Target)
	case len(dead) > 0:
		report(true, haltsOnDeadNode, in.Target)
	case lasting == 0:
		report(false, "if that lasts, the pool will not finish its update to %s.", in.Target)
	case lasting >= budget:
		report(true, "that uses up maxUnavailable (%d), so the pool would update no node to %s.", max(budget, 1), in.Target)
	case lasting >= pool.Size:
		report(true, "the pool has no other node, so it would update none to %s.", in.Target)
	default:
		report(false, "the pool can start on %s (maxUnavailable is %d) but would never finish.", in.Target, budget)
	}
}
