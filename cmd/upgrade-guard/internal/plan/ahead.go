package plan

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// Findings returns all that today's cluster shows will meet the hop.
func (h *Hop) Findings() []policy.Finding { return slices.Concat(h.Verdict.Findings, h.Stalls) }

// lookAhead judges each hop, and each paused pool at the point where it first has to catch up.
func (p *Plan) lookAhead(c *source.Cluster) {
	resumed := map[string]bool{}
	stalls := func(pools []string, to release.Minor) []policy.Finding {
		pools = slices.DeleteFunc(slices.Clone(pools), func(pool string) bool { return resumed[pool] || !c.Snapshot.Pool(pool).Paused })
		if len(pools) == 0 {
			return nil
		}
		for _, pool := range pools {
			resumed[pool] = true
		}
		// By then the cluster's own update has completed, so today's history says nothing of it.
		catchUp := cluster.Update{Stored: &configv1.ClusterVersion{}, Current: to.InGeneral(), Target: to.InGeneral(), Underway: true}
		return slices.DeleteFunc(c.Policy.Judge(catchUp, c.Snapshot.Resuming(pools), nil).Findings, func(f policy.Finding) bool {
			return slices.ContainsFunc(p.Hops[0].Verdict.Findings, func(today policy.Finding) bool { return today.Message == f.Message })
		})
	}
	for i := range p.Hops {
		hop := &p.Hops[i]
		update := c.Policy.UpdateToMinor(hop.To, c.Version)
		if i > 0 {
			update.Current, update.Ahead = hop.From.InGeneral(), true
		}
		if hop.Verdict = c.Policy.Judge(update, c.Snapshot, nil); i == 0 {
			hop.Stalls = stalls(hop.UpdateFirst, hop.From)
		}
		hop.Stalls = append(hop.Stalls, stalls(p.catchUpAfter(i), hop.To)...)
	}
}
