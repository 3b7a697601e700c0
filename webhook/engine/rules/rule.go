package rules

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Input is all that a rule may read.
type Input struct {
	update.Update
	Cluster *cluster.Snapshot
	// Allowed is nil unless the policy limits versions.
	Allowed *release.Range
	// Calendar is nil unless the policy has windows or freezes.
	Calendar    *calendar.Calendar
	ForbidForce bool
	// Enabled are the rules that the policy does not disable.
	Enabled []Rule
	// DegradedPoolBlocks is set if an earlier rule's finding of a Degraded pool blocks the update, with the policy applied.
	DegradedPoolBlocks bool

	// rule is the name of the rule at hand.
	rule string
	// nodes are those that are not exempt from it.
	nodes nodes.Set
}

// Rule is one named check.
type Rule struct {
	Name string
	// Exempts is what a policy can exempt from the rule.
	Exempts Subjects
	// OnlyWarns is set for a rule that blocks only if the policy makes it strict.
	OnlyWarns bool

	// phases are those of the updates that the rule judges.
	phases  update.Phase
	targets targets
	// needs are the kinds without which the rule can miss a fault.
	needs kinds
	// uses are the kinds that only add detail.
	uses kinds
	// applies, if set, tells whether the policy gives the rule anything to check.
	applies func(Input) bool
	// lacks, if set, says what keeps the rule from running at all.
	lacks func(Input) string
	// leavesOut, if set, says what the rule does not look at, although it runs.
	leavesOut func(Input) string
	find      func(Input) []Finding
}

// Subjects is a set of things that findings are about.
type Subjects int

// The subjects.
const (
	Nodes   Subjects = 1 << iota // those that a nodeSelector selects
	Objects                      // those that a finding names
)

// Has reports whether the set holds any of the others.
func (s Subjects) Has(others Subjects) bool { return s&others != 0 }

// targets tells which targets a rule judges.
type targets int

const (
	namedTargets              targets = iota // any whose version is known
	minorTargets                             // the same, except for patches
	allTargets                               // even one that cannot be named
	singleArchitectureTargets                // any image that states one architecture, named or not
)

type kinds = []*kind.Resource

var thePolicy = kinds{cluster.PolicyKind.Resource}

// NoTarget is why a rule cannot run when unknown-target has a finding.
const NoTarget = "the target's version is not known"

// NoStatus is why a rule that reads the ClusterVersion's status cannot run.
const NoStatus = "the ClusterVersion's status gives no current version"

func lacksStatus(in Input) string {
	if in.Current.IsZero() {
		return NoStatus
	}
	return ""
}

// Run returns what the rule finds in the data that there is, and how much of the data that it needs was known.
// The findings may be shared with other callers.
func (r Rule) Run(in Input) ([]Finding, kind.Coverage) {
	in.rule = r.Name
	if why := r.cannotRun(in); why != "" {
		return nil, kind.Coverage{Extent: kind.Missing, Why: why}
	}
	coverage := r.Coverage(in.Cluster)
	if r.leavesOut != nil {
		if why := r.leavesOut(in); why != "" {
			coverage = coverage.Worse(kind.Coverage{Extent: kind.Partial, Why: why})
		}
	}
	if !r.Exempts.Has(Nodes) || in.Phase == update.InProgress {
		return r.findings(in), coverage
	}
	return cluster.Memoized(in.Cluster, questionOf(in), func() []Finding { return r.findings(in) }), coverage
}

// question is all that a rule on nodes may read of an update that has not begun.
// Such a rule can have thousands of findings, so they are worked out once for each question.
type question struct {
	rule         string
	current      release.Version
	target       release.Version
	architecture string
	unfinished   bool
}

func questionOf(in Input) question {
	return question{rule: in.rule, current: in.Current, target: in.Target, architecture: in.Architecture, unfinished: in.IsUnfinished()}
}

// findings returns what the rule finds, less what is exempt, and safe to show.
func (r Rule) findings(in Input) []Finding {
	if r.Exempts.Has(Nodes) {
		in.nodes = in.Cluster.NodesFor(r.Name)
	}
	findings := r.find(in)
	if r.Exempts.Has(Objects) {
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return in.exemptsAll(f.Objects) })
	}
	for i := range findings {
		findings[i].Rule = r.Name
		findings[i].sanitize()
		if in.Cluster.IsAnonymous() && !r.readsOnlyTheRequest() {
			findings[i] = findings[i].anonymous()
		}
	}
	return findings
}

// exemptsAll reports whether there are objects, and each is exempt from the rule at hand.
func (in Input) exemptsAll(objects []string) bool {
	for _, object := range objects {
		if !in.Cluster.Exempts(in.rule, object) {
			return false
		}
	}
	return len(objects) > 0
}

// Coverage returns the worst coverage among the kinds that the rule needs.
func (r Rule) Coverage(snapshot *cluster.Snapshot) kind.Coverage {
	return snapshot.Coverage(r.needs...)
}

// Concerns reports whether the rule is one to judge the update by.
func (r Rule) Concerns(u update.Update) bool {
	switch {
	case r.phases&u.Phase == 0:
		return false
	case r.targets == minorTargets:
		return !u.IsPatch()
	case r.targets == singleArchitectureTargets:
		return u.Architecture != "" && u.Architecture != release.Multi
	default:
		return true
	}
}

// NeedsTarget reports whether the rule cannot run unless the target's version is known.
func (r Rule) NeedsTarget() bool { return r.targets == namedTargets || r.targets == minorTargets }

// Applies reports whether the policy gives the rule anything to check. Most rules always apply.
func (r Rule) Applies(in Input) bool { return r.applies == nil || r.applies(in) }

// readsOnlyTheRequest reports whether the rule's findings can hold nothing but what the caller sent.
func (r Rule) readsOnlyTheRequest() bool { return len(r.needs)+len(r.uses) == 0 }

func (r Rule) cannotRun(in Input) string {
	switch {
	case in.Target.IsZero() && !in.AnyMinor && r.NeedsTarget():
		return NoTarget
	case slices.Contains(in.Cluster.MaskedFor, r.Name):
		return "node labels that an exemption selects on are masked"
	case r.lacks != nil:
		return r.lacks(in)
	default:
		return ""
	}
}
