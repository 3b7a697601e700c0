package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// StalledPool finds pools that the update would get stuck on. Any Degraded pool, any dead node, and a required pool that
// cannot finish, halts the cluster's update after the API server has moved. Any other pool stalls in silence:
// with the default maxUnavailable of 1, one forgotten cordon is enough. A pool gets one finding, with all its faults.
var StalledPool = Rule{
	Name:    "stalled-pool",
	Exempts: Nodes | Objects,
	phases:  update.Requested | update.InProgress,
	needs:   nodes.Kinds,
	find:    findStalledPools,
}

// PoolDegraded is a reason of stalled-pool.
const PoolDegraded Reason = "PoolDegraded"

// haltsOnDeadNode is the consequence of a dead node in any pool, paused or not: the operator's DaemonSet must roll out before anything else.
const haltsOnDeadNode = "the update to %s cannot complete while any Linux node is not ready."

// stall collects the faults of one pool.
type stall struct {
	// serious is set if some fault is certain to stop an update or, of the one under way, holds it now.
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

// isCatchingUp reports whether the cluster's own update is over, so that only the pools that still follow it can stall.
func (in Input) isCatchingUp() bool { return in.Phase == update.InProgress && !in.IsUnfinished() }

func findStalledPools(in Input) []Finding {
	var findings []Finding
	byPool := in.nodes.ByPool()
	for _, pool := range in.Cluster.Pools {
		if finding, stalls := stallOf(in, pool, byPool[pool.Name]); stalls {
			findings = append(findings, finding)
		}
	}
	dead := in.nodes.Where(func(g *nodes.Group) bool { return g.Dead && g.Placement != nodes.Pooled && g.OS != nodes.Windows })
	if len(dead) > 0 && !in.isCatchingUp() {
		states, fix := describeStuck(dead)
		findings = append(findings, Finding{
			Certain: in.IsMinor() || in.Phase == update.InProgress,
			Message: states + "; " + fmt.Sprintf(haltsOnDeadNode, in.Target),
			Fix:     fix,
			Nodes:   dead,
			Since:   in.stuckSince(dead),
		})
	}
	return findings
}

func stallOf(in Input, pool nodes.Pool, members nodes.Set) (Finding, bool) {
	mayBlock := in.IsMinor() || in.Phase == update.InProgress
	if in.isCatchingUp() {
		if !slices.ContainsFunc(Awaited(members), func(g *nodes.Group) bool { return in.HasYetToReach(g, pool) }) {
			return Finding{}, false
		}
		// Each pool is now on its own. The faults of a paused one lie ahead.
		mayBlock = !pool.Paused
		pool.Paused = false
		pool.Required = false
	}
	var reason Reason
	if pool.Degraded {
		reason = PoolDegraded
	}
	var s stall
	s.addSettings(in, pool)
	s.addStuckNodes(in, pool, members)
	return Finding{
		Certain: s.serious && mayBlock,
		Message: strings.Join(s.sentences, " Also, "),
		Fix:     s.fix,
		Nodes:   s.stuck,
		Objects: []string{pool.Name},
		Since:   cmp.Or(in.degradedSince(pool), in.stuckSince(s.stuck)),
		Reason:  reason,
	}, len(s.sentences) > 0
}

func (in Input) stuckSince(set nodes.Set) time.Time {
	if in.Phase != update.InProgress {
		return time.Time{}
	}
	return in.Cluster.StuckSince(set)
}

func (in Input) degradedSince(pool nodes.Pool) time.Time {
	if in.Phase != update.InProgress {
		return time.Time{}
	}
	return pool.DegradedSince
}

// addSettings adds the faults of the pool itself.
func (s *stall) addSettings(in Input, pool nodes.Pool) {
	if pool.Degraded {
		s.add(true, degraded(in, pool), onPool("repair what the pool reports", "describe", pool.Name))
	}
	if pool.Required && pool.EmptySelector {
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
func (s *stall) addStuckNodes(in Input, pool nodes.Pool, members nodes.Set) {
	stuck := members.Where(isStuck)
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
	maxUnavailable, _ := pool.MaxUnavailable() // An invalid one has been reported by addSettings.
	lasting := stuck.Where(staysStuck).Count()
	underway := in.Phase == update.InProgress
	left := Awaited(members).Where(func(g *nodes.Group) bool { return !in.HasUpdated(g) })
	switch {
	case pool.Required && (lasting > 0 || !underway): // While an update reboots nodes, one that is briefly down is normal.
		report(true, "the update to %s cannot complete without every node of this pool.", in.Target)
	case len(dead) > 0 && !in.isCatchingUp():
		report(true, haltsOnDeadNode, in.Target)
	case lasting == 0:
		report(false, "if that lasts, the pool will not finish its update to %s.", in.Target)
	case underway && lasting >= maxUnavailable:
		report(len(left) > 0, "that uses up maxUnavailable (%d), so the pool can update no further node to %s.", max(maxUnavailable, 1), in.Target)
	case underway && len(left) > 0 && len(left.Where(staysStuck)) == len(left):
		report(true, "the pool has no other node left, so it cannot finish its update to %s.", in.Target)
	case underway:
		report(false, "the pool goes on with its other nodes (maxUnavailable is %d), but will not say Updated.", maxUnavailable)
	case lasting >= maxUnavailable:
		report(true, "that uses up maxUnavailable (%d), so the pool would update no node to %s.", max(maxUnavailable, 1), in.Target)
	case lasting >= pool.Size:
		report(true, "the pool has no other node, so it would update none to %s.", in.Target)
	default:
		report(false, "the pool can start on %s (maxUnavailable is %d) but would never finish.", in.Target, maxUnavailable)
	}
}
