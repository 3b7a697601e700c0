package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Check is the answer of the check command.
type Check check.Result

const noNewUpdate = "the manifest asks for no new update, so the webhook would not judge it"

var occasions = map[update.Type]string{
	update.StoredRequest:    " (requested, not yet accepted)",
	update.NewestPatch:      " (the newest patch on offer)",
	update.NextMinor:        " (the next minor)",
	update.UpdateInProgress: " (under way)",
}

// occasionOf says why an update is judged or, if it was asked about, for what time.
func (c *Check) occasionOf(u policy.Standing) string {
	if c.Cluster.At.IsZero() {
		return occasions[u.Type]
	}
	return ", requested at " + c.Cluster.At.Format(time.RFC3339)
}

func (c *Check) describe(p page) {
	if c.Cluster.Namespace != "" {
		c.describeNamespace(p)
		return
	}
	var targets []release.Version
	for _, u := range c.Updates {
		if u.Update.Phase != update.InProgress {
			targets = append(targets, u.Update.Target)
		}
	}
	describeCluster(p, c.Cluster)
	if len(c.Updates) == 0 {
		p.heading(text.Capitalize(noNewUpdate) + ".")
	} else {
		drawChart(p, c.Cluster.Snapshot, targets, len(targets))
	}

	updates := byUrgency(c.Updates)
	places := placeFindings(updates)
	var verdicts []policy.Verdict
	for i, u := range updates {
		verdicts = append(verdicts, u.Verdict)
		here, elsewhere := places.split(i, &u.Verdict)
		describeVerdictWith(p, u, headlineOf(u.Update, c.occasionOf(u)), here, elsewhere)
		if u.Hosted {
			break
		}
	}
	describeLimits(p, c.Cluster, c.Cluster.Notes, verdicts...)
}

// byUrgency puts first a running update that is stuck, and then the others from the worst outcome to the best.
func byUrgency(updates []policy.Standing) []policy.Standing {
	stuck := func(u policy.Standing) int {
		if progress.State(u.State) == progress.Stuck {
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(updates), func(a, b policy.Standing) int {
		return cmp.Or(cmp.Compare(stuck(b), stuck(a)), cmp.Compare(b.Outcome(), a.Outcome()))
	})
}

func (c *Check) describeNamespace(p page) {
	title := "Namespace " + c.Cluster.Namespace
	if name := cmp.Or(c.Cluster.Name, c.Cluster.ID()); name != "" {
		title += " of cluster " + name
	}
	p.title(title + ", as of " + c.Cluster.Time.Format(time.RFC3339))
	headline := "Its drains in a minor update"
	if !c.Cluster.At.IsZero() {
		headline += c.occasionOf(c.Updates[0])
	}
	v := c.Updates[0].Verdict
	describeVerdictWith(p, c.Updates[0], headline, v.Findings, nil)
	describeLimits(p, c.Cluster, c.Cluster.Notes, v)
}

type checkJSON struct {
	commonJSON
	Namespace string       `json:"namespace,omitempty"`
	Updates   []updateJSON `json:"updates"`
}

func (c *Check) json() any { return c.encoded() }

func (c *Check) encoded() *checkJSON {
	var updates []updateJSON
	for _, u := range c.Updates {
		updates = append(updates, verdictJSON(u))
	}
	encoded := &checkJSON{commonJSON: common(c.Cluster, updates...), Namespace: c.Cluster.Namespace, Updates: list(updates)}
	if len(updates) == 0 {
		encoded.Notes = append(encoded.Notes, noNewUpdate)
	}
	return encoded
}
