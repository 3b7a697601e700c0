package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Fleet is the answer of the fleet command.
type Fleet struct {
	Entries []fleet.Entry
	Time    time.Time
	// OfStatus is set if the question was how the running updates stand.
	OfStatus bool
}

// standing is how a cluster stands, in the words of its row and in those that follow a number in the totals.
type standing struct {
	wording
	counted string
}

var countedOutcomes = map[policy.Outcome]string{
	policy.Blocked:    "blocked",
	policy.WouldBlock: "blocked but for audit mode",
	policy.Failed:     "with an error",
	policy.NotChecked: "not fully checked",
	policy.Hosted:     "hosted",
	policy.Warned:     "with warnings",
	policy.Passed:     "with no findings",
}

func standingOf(entry fleet.Entry) standing {
	if entry.Arrived {
		return standing{wording: wording{short: "arrived", style: green}, counted: "arrived"}
	}
	if entry.Status != nil {
		return standing{wording: states[entry.Status.State], counted: string(entry.Status.State)}
	}
	outcome := entry.Outcome()
	return standing{wording: outcomes[outcome], counted: countedOutcomes[outcome]}
}

// Progress returns the line that tells of one finished cluster.
func Progress(entry fleet.Entry) string {
	return rules.Plain(entry.Source) + ": " + standingOf(entry).short
}

func (r *Fleet) describe(p page) {
	p.title(fmt.Sprintf("Fleet of %s, checked at %s", text.Count(len(r.Entries), "cluster"), r.Time.UTC().Format(time.RFC3339)))
	names := r.names()
	if r.OfStatus {
		r.describeStates(p, names)
	} else {
		r.describeVerdicts(p, names)
	}
	r.describeNotes(p, names)
	r.describeSources(p, names)
}

func (r *Fleet) describeVerdicts(p page, names []string) {
	rows := [][]string{{"CLUSTER", "RELEASE", "TARGET", "VERDICT", "CAUSES"}}
	for i, entry := range r.Entries {
		rows = append(rows, fleetRow(p, names[i], entry))
	}
	p.table(rows)
	p.paragraph(r.totals())
	r.describeCauses(p, names, "What blocks", "blocks", isBlock)
	r.describeCauses(p, names, "Warnings", "warns on", isWarning)
}

func fleetRow(p page, name string, entry fleet.Entry) []string {
	stands := standingOf(entry)
	verdict := p.paint(stands.style, stands.short)
	if entry.Err != nil {
		return []string{name, "-", "-", verdict, rules.Plain(entry.Err.Error())}
	}
	if entry.Arrived {
		return arrivedRow(name, verdict, entry.Status)
	}
	if entry.Status != nil {
		from, to := versionsOf(entry.Status)
		return []string{name, from, to, verdict, causesOfState(entry.Status)}
	}
	current := cmp.Or(update.Current(entry.Result.Cluster.Version).String(), "-")
	worst := entry.Result.Worst()
	return []string{name, current, worst.Update.Name(), verdict, causesInBrief(worst)}
}

// totals counts the clusters by how they stand, in the order of the rows.
func (r *Fleet) totals() string {
	var order []string
	count := map[string]int{}
	for _, entry := range r.Entries {
		counted := standingOf(entry).counted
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

// names returns what to call each cluster: its own name, with its source if another has the same, or else just its source.
func (r *Fleet) names() []string {
	names := make([]string, len(r.Entries))
	count := map[string]int{}
	for i, entry := range r.Entries {
		if entry.Err == nil {
			names[i] = entry.Result.Cluster.Name
		}
		count[names[i]]++
	}
	for i, entry := range r.Entries {
		source := rules.Plain(entry.Source)
		if names[i] == "" {
			names[i] = source
		} else if count[names[i]] > 1 {
			names[i] += " (" + source + ")"
		}
	}
	return names
}

// causesInBrief names the rules that make the outcome what it is.
func causesInBrief(v *policy.Verdict) string {
	switch v.Outcome() {
	case policy.Blocked:
		return commas(v.Rules(policy.Blocks))
	case policy.NotChecked:
		return "not checked: " + commas(v.NotChecked())
	case policy.WouldBlock:
		return commas(v.Rules(policy.Audited))
	case policy.Passed:
		if skipped := v.SkippedNames(); len(skipped) > 0 {
			return "skipped: " + commas(skipped)
		}
		return ""
	case policy.Warned:
		return cmp.Or(commas(v.Rules()), "the cluster would hold it back")
	default:
		return ""
	}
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

func (r *Fleet) json() any {
	encode := encodeVerdicts
	if r.OfStatus {
		encode = encodeState
	}
	var encoded fleetJSON
	for _, entry := range r.Entries {
		encoded.Clusters = append(encoded.Clusters, encode(entry))
	}
	return encoded
}

func encodeVerdicts(entry fleet.Entry) any {
	encoded := fleetEntryJSON{Source: text.Line(entry.Source), Arrived: entry.Arrived}
	if entry.Err != nil {
		encoded.Error = text.Line(entry.Err.Error())
	} else {
		encoded.checkJSON = (*Check)(entry.Result).encoded()
	}
	return encoded
}
