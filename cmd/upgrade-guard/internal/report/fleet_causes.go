package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/check"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// findingsPerRule is how many of one cluster's findings of one rule are spelt out.
const findingsPerRule = 3

// describeCauses gives each rule once, what blocks first. Fixes are left to check, since each is for one cluster.
func (r *Fleet) describeCauses(p page, names []string) {
	type cause struct {
		rule   string
		blocks bool
	}
	causes, remarks := map[cause]*sharedLines{}, &sharedLines{}
	for i, entry := range r.Entries {
		if entry.Err != nil {
			continue
		}
		for _, update := range worstFirst(entry.Result) {
			for _, f := range policy.Abridge(update.Findings, findingsPerRule) {
				key := cause{f.Rule, f.Effect == policy.Blocks}
				causes[key] = cmp.Or(causes[key], &sharedLines{})
				causes[key].add(f.Effect.Preface()+f.Message, names[i])
			}
			for _, remark := range append(update.Notices(), update.SkippedNotice()) {
				remarks.add(remark, names[i])
			}
		}
		for _, note := range entry.Result.Cluster.Notes {
			remarks.add(strings.TrimSuffix(rules.Plain(note), ".")+".", names[i])
		}
	}
	for _, section := range []struct {
		heading, verb string
		blocks        bool
	}{{"What blocks", "blocks ", true}, {"Warnings", "warns on ", false}} {
		heading := section.heading
		for _, rule := range rules.Names() {
			if shared := causes[cause{rule, section.blocks}]; shared != nil {
				if heading != "" {
					p.heading(p.paint(bold, heading))
				}
				p.cause(rule, section.verb+text.Count(len(shared.clusters), "cluster"), shared.items())
				heading = ""
			}
		}
	}
	if items := remarks.items(); len(items) > 0 {
		p.heading(p.paint(bold, "Notes"))
		p.list(items)
	}
	if len(causes) > 0 {
		p.paragraph("For one cluster's fixes, run `upgrade-guard check` with its --context or -f.")
	}
}

// worstFirst returns a cluster's verdicts, less what they would only repeat of the worst.
func worstFirst(result *check.Result) []policy.Verdict {
	worst := result.Worst()
	verdicts := []policy.Verdict{*worst}
	for _, update := range result.Updates {
		update.Skipped = nil
		update.Findings = slices.DeleteFunc(slices.Clone(update.Findings), func(f policy.Finding) bool {
			return slices.ContainsFunc(worst.Findings, func(w policy.Finding) bool { return w.Rule == f.Rule && slices.Equal(w.Objects, f.Objects) })
		})
		verdicts = append(verdicts, update.Verdict)
	}
	return verdicts
}

// sharedLines collects lines in order, each with the clusters that it is true of.
type sharedLines struct {
	lines, clusters []string
	clustersOf      map[string][]string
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
	// One cluster's lines all come together, so a repeat is next to the first.
	s.clusters, s.clustersOf[line] = slices.Compact(append(s.clusters, cluster)), slices.Compact(append(s.clustersOf[line], cluster))
}

func (s *sharedLines) items() []string {
	var items []string
	for _, line := range s.lines {
		items = append(items, commas(s.clustersOf[line])+": "+line)
	}
	return items
}
