package plan

import (
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

// isMetBy reports whether a cluster that has accepted a release needs no further update to reach the goal.
func (r Request) isMetBy(current release.Version) bool {
	return current.Minor() == r.Goal && (r.Exact.IsZero() || r.Exact == current)
}

// lastSteps returns the rest of the last hop, for an admin who plans again after the last update has started.
// It returns nil if nothing is left to do.
func (p *Plan) lastSteps(c *source.Cluster, query *route.Query) *Hop {
	reached := query.From.Version
	r := p.newRunbook(c, query)
	r.hop = &Hop{From: reached, To: reached}
	r.confirmCluster()
	r.add("Wait until the update to "+reached.String()+" is complete:", r.await(updateTimeout))
	r.settled = true
	preparation := len(r.hop.Steps)
	r.afterUpdate(r.pausedPools(), true)
	if len(r.hop.Steps) == preparation {
		return nil
	}
	return r.hop
}
