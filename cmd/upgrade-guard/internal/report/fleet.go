package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// Fleet is the answer of the fleet command.
type Fleet struct {
	Entries []fleet.Entry
	Time    time.Time
}

// Progress returns the line that tells of one finished cluster.
func Progress(entry fleet.Entry) string {
	return rules.Plain(entry.Source) + ": " + outcomes[entry.Outcome()].short
}

func (r *Fleet) describe(p page) {
	p.title(fmt.Sprintf("Fleet of %s, checked at %s", text.Count(len(r.Entries), "cluster"), r.Time.UTC().Format(time.RFC3339)))
	names := r.names()
	rows := [][]string{{"CLUSTER", "RELEASE", "TARGET", "VERDICT", "CAUSES"}}
	for i, entry := range r.Entries {
		rows = append(rows, fleetRow(p, names[i], entry))
	}
	p.table(rows)
	r.describeCauses(p, names, "What blocks", "blocks", isBlock)
	r.describeCauses(p, names, "Warnings", "warns on", isWarning)
	r.describeNotes(p, names)
	r.describeSources(p, names)
}

func fleetRow(p page, name string, entry fleet.Entry) []string {
	outcome := outcomes[entry.Outcome()]
	verdict := p.paint(outcome.style, outcome.short)
	if entry.Err != nil {
		return []string{name, "-", "-", verdict, rules.Plain(entry.Err.Error())}
	}
	current := cmp.Or(update.Current(entry.Result.Cluster.Version).String(), "-")
	worst := entry.Result.Worst()
	return []string{name, current, worst.Update.Name(), verdict, causesInBrief(worst)}
}

// describeSources says how old each cluster's data is. The report prints no fixes,
// since a pasted command would run against the current context, which may be another cluster.
func (r *Fleet) describeSources(p page, names []string) {
	rows := [][]string{{"CLUSTER", "AS OF", "SOURCE"}}
	for i, entry := range r.Entries {
		if entry.Err == nil {
			rows = append(rows, []string{names[i], entry.Result.Cluster.Time.Format(time.RFC3339), rules.Plain(entry.Source)})
		}
	}
	if len(rows) > 1 {
		p.heading(p.paint(bold, "Sources"))
		p.table(rows)
		p.paragraph("For a cluster's fixes, run 'upgrade-guard check' with its source after --context or -f.")
	}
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

func (r *Fleet) json() any {
	type entryJSON struct {
		Source string `json:"source"`
		*checkJSON
		Error string `json:"error,omitempty"`
	}
	var entries []entryJSON
	for _, entry := range r.Entries {
		encoded := entryJSON{Source: text.Line(entry.Source)}
		if entry.Err != nil {
			encoded.Error = text.Line(entry.Err.Error())
		} else {
			encoded.checkJSON = (*Check)(entry.Result).encoded()
		}
		entries = append(entries, encoded)
	}
	return struct {
		Clusters []entryJSON `json:"clusters"`
	}{Clusters: entries}
}
