package report

import (
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The JSON is a promise: fields may be added, never changed. Lists are never null.

type clusterJSON struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type commonJSON struct {
	Cluster    clusterJSON            `json:"cluster"`
	Time       time.Time              `json:"time"`
	Current    string                 `json:"current"`
	Mode       v1alpha1.Mode          `json:"mode"`
	Hosted     bool                   `json:"hosted"`
	NotChecked []string               `json:"notChecked"`
	Skipped    []v1alpha1.SkippedRule `json:"skipped"`
	Notes      []string               `json:"notes"`
	At         time.Time              `json:"at,omitzero"`
	Exemptions []exemptionJSON        `json:"exemptions"`
	Override   *overrideJSON          `json:"override,omitempty"`
}

type updateJSON struct {
	Target     string                  `json:"target"`
	Occasion   update.Type             `json:"occasion,omitempty"`
	NamedBy    update.Source           `json:"namedBy,omitempty"`
	Verdict    v1alpha1.Verdict        `json:"verdict"`
	State      string                  `json:"state,omitempty"`
	Pools      []v1alpha1.PoolProgress `json:"pools,omitempty"`
	WouldDeny  bool                    `json:"wouldDeny"`
	Findings   []findingJSON           `json:"findings"`
	NotChecked []string                `json:"notChecked"`
	Skipped    []v1alpha1.SkippedRule  `json:"skipped"`
	Notices    []string                `json:"notices"`
}

type findingJSON struct {
	v1alpha1.Finding
	Nodes   []string  `json:"nodes"`
	Objects []string  `json:"objects"`
	Since   time.Time `json:"since,omitzero"`
}

func common(c *source.Cluster, updates ...updateJSON) commonJSON {
	notChecked := []string{}
	skipped := []v1alpha1.SkippedRule{}
	for _, u := range updates {
		notChecked = append(notChecked, u.NotChecked...)
		for _, rule := range u.Skipped {
			if !slices.Contains(skipped, rule) {
				skipped = append(skipped, rule)
			}
		}
	}
	slices.Sort(notChecked)
	return commonJSON{
		Cluster:    clusterJSON{ID: c.ID(), Name: c.Name},
		Time:       c.Time,
		Current:    update.Current(c.Version).String(),
		Mode:       c.Policy.Mode,
		Hosted:     c.Snapshot.Hosted,
		NotChecked: slices.Compact(notChecked),
		Skipped:    skipped,
		Notes:      printable(c.Notes),
		At:         c.At,
		Exemptions: exemptionsOf(c),
		Override:   overrideOf(c),
	}
}

func verdictJSON(standing policy.Standing) updateJSON {
	return updateJSON{
		Target:     standing.Update.Name(),
		Occasion:   standing.Type,
		NamedBy:    standing.Update.NamedBy,
		Verdict:    standing.Outcome().Answer(),
		State:      standing.State,
		Pools:      standing.Pools,
		WouldDeny:  standing.WouldDeny(),
		Findings:   findingsJSON(standing.Findings),
		NotChecked: list(standing.NotChecked()),
		Skipped:    list(standing.SkippedRules()),
		Notices:    list(standing.Notices()),
	}
}

func findingsJSON(findings []policy.Finding) []findingJSON {
	encoded := []findingJSON{}
	for _, finding := range findings {
		encoded = append(encoded, findingJSON{
			Finding: finding.Summary(),
			Nodes:   allNames(finding.Nodes),
			Objects: list(finding.Objects),
			Since:   finding.Since,
		})
	}
	return encoded
}

func allNames(set nodes.Set) []string { return printable(set.Names(set.Count())) }

func printable(lines []string) []string {
	safe := []string{}
	for _, line := range lines {
		safe = append(safe, rules.Plain(line))
	}
	return safe
}

// list returns a slice that is never nil, so that its JSON is never null.
func list[T any](items []T) []T { return append([]T{}, items...) }
