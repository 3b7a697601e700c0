package policy

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// JudgeDrains judges a minor update by the rule blocked-drain alone, even if the policy disables it:
// the question is whether a drain would stop. The ClusterVersion may be empty.
func (p *Policy) JudgeDrains(cv *configv1.ClusterVersion, snapshot *cluster.Snapshot) Verdict {
	u := update.Update{Phase: update.Requested, Stored: cv, AnyMinor: true}
	v := p.only(rules.BlockedDrain).Judge(u, snapshot, nil)
	v.meetsGate = false // The cluster's own gates are no matter of drains.
	return v
}
