package report

import (
	"io"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// Check is the answer of the check command.
type Check struct {
	Cluster *source.Cluster
	// Updates has no occasion if the user named the target.
	Updates []policy.Standing
}

var occasions = map[cluster.Occasion]string{
	cluster.StoredRequest:    " (requested, not yet accepted)",
	cluster.NewestPatch:      " (the newest patch on offer)",
	cluster.NextMinor:        " (the next minor)",
	cluster.UpdateInProgress: " (under way)",
}

// Write writes the report.
func (c *Check) Write(out io.Writer, format Format) error { return write(out, format, c) }

func (c *Check) writeText(w *writer) {
	var targets []release.Version
	for _, update := range c.Updates {
		if !update.Update.Underway {
			targets = append(targets, update.Update.Target)
		}
	}
	w.chart(c.Cluster.Snapshot, targets, len(targets))
	for _, update := range c.Updates {
		if w.verdict(&update.Verdict, occasions[update.Occasion]); update.Hosted {
			break
		}
	}
	w.notes(c.Cluster.Notes)
}

// The JSON is a promise: fields may be added, never changed. Lists are never null.

type commonJSON struct {
	Current    string                 `json:"current"`
	Mode       v1alpha1.Mode          `json:"mode"`
	Hosted     bool                   `json:"hosted"`
	NotChecked []string               `json:"notChecked"`
	Skipped    []v1alpha1.SkippedRule `json:"skipped"`
	Notes      []string               `json:"notes"`
}

type updateJSON struct {
	Target     string                 `json:"target"`
	Occasion   cluster.Occasion       `json:"occasion,omitempty"`
	NamedBy    cluster.Source         `json:"namedBy,omitempty"`
	Verdict    v1alpha1.Verdict       `json:"verdict"`
	WouldDeny  bool                   `json:"wouldDeny"`
	Findings   []findingJSON          `json:"findings"`
	NotChecked []string               `json:"notChecked"`
	Skipped    []v1alpha1.SkippedRule `json:"skipped"`
	Notices    []string               `json:"notices"`
}

type findingJSON struct {
	v1alpha1.Finding
	Nodes   []string `json:"nodes"`
	Objects []string `json:"objects"`
}

func (c *Check) json() any {
	updates := []updateJSON{}
	for _, update := range c.Updates {
		updates = append(updates, verdictJSON(update))
	}
	return struct {
		commonJSON
		Updates []updateJSON `json:"updates"`
	}{common(c.Cluster, updates...), updates}
}

func common(c *source.Cluster, updates ...updateJSON) commonJSON {
	notChecked, skipped := []string{}, []v1alpha1.SkippedRule{}
	for _, update := range updates {
		notChecked = append(notChecked, update.NotChecked...)
		for _, rule := range update.Skipped {
			if !slices.Contains(skipped, rule) {
				skipped = append(skipped, rule)
			}
		}
	}
	slices.Sort(notChecked)
	return commonJSON{cluster.Current(c.Version).String(), c.Policy.Mode, c.Snapshot.Hosted, slices.Compact(notChecked), skipped, list(c.Notes)}
}

func verdictJSON(j policy.Standing) updateJSON {
	update := updateJSON{
		Target: j.Update.Name(), Occasion: j.Occasion, NamedBy: j.Update.NamedBy, Verdict: j.Outcome(), WouldDeny: j.WouldDeny(),
		Findings: []findingJSON{}, NotChecked: list(j.NotChecked()), Skipped: list(j.SkippedRules()), Notices: list(j.Notices()),
	}
	for _, finding := range j.Findings {
		update.Findings = append(update.Findings, findingJSON{finding.Summary(), allNames(finding.Nodes), list(finding.Objects)})
	}
	return update
}

func allNames(nodes cluster.Nodes) []string {
	names := nodes.Names(nodes.Count())
	for i := range names {
		names[i] = text.Line(names[i])
	}
	return names
}

// list returns a slice that is never nil, so that its JSON is never null.
func list[T any](items []T) []T { return append([]T{}, items...) }
