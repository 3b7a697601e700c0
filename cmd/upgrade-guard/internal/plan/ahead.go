package plan

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// Findings returns all that the hop will meet, as far as today's cluster shows.
func (h *Hop) Findings() []policy.Finding { return slices.Concat(h.Verdict.Findings, h.Stalls) }

// judgeHops judges the first hop as things stand, and the later ones by the rules that can look ahead.
func (p *Plan) judgeHops(c *source.Cluster) {
	for i := range p.Hops {
		hop := &p.Hops[i]
		u := c.Policy.UpdateToMinor(hop.To, c.Version)
		if i > 0 {
			u.Current = hop.From.InGeneral()
			u.Phase = update.Ahead
		}
		hop.Verdict = c.Policy.Judge(u, c.Snapshot, nil)
	}
}

// stallsOf returns what would stop paused pools if they were unpaused to catch up with a minor.
func stallsOf(c *source.Cluster, pools []string, to release.Minor) []policy.Finding {
	// By then the cluster's own update has completed, so today's history says nothing of it.
	catchUp := update.Update{Stored: &configv1.ClusterVersion{}, Current: to.InGeneral(), Target: to.InGeneral(), Phase: update.Underway}
	return c.Policy.Judge(catchUp, c.Snapshot.Resuming(pools), nil).Findings
}
