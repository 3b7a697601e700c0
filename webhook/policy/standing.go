package policy

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// Standing is a verdict on an update that no one is asking for at the moment.
type Standing struct {
	Occasion cluster.Occasion
	Verdict
}

// Standing judges the updates that are likely to come, and last the one under way, if there is one.
func (p *Policy) Standing(cv *configv1.ClusterVersion, signatures cluster.Signatures, snapshot *cluster.Snapshot) []Standing {
	var verdicts []Standing
	for _, likely := range cluster.StandingUpdates(cv, signatures) {
		verdicts = append(verdicts, Standing{likely.Occasion, p.Judge(likely.Update, snapshot, nil)})
	}
	if update, underway := cluster.UpdateUnderway(cv, snapshot); underway && !snapshot.Hosted {
		verdicts = append(verdicts, Standing{cluster.UpdateInProgress, p.Judge(update, snapshot, nil)})
	}
	return verdicts
}
