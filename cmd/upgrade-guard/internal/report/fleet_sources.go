package report

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// freshFor is how long the time in the title can stand for that of a cluster's data.
const freshFor = time.Hour

// describeSources lists the clusters whose data is old, and those that need a closer look and whose name does not lead to their source.
// The report prints no fixes, since a pasted command would run against the current context, which may be another cluster.
func (r *Fleet) describeSources(p page, names []string) {
	rows := [][]string{{"CLUSTER", "AS OF", "SOURCE"}}
	var commands []string
	for i, entry := range r.Entries {
		if entry.Err != nil {
			continue
		}
		source := rules.Plain(entry.Source)
		asOf := entry.Result.Cluster.Time
		isOld := r.Time.Sub(asOf) > freshFor
		needsALook := entry.Outcome() != policy.Passed && entry.Outcome() != policy.Hosted
		if isOld || (needsALook && !leadsTo(names[i], source)) {
			rows = append(rows, []string{names[i], asOf.Format(time.RFC3339), source})
		}
		if command := commandFor(entry); needsALook && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	if len(rows) > 1 {
		p.heading(p.paint(bold, "Sources"))
		p.table(rows)
	}
	if len(commands) > 0 {
		slices.Sort(commands)
		p.paragraph("For a cluster's fixes, run " + strings.Join(commands, " or ") + " with its --context, or its dump after -f.")
	}
}

func commandFor(entry fleet.Entry) string {
	if entry.Status != nil {
		return "'upgrade-guard status'"
	}
	return "'upgrade-guard check'"
}

// leadsTo reports whether a reader can tell the source from the name, as with west.yaml and west-x7k2p.
// The installer adds that random suffix to every cluster's name.
func leadsTo(name, source string) bool {
	if name == source || strings.HasSuffix(name, "("+source+")") {
		return true
	}
	stem, _, _ := strings.Cut(filepath.Base(source), ".")
	suffix, hasStem := strings.CutPrefix(name, stem+"-")
	return name == stem || (hasStem && !strings.Contains(suffix, "-"))
}
