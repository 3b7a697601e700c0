package report

import (
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// Check is the answer of the check command.
type Check check.Result

var occasions = map[cluster.Occasion]string{
	cluster.StoredRequest:    " (requested, not yet accepted)",
	cluster.NewestPatch:      " (the newest patch on offer)",
	cluster.NextMinor:        " (the next minor)",
	cluster.UpdateInProgress: " (under way)",
}

func (c *Check) describe(p page) {
	var targets []release.Version
	for _, update := range c.Updates {
		if !update.Update.Underway {
			targets = append(targets, update.Update.Target)
		}
	}
	describeCluster(p, c.Cluster)
	drawChart(p, c.Cluster.Snapshot, targets, len(targets))
	var verdicts []policy.Verdict
	for _, update := range c.Updates {
		verdicts = append(verdicts, update.Verdict)
		describeVerdict(p, &update.Verdict, occasions[update.Occasion])
		if update.Hosted {
			break
		}
	}
	describeLimits(p, c.Cluster.Notes, verdicts...)
}

type checkJSON struct {
	commonJSON
	Updates []updateJSON `json:"updates"`
}

func (c *Check) json() any { return c.encoded() }

func (c *Check) encoded() *checkJSON {
	var updates []updateJSON
	for _, update := range c.Updates {
		updates = append(updates, verdictJSON(update))
	}
	return &checkJSON{commonJSON: common(c.Cluster, updates...), Updates: updates}
}
