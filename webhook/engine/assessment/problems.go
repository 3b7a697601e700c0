package assessment

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// problem identifies what a finding is about. Findings of different updates are the same finding if their problems are equal.
type problem struct {
	rule     string
	subjects string
	// target is set if the problem is in the request, so that it belongs to one update.
	target string
}

func problemOf(f *policy.Finding, v *policy.Verdict) problem {
	p := problem{rule: f.Rule, subjects: string(f.Reason)}
	if len(f.Objects) > 0 {
		p.subjects = fmt.Sprintf("objects %q", f.Objects)
	} else if len(f.Nodes) > 0 {
		p.subjects = fmt.Sprintf("nodes %q", f.Nodes.Names(f.Nodes.Count()))
	}
	if slices.ContainsFunc(rules.All, func(rule rules.Rule) bool { return rule.Name == f.Rule && rule.JudgesRequest }) {
		p.target = v.Update.Name()
	}
	return p
}

// Seen remembers the problems that a report has shown, each with the strongest effect that it was shown with.
type Seen map[problem]policy.Effect

// Split divides the findings of a verdict into new findings and repeats, and remembers the new findings.
// A finding is a repeat if its problem has been seen with an effect that is at least as strong.
func (s Seen) Split(v *policy.Verdict) (fresh, repeats []policy.Finding) {
	for i := range v.Findings {
		if f := &v.Findings[i]; s[problemOf(f, v)] >= f.Effect {
			repeats = append(repeats, *f)
		} else {
			fresh = append(fresh, *f)
		}
	}
	for i := range fresh {
		key := problemOf(&fresh[i], v)
		s[key] = max(s[key], fresh[i].Effect)
	}
	return fresh, repeats
}

// Section is an update with its findings divided for a report that shows each problem once.
type Section struct {
	Update
	// Own are the findings to show under this update.
	Own     []policy.Finding
	Repeats []Repeat
}

// Repeat is a finding that another section shows.
type Repeat struct {
	policy.Finding
	// ShownIn is the index of that section.
	ShownIn int
}

// Sections returns the updates from the worst outcome to the best.
// Each problem belongs to the first update on which it has its strongest effect.
func (a *Assessment) Sections() []Section {
	updates := a.worstFirst()
	strongest, owner := Seen{}, map[problem]int{}
	for i := range updates {
		fresh, _ := strongest.Split(&updates[i].Verdict)
		for j := range fresh {
			owner[problemOf(&fresh[j], &updates[i].Verdict)] = i
		}
	}
	sections := make([]Section, len(updates))
	for i, u := range updates {
		sections[i].Update = u
		for j := range u.Findings {
			f := &u.Findings[j]
			if shownIn := owner[problemOf(f, &u.Verdict)]; shownIn == i {
				sections[i].Own = append(sections[i].Own, *f)
			} else {
				sections[i].Repeats = append(sections[i].Repeats, Repeat{Finding: *f, ShownIn: shownIn})
			}
		}
	}
	return sections
}

// LaterProblems returns the findings of the later hops that the assessed updates do not have.
func (a *Assessment) LaterProblems() []policy.Finding {
	seen := Seen{}
	for i := range a.Updates {
		seen.Split(&a.Updates[i].Verdict)
	}
	var problems []policy.Finding
	for i := range a.LaterHops {
		fresh, _ := seen.Split(&a.LaterHops[i])
		problems = append(problems, fresh...)
	}
	return problems
}
