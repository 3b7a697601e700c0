package report

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// freshFor is the age up to which the data of a cluster counts as current.
const freshFor = time.Hour

// describeSources lists the clusters whose data is old, and the clusters that need attention and whose source cannot be guessed from their name.
// The report prints no fixes, since each problem is shown once for all clusters that have it.
func (r *Fleet) describeSources(p page, names []string) {
	rows := [][]styled{cells("CLUSTER", "AS OF", "SOURCE")}
	var commands []string
	for i, entry := range r.Entries {
		if entry.Err != nil {
			continue
		}
		source := entry.Source
		asOf := entry.Cluster.Time
		isOld := !entry.Cluster.Live && r.Time.Sub(asOf) > freshFor
		needsAttention := entry.Outcome() != policy.Passed && entry.Outcome() != policy.Hosted
		if isOld || (needsAttention && !leadsTo(names[i], source)) {
			rows = append(rows, cells(names[i], asOf.Format(time.RFC3339), source))
		}
		if command := r.commandFor(entry); needsAttention && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	if len(rows) > 1 {
		p.heading(styled{"Sources", bold})
		p.table(rows)
	}
	if len(commands) > 0 {
		slices.Sort(commands)
		p.paragraph("To see the fixes for one cluster, run " + strings.Join(commands, " or ") + " with the --context of that cluster, or with -f and its dump.")
	}
}

// commandFor leaves out the context, because one sentence serves all clusters.
func (r *Fleet) commandFor(entry fleet.Entry) string {
	via := Connection{Kubeconfig: r.Kubeconfig}
	if entry.State() != "" {
		return "'" + via.command("upgrade-guard status") + "'"
	}
	return "'" + via.command("upgrade-guard check") + "'"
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
