package report

import (
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/fleet"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// findingsPerRule is how many findings of one rule are shown for each cluster.
const findingsPerRule = 3

// describeCauses lists the problems of all clusters under a heading for each effect. It shows each problem of a cluster once.
func (r *Fleet) describeCauses(p page, names []string) {
	problems := make([]policy.Verdict, len(r.Entries))
	later := make([]policy.Verdict, len(r.Entries))
	for i, entry := range r.Entries {
		if entry.Err == nil {
			later[i].Findings = entry.LaterProblems()
			for _, section := range entry.Sections() {
				problems[i].Findings = append(problems[i].Findings, section.Own...)
			}
		}
	}
	warnings := "Warnings"
	if r.OfStatus {
		warnings = "May stop an update later"
	}
	refuses := func(e policy.Effect) bool { return e.BlocksIfEnforced() && e != policy.BlocksProgress }
	r.describeShared(p, "Blocking an update in progress", names, problems, policy.BlocksProgress.Is)
	r.describeShared(p, "Blocking a new update", names, problems, refuses)
	r.describeShared(p, warnings, names, problems, func(e policy.Effect) bool { return !e.BlocksIfEnforced() })
	r.describeShared(p, "To fix before a later hop", names, later, policy.AnyEffect)
	describeNamespaces(p, names, problems)
}

// describeShared shows each rule once, with the findings that the filter selects on each cluster.
func (r *Fleet) describeShared(p page, heading string, names []string, problems []policy.Verdict, filter func(policy.Effect) bool) {
	selected := make([][]policy.Finding, len(problems))
	for i := range problems {
		selected[i] = problems[i].Where(filter)
	}
	if slices.ContainsFunc(selected, func(findings []policy.Finding) bool { return len(findings) > 0 }) {
		p.heading(styled{heading, bold})
	}
	for _, rule := range rules.CommandNames() {
		var shared sharedLines
		for i, findings := range selected {
			findings = slices.DeleteFunc(slices.Clone(findings), func(f policy.Finding) bool { return f.Rule != rule })
			for _, f := range policy.Abridge(findings, findingsPerRule, r.connectionOf(r.Entries[i]).command("upgrade-guard check")) {
				shared.add(strings.Join(f.MessageLines(), "\n"), names[i])
			}
		}
		var items [][]string
		for _, line := range shared.lines {
			item := strings.Split(line, "\n")
			item[0] = commas(shared.clustersOf[line]) + ": " + item[0]
			items = append(items, item)
		}
		if len(items) > 0 {
			p.cause(rule, "on "+text.Count(len(shared.clusters), "cluster"), items)
		}
	}
}

// describeNotes says which clusters are in audit mode, and what could not be seen of each cluster.
func (r *Fleet) describeNotes(p page, names []string) {
	var notes sharedLines
	for i, entry := range r.Entries {
		if entry.Err != nil {
			continue
		}
		for _, note := range slices.Concat(notesOnVerdicts(entry), notesOf(entry.Result)) {
			notes.add(note, names[i])
		}
	}
	var items []string
	for _, note := range notes.lines {
		clusters := notes.clustersOf[note]
		first := r.Entries[slices.Index(names, clusters[0])] // A command in a shared note is shown for this cluster.
		items = append(items, commas(clusters)+": "+strings.TrimSuffix(r.connectionOf(first).prose(note), ".")+".")
	}
	if len(items) > 0 {
		p.heading(styled{"Notes", bold})
		p.list(items)
	}
}

func notesOnVerdicts(entry fleet.Entry) []string {
	if entry.Cluster.Snapshot.Hosted {
		return []string{policy.HostedNotice}
	}
	notChecked, skipped := entry.Unchecked()
	notes := slices.Concat(notChecked.Sentences("not checked"), skipped.Sentences("skipped"))
	if entry.Outcome() == policy.WouldBlock {
		notes = append(notes, "the policy is in audit mode, so the webhook would admit the update with warnings")
	}
	return notes
}

// sharedLines collects lines in order, each with the clusters that it applies to.
type sharedLines struct {
	lines []string
	// clusters are the clusters that any line applies to.
	clusters   []string
	clustersOf map[string][]string
}

func (s *sharedLines) add(line, cluster string) {
	if s.clustersOf == nil {
		s.clustersOf = map[string][]string{}
	}
	if s.clustersOf[line] == nil {
		s.lines = append(s.lines, line)
	}
	s.clusters = appendUnlessLast(s.clusters, cluster)
	s.clustersOf[line] = appendUnlessLast(s.clustersOf[line], cluster)
}

// appendUnlessLast is enough to avoid repeats, because all lines of one cluster are added before those of the next cluster.
func appendUnlessLast(clusters []string, cluster string) []string {
	if len(clusters) > 0 && clusters[len(clusters)-1] == cluster {
		return clusters
	}
	return append(clusters, cluster)
}
