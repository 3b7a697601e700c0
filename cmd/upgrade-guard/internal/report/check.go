package report

import (
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// Check is the answer of the check command.
type Check check.Result

var occasions = map[update.Occasion]string{
	update.StoredRequest:    " (requested, not yet accepted)",
	update.NewestPatch:      " (the newest patch on offer)",
	update.NextMinor:        " (the next minor)",
	update.UpdateInProgress: " (under way)",
}

// occasionOf says why an update is judged or, if it was asked about, for what time.
func (c *Check) occasionOf(u policy.Standing) string {
	if c.Cluster.At.IsZero() {
		return occasions[u.Occasion]
	}
	return ", requested at " + c.Cluster.At.Format(time.RFC3339)
}

func (c *Check) describe(p page) {
	var targets []release.Version
	for _, u := range c.Updates {
		if u.Update.Phase != update.Underway {
			targets = append(targets, u.Update.Target)
		}
	}
	describeCluster(p, c.Cluster)
	drawChart(p, c.Cluster.Snapshot, targets, len(targets))
	var verdicts []policy.Verdict
	for _, u := range c.Updates {
		verdicts = append(verdicts, u.Verdict)
		describeVerdict(p, &u.Verdict, c.occasionOf(u))
		if u.Hosted {
			break
		}
	}
	describeLimits(p, c.Cluster, c.Cluster.Notes, verdicts...)
}

type checkJSON struct {
	commonJSON
	Updates []updateJSON `json:"updates"`
}

func (c *Check) json() any { return c.encoded() }

func (c *Check) encoded() *checkJSON {
	var updates []updateJSON
	for _, u := range c.Updates {
		updates = append(updates, verdictJSON(u))
	}
	return &checkJSON{commonJSON: common(c.Cluster, updates...), Updates: updates}
}
