package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

// problem is what several updates' findings have in common when they tell of the same thing.
type problem struct {
	rule  string
	about string
}

func problemOf(f policy.Finding, v *policy.Verdict) problem {
	switch {
	case len(f.Objects) > 0:
		return problem{rule: f.Rule, about: fmt.Sprintf("objects %q", f.Objects)}
	case f.Nodes.Count() > 0:
		return problem{rule: f.Rule, about: fmt.Sprintf("nodes %q", f.Nodes.Names(f.Nodes.Count()))}
	default:
		return problem{rule: f.Rule, about: strings.ReplaceAll(f.Message, v.Update.Name(), "")}
	}
}

// places holds, for each problem, the index of the update under which it is shown.
type places map[problem]int

// placeFindings puts each problem under the first update that it blocks, or else the first that has it.
func placeFindings(updates []policy.Standing) places {
	placed := places{}
	for _, counts := range []func(policy.Finding) bool{isBlock, isWarning} {
		for i, u := range updates {
			for _, f := range u.Findings {
				key := problemOf(f, &u.Verdict)
				if _, found := placed[key]; !found && counts(f) {
					placed[key] = i
				}
			}
		}
	}
	return placed
}

// split divides the findings of the update at an index into those shown under it, and the rest.
func (placed places) split(index int, v *policy.Verdict) (here, elsewhere []policy.Finding) {
	for _, f := range v.Findings {
		if placed[problemOf(f, v)] == index {
			here = append(here, f)
		} else {
			elsewhere = append(elsewhere, f)
		}
	}
	return here, elsewhere
}

// describeRepeats names the rules whose findings apply to this update too, and are shown under another.
func describeRepeats(p page, findings []policy.Finding) {
	var names []string
	for _, f := range findings {
		if isBlock(f) {
			names = append(names, f.Rule+" (blocks)")
		}
	}
	for _, f := range findings {
		if isWarning(f) {
			names = append(names, f.Rule+" (warns)")
		}
	}
	if len(names) > 0 {
		p.paragraph("Shown under another update, and true of this one too: " + strings.Join(slices.Compact(names), ", ") + ".")
	}
}
