package nodes

import (
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

// observe sets the fields of a pool that depend on its nodes and on the time.
func (p *Pool) observe(members []*Node, clock *calendar.Clock) {
	p.Size = len(members)
	for _, n := range members {
		offTarget := n.isOffTarget(*p)
		p.RollingOut = p.RollingOut || offTarget
		p.HasNodeOnTarget = p.HasNodeOnTarget || (!offTarget && n.config != "")
		if p.Paused && n.poolPausedBy != "" {
			p.PausedBy = n.poolPausedBy
			p.PauseOverdue = p.PauseOverdue || (n.cordoned && clock.HasLasted(n.cordonedSince, maintenancePeriod))
		}
	}
	p.Recovering = p.Degraded && p.haveNodesRecovered(members)
	p.StaysDegraded = p.Degraded && !p.Recovering && clock.HasPassed(p.DegradedSince.Add(gracePeriod))
}

// haveNodesRecovered reports whether the pool is Degraded only for failures of its nodes that are over. A node stays
// Degraded until its update is done, and the pool's status follows some seconds after that.
func (p Pool) haveNodesRecovered(members []*Node) bool {
	hasUnknownNodes := len(members) < p.machineCount || slices.ContainsFunc(members, func(n *Node) bool { return n.config == "" })
	switch {
	case p.degradedItself, slices.ContainsFunc(members, (*Node).hasFailed):
		return false
	case slices.ContainsFunc(members, func(n *Node) bool { return n.drainedLate }):
		return true
	default:
		return p.degradedCount > 0 && !hasUnknownNodes
	}
}

// HasRolledOutSince reports whether the pool is known to have started or finished a rollout after the given time.
func (p Pool) HasRolledOutSince(moment time.Time) bool { return p.UpdatedChanged.After(moment) }

// IsPausedBriefly reports whether an operator has paused the pool, and is expected to unpause it soon.
func (p Pool) IsPausedBriefly() bool { return p.PausedBy != "" && !p.PauseOverdue }

// HasFailedConfig reports whether a Config is certain to keep the pool from getting a new config.
func (p Pool) HasFailedConfig() bool { return slices.ContainsFunc(p.Configs, Config.IsCertainToBlock) }
