package policy

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Standing is a verdict on an update that no one is asking for at the moment.
type Standing struct {
	Type update.Type
	// State and Pools are set for the update under way.
	State string
	Pools []v1alpha1.PoolProgress
	Verdict
}

// Standing judges the updates that are likely to come.
func (p *Policy) Standing(cv *configv1.ClusterVersion, signatures update.Signatures, snapshot *cluster.Snapshot) []Standing {
	var verdicts []Standing
	for _, likely := range update.LikelyUpdates(cv, signatures, p.allowed) {
		verdicts = append(verdicts, Standing{Type: likely.Type, Verdict: p.Judge(likely.Update, snapshot, nil)})
	}
	return verdicts
}

// Allows reports whether a release is within the policy's allowedVersions, or that rule is disabled.
func (p *Policy) Allows(version release.Version) bool {
	return p.allowed == nil || p.allowed.Contains(version) || !p.Runs(rules.AllowedVersions.Name)
}

// UpdateToMinor returns the update to the newest release of a minor that is on offer and allowed, or else to that minor in general.
func (p *Policy) UpdateToMinor(minor release.Minor, cv *configv1.ClusterVersion) update.Update {
	return update.ToMinor(minor, cv, p.allowed)
}
