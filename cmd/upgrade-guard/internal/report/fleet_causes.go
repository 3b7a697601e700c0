package report

import (
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// findingsPerRule is how many of one cluster's findings of one rule are spelt out.
const findingsPerRule = 3

// describeCauses gives each rule once, with what its findings say of each cluster.
func (r *Fleet) describeCauses(p page, names []string, heading, verb string, wanted func(policy.Finding) bool) {
	byRule := map[string]*sharedLines{}
	for i, entry := range r.Entries {
		for _, f := range policy.Abridge(distinctFindings(entry.Result), findingsPerRule) {
			if !wanted(f) {
				continue
			}
			if byRule[f.Rule] == nil {
				byRule[f.Rule] = &sharedLines{}
			}
			byRule[f.Rule].add(strings.Join(f.MessageLines(), "\n"), names[i])
		}
	}
	if len(byRule) > 0 {
		p.heading(p.paint(bold, heading))
	}
	for _, rule := range rules.Names() {
		if shared := byRule[rule]; shared != nil {
			var items [][]string
			for _, item := range shared.items() {
				items = append(items, strings.Split(item, "\n"))
			}
			p.cause(rule, verb+" "+text.Count(len(shared.clusters), "cluster"), items)
		}
	}
}

// describeNotes tells where audit mode holds a block back, and what could not be seen of each cluster.
func (r *Fleet) describeNotes(p page, names []string) {
	var notes sharedLines
	for i, entry := range r.Entries {
		if entry.Err != nil {
			continue
		}
		for _, note := range notesOnVerdicts(entry.Result) {
			notes.add(note, names[i])
		}
		for _, note := range entry.Result.Cluster.Notes {
			notes.add(asSentence(note), names[i])
		}
	}
	if items := notes.items(); len(items) > 0 {
		p.heading(p.paint(bold, "Notes"))
		p.list(items)
	}
}

func notesOnVerdicts(result *check.Result) []string {
	worst := result.Worst()
	if worst.Hosted {
		return []string{policy.HostedNotice}
	}
	var notes []string
	if worst.Outcome() == policy.WouldBlock {
		notes = append(notes, "in audit mode, the webhook only warns of what blocks.")
	}
	for _, update := range result.Updates {
		for _, gap := range update.Gaps {
			notes = append(notes, gap.String())
		}
	}
	return append(notes, worst.SkippedNotice())
}

// distinctFindings returns the findings on a cluster's worst update, and those on its others that are about something else.
func distinctFindings(result *check.Result) []policy.Finding {
	if result == nil {
		return nil
	}
	findings := slices.Clone(result.Worst().Findings)
	for _, update := range result.Updates {
		findings = append(findings, notYetShown(findings, update.Findings)...)
	}
	order := rules.Names()
	slices.SortStableFunc(findings, func(a, b policy.Finding) int { return slices.Index(order, a.Rule) - slices.Index(order, b.Rule) })
	return findings
}

// sharedLines collects lines in order, each with the clusters that it is true of.
type sharedLines struct {
	lines []string
	// clusters are those that any line is true of.
	clusters   []string
	clustersOf map[string][]string
}

func (s *sharedLines) add(line, cluster string) {
	if line == "" {
		return
	}
	if s.clustersOf == nil {
		s.clustersOf = map[string][]string{}
	}
	if s.clustersOf[line] == nil {
		s.lines = append(s.lines, line)
	}
	s.clusters = appendUnlessLast(s.clusters, cluster)
	s.clustersOf[line] = appendUnlessLast(s.clustersOf[line], cluster)
}

// appendUnlessLast is enough to keep out repeats, since one cluster's lines are all added before the next one's.
func appendUnlessLast(clusters []string, cluster string) []string {
	if len(clusters) > 0 && clusters[len(clusters)-1] == cluster {
		return clusters
	}
	return append(clusters, cluster)
}

func (s *sharedLines) items() []string {
	var items []string
	for _, line := range s.lines {
		items = append(items, commas(s.clustersOf[line])+": "+line)
	}
	return items
}
