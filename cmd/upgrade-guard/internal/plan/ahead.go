package plan

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Findings returns all that the hop will meet, as far as today's cluster shows.
func (h *Hop) Findings() []policy.Finding { return slices.Concat(h.Verdict.Findings, h.Stalls) }

// judgeHops judges the hops out of the current minor as things stand, and the later ones by the rules that can look ahead.
// So a patch on the way does not hide what blocks the minor update after it.
func (p *Plan) judgeHops(c *source.Cluster) {
	for i := range p.Hops {
		hop := &p.Hops[i]
		u := c.Policy.UpdateToMinor(hop.To.Minor(), c.Version)
		if !hop.Version.IsZero() {
			u = update.New(configv1.Update{Version: hop.Version.String(), Image: hop.Image}, c.Version, c.Signatures)
		}
		// Today's offers say nothing of a later hop, nor of one in another channel.
		u.ChangesGraph = i > 0 || hop.Channel != c.Version.Spec.Channel
		if hop.From.Minor() != u.Current.Minor() {
			u.Current = hop.From
			u.Phase = update.LaterHop
		}
		hop.Verdict = c.Policy.Judge(u, c.Snapshot, nil)
	}
	p.Today = p.Hops[0].Verdict
}

// stallsOf returns what would stop paused pools if they were unpaused to catch up with a release.
func stallsOf(c *source.Cluster, pools []string, to release.Version) []policy.Finding {
	// By then the cluster's own update has completed, so today's history says nothing of it.
	catchUp := update.Update{Stored: &configv1.ClusterVersion{}, Current: to, Target: to, Phase: update.InProgress}
	findings := c.Policy.Judge(catchUp, c.Snapshot.WithUnpaused(pools), nil).Findings
	findings = slices.DeleteFunc(findings, func(f policy.Finding) bool {
		return f.Rule != rules.StalledPool.Name && f.Rule != rules.BlockedDrain.Name
	})
	for i := range findings {
		findings[i].Effect = policy.Warns // They refuse no request.
	}
	return findings
}
