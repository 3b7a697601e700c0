package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Fleet is the result of the fleet command.
type Fleet struct {
	Entries []fleet.Entry
	Time    time.Time
	// OfStatus is set if the user asked for the progress of each update.
	OfStatus bool
	// Kubeconfig is the value of --kubeconfig.
	Kubeconfig string
}

func (r *Fleet) connectionOf(entry fleet.Entry) Connection {
	if entry.Err != nil || !entry.Cluster.Live {
		return Connection{}
	}
	return Connection{Kubeconfig: r.Kubeconfig, Context: entry.Source}
}

func wordingOf(entry fleet.Entry) wording {
	switch {
	case entry.Arrived:
		return wording{short: "target reached", counted: "at or past the target", style: green}
	case entry.State() != "":
		return states[entry.State()]
	case entry.Outcome() == policy.Passed && len(entry.LaterProblems()) > 0:
		return wording{short: "next hop not blocked", counted: "with problems only at a later hop", style: yellow}
	default:
		return outcomes[entry.Outcome()]
	}
}

// FleetProgress returns the line to show when one cluster has been checked.
func FleetProgress(entry fleet.Entry) string {
	return rules.Plain(entry.Source) + ": " + wordingOf(entry).short
}

func (r *Fleet) describe(p page) {
	p.title(fmt.Sprintf("Fleet of %s, checked at %s", text.Count(len(r.Entries), "cluster"), r.Time.UTC().Format(time.RFC3339)))
	names := r.names()
	rows := [][]styled{cells("CLUSTER", "RELEASE", "TARGET", "VERDICT", "CAUSES")}
	if r.OfStatus {
		rows[0] = cells("CLUSTER", "RELEASE", "TARGET", "NODES UPDATED", "STATE", "CAUSES")
	}
	for i, entry := range r.Entries {
		from, to := versionsOf(entry)
		row := cells(names[i], cmp.Or(from, "-"), cmp.Or(to, "-"))
		if r.OfStatus {
			row = append(row, styled{text: nodesUpdated(entry)})
		}
		rows = append(rows, append(row, wordingOf(entry).inTable(), styled{text: causesOf(entry)}))
	}
	p.table(rows)
	p.paragraph(r.totals())
	r.describeCauses(p, names)
	r.describeNotes(p, names)
	r.describeSources(p, names)
}

// totals counts the clusters by their outcome, in the order of the rows.
func (r *Fleet) totals() string {
	var order []string
	count := map[string]int{}
	for _, entry := range r.Entries {
		counted := wordingOf(entry).counted
		if count[counted] == 0 {
			order = append(order, counted)
		}
		count[counted]++
	}
	var parts []string
	for _, counted := range order {
		parts = append(parts, fmt.Sprintf("%d %s", count[counted], counted))
	}
	return "Total: " + commas(parts) + "."
}

// names returns the name to show for each cluster. It adds the source if two clusters have the same name,
// and uses only the source if the name is not known.
func (r *Fleet) names() []string {
	names := make([]string, len(r.Entries))
	count := map[string]int{}
	for i, entry := range r.Entries {
		if entry.Err == nil {
			names[i] = entry.Cluster.Name
		}
		count[names[i]]++
	}
	for i, entry := range r.Entries {
		source := entry.Source
		if names[i] == "" {
			names[i] = source
		} else if count[names[i]] > 1 {
			names[i] += " (" + source + ")"
		}
	}
	return names
}

type fleetJSON struct {
	Clusters []any `json:"clusters"`
}

type fleetEntryJSON struct {
	Source string `json:"source"`
	*checkJSON
	Arrived bool   `json:"arrived,omitempty"`
	Error   string `json:"error,omitempty"`
}

func (r *Fleet) json(Connection) any {
	encode := encodeVerdicts
	if r.OfStatus {
		encode = encodeState
	}
	var encoded fleetJSON
	for _, entry := range r.Entries {
		encoded.Clusters = append(encoded.Clusters, encode(entry, r.connectionOf(entry)))
	}
	return &encoded
}

func encodeVerdicts(entry fleet.Entry, via Connection) any {
	if entry.Err != nil {
		return &fleetEntryJSON{Source: entry.Source, Error: entry.Err.Error()}
	}
	return &fleetEntryJSON{Source: entry.Source, checkJSON: (*Check)(entry.Result).encoded(via), Arrived: entry.Arrived}
}

// stateEntryJSON is a cluster of fleet --status that could be read.
type stateEntryJSON struct {
	Source string `json:"source"`
	*statusJSON
}

// failedStateEntryJSON also has a state, so that a program can rely on a state for each cluster.
type failedStateEntryJSON struct {
	Source string         `json:"source"`
	State  progress.State `json:"state"`
	Error  string         `json:"error"`
}

func encodeState(entry fleet.Entry, via Connection) any {
	if entry.Err != nil {
		return &failedStateEntryJSON{Source: entry.Source, State: progress.Unknown, Error: entry.Err.Error()}
	}
	return &stateEntryJSON{Source: entry.Source, statusJSON: (*Status)(entry.Result).encoded(via)}
}
