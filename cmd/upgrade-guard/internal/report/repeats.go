package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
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
	place := func(wanted func(policy.Finding) bool) {
		for i, u := range updates {
			for _, f := range u.Findings {
				key := problemOf(f, &u.Verdict)
				if _, found := placed[key]; !found && wanted(f) {
					placed[key] = i
				}
			}
		}
	}
	place(isBlock)
	place(isWarning)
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

// notYetShown returns the findings that tell of something that those already shown do not: another rule, other objects, or a block.
func notYetShown(shown, findings []policy.Finding) []policy.Finding {
	shownEffects := map[subject][]policy.Effect{}
	for _, f := range shown {
		key := subjectOf(f)
		if !slices.Contains(shownEffects[key], f.Effect) {
			shownEffects[key] = append(shownEffects[key], f.Effect)
		}
	}
	var fresh []policy.Finding
	for _, f := range findings {
		effects, known := shownEffects[subjectOf(f)]
		// A warning adds nothing to an earlier finding on the same subject, whatever that one's effect.
		isRepeat := known && (f.Effect == policy.Warns || slices.Contains(effects, f.Effect))
		if !isRepeat {
			fresh = append(fresh, f)
		}
	}
	return fresh
}

// subject is what a finding is about, in a form that can be a map's key.
type subject struct{ rule, objects string }

func subjectOf(f policy.Finding) subject {
	return subject{rule: f.Rule, objects: fmt.Sprintf("%q", f.Objects)}
}
