package policy

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// WhyNotNow says why enforcing would refuse the next minor for the time of the request, which standing verdicts leave out.
// It is empty if it would not.
func (p *Policy) WhyNotNow(cv *configv1.ClusterVersion, snapshot *cluster.Snapshot, now time.Time) string {
	if !p.Runs(rules.MaintenanceWindow.Name) {
		return ""
	}
	u := p.UpdateToMinor(update.Current(cv).Minor().Next(), cv)
	u.At = now
	findings := p.only(rules.MaintenanceWindow).Judge(u, snapshot, nil).Findings
	if i := slices.IndexFunc(findings, Finding.BlocksIfEnforced); i >= 0 {
		return findings[i].Message
	}
	return ""
}
