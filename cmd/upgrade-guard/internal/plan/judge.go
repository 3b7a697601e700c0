package plan

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Findings returns every problem that the hop will have, as far as the cluster shows today.
func (h *Hop) Findings() []policy.Finding {
	return slices.Concat(h.Verdict.Findings, h.Stalls.Findings)
}

// judgeHops judges each hop that starts in the current minor version by all rules, so that a patch update
// on the route does not hide what blocks the minor update after it. Only the rules that can forecast judge the later hops.
func (p *Plan) judgeHops(c *source.Cluster) {
	for i := range p.Hops {
		hop := &p.Hops[i]
		u := c.UpdateToMinor(hop.To.Minor())
		if !hop.Version.IsZero() {
			u = update.New(configv1.Update{Version: hop.Version.String(), Image: hop.Image}, c.Version, c.Signatures)
		}
		// The updates that are available today do not apply to a later hop, or to a hop in another channel.
		u.ChangesGraph = i > 0 || hop.Channel != c.Version.Spec.Channel
		if hop.From.Minor() != u.Current.Minor() {
			u = u.AsLaterHop(hop.From)
		}
		hop.Verdict = c.Policy.Judge(u, c.Snapshot, nil)
	}
	p.Today = p.Hops[0].Verdict
}
