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

// Input is everything that a rule may read.
type Input struct {
	update.Update
	Settings
	Cluster *cluster.Snapshot

	// rule is the name of the rule that is running.
	rule string
	// nodes are the nodes that are not exempt from that rule.
	nodes nodes.Set
}

// Settings are the parts of the policy's spec that give a rule something to check.
type Settings struct {
	// Allowed is nil unless the policy limits the versions.
	Allowed *release.Range
	// Calendar is nil unless the policy has maintenance windows or freezes.
	Calendar    *calendar.Calendar
	ForbidForce bool
	// Disabled names the rules that the policy disables.
	Disabled []string
}

// Rule is one named check.
type Rule struct {
	Name string
	// Exempts says which subjects a policy can exempt from the rule.
	Exempts Subjects
	// OnlyWarns is set for a rule that refuses a request only if the policy makes the rule strict.
	OnlyWarns bool
	// NeverStrict is set for a rule that the webhook does not run. No policy can make such a rule refuse a request.
	NeverStrict bool
	// JudgesRequest is set if the rule finds problems in the request, and not in the state of the cluster.
	// Only these rules refuse a patch update by default, because a patch update may be the repair for the cluster.
	JudgesRequest bool

	// phases and targets say which updates the rule judges.
	phases  update.Phase
	targets targets
	// needs lists the resource types without which the rule can miss a problem.
	needs kinds
	// uses lists the resource types that only add detail.
	uses kinds
	// applies is optional. It reports whether the policy gives the rule anything to check.
	applies func(Input) bool
	// cannotRun is optional. It returns the cause that keeps the rule from running at all.
	cannotRun func(Input) Cause
	// leavesOut is optional. It says which objects the rule does not look at, although the rule runs.
	leavesOut func(Input) MissingData
	// skips is optional. It says which missing data could only have led to a warning, and so leaves the rule checked.
	skips func(Input) MissingData
	find  func(Input) []Finding
}

// Subjects is a set of the sorts of things that findings are about.
type Subjects int

// These are the subjects that an exemption can name.
const (
	Nodes   Subjects = 1 << iota // The nodes that a nodeSelector selects.
	Objects                      // The objects that a finding names.
)

// Has reports whether the set holds any of the others.
func (s Subjects) Has(others Subjects) bool { return s&others != 0 }

// targets says which targets a rule judges.
type targets int

const (
	namedTargets              targets = iota // Any target whose version is known.
	minorTargets                             // The same, except for patch updates.
	allTargets                               // Any target, even if its version is not known.
	singleArchitectureTargets                // Any image that states one architecture, even if its version is not known.
)

type kinds = []*kind.Resource

var thePolicy = kinds{cluster.PolicyKind.Resource}

// withoutCurrentVersion is the cannotRun function of the rules that read the status of the ClusterVersion.
func withoutCurrentVersion(in Input) Cause {
	if in.Current.IsZero() {
		return NoCurrentVersion
	}
	return NothingMissing
}

// Run returns what the rule finds in the data that is available, and what data is missing.
// The findings may be shared with other callers, and must not be changed.
func (r Rule) Run(in Input) ([]Finding, MissingData) {
	in.rule = r.Name
	if cause := r.whyNotRun(in); cause != NothingMissing {
		return nil, MissingData{Cause: cause}
	}
	missing := r.MissingIn(in.Cluster)
	if missing.Cause == NothingMissing && r.leavesOut != nil {
		missing = r.leavesOut(in)
	}
	followsRollout := r.stopsRollouts() && in.followsRollout()
	if !followsRollout && (!r.Exempts.Has(Nodes) || in.Phase == update.InProgress) {
		return r.findings(in, false), missing
	}
	asked := questionOf(in)
	if followsRollout {
		asked.follows = lastUpdateOf(in)
	}
	return cluster.Memoized(in.Cluster, asked, func() []Finding { return r.findings(in, followsRollout) }), missing
}

// question is everything that a rule about nodes may read of an update that has not started.
// These rules can have thousands of findings, so the findings are computed once for each question.
type question struct {
	rule         string
	current      release.Version
	target       release.Version
	architecture string
	unfinished   bool
	// follows is set only if the findings include the blockers of the update in progress.
	follows lastUpdate
}

func questionOf(in Input) question {
	return question{rule: in.rule, current: in.Current, target: in.Target, architecture: in.Architecture, unfinished: in.IsUnfinished()}
}

// findNotExempt returns what the rule finds, without the nodes and objects that are exempt.
func (r Rule) findNotExempt(in Input) []Finding {
	if r.Exempts.Has(Nodes) {
		in.nodes = in.Cluster.NodesFor(r.Name)
	}
	findings := r.find(in)
	if r.Exempts.Has(Objects) {
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return in.exemptsAll(f.Objects) })
	}
	return findings
}

// findings returns the findings that are not exempt, ready to be shown.
func (r Rule) findings(in Input, followsRollout bool) []Finding {
	findings := r.findNotExempt(in)
	if followsRollout {
		findings = withRolloutBlockers(findings, r.rolloutBlockers(in))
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

// exemptsAll reports whether there is at least one object, and every object is exempt from the rule that is running.
func (in Input) exemptsAll(objects []string) bool {
	for _, object := range objects {
		if !in.Cluster.Exempts(in.rule, object) {
			return false
		}
	}
	return len(objects) > 0
}

// MissingIn says which of the objects that the rule needs are missing from a snapshot.
func (r Rule) MissingIn(snapshot *cluster.Snapshot) MissingData {
	return MissingIn(snapshot.Coverage(r.needs...))
}

// Skips says which data is missing that the rule can do without.
func (r Rule) Skips(in Input) MissingData {
	in.rule = r.Name
	if r.skips == nil {
		return MissingData{}
	}
	return r.skips(in)
}

// Concerns reports whether the rule judges the update.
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

// NeedsTarget reports whether the rule can run only if the version of the target is known.
func (r Rule) NeedsTarget() bool { return r.targets == namedTargets || r.targets == minorTargets }

// Applies reports whether the policy gives the rule anything to check. Most rules always apply.
func (r Rule) Applies(in Input) bool { return r.applies == nil || r.applies(in) }

// readsOnlyTheRequest reports whether the findings of the rule can hold only what the caller sent.
func (r Rule) readsOnlyTheRequest() bool { return len(r.needs)+len(r.uses) == 0 }

func (r Rule) whyNotRun(in Input) Cause {
	switch {
	case in.Target.IsZero() && !in.AnyMinor && r.NeedsTarget():
		return NoTarget
	case slices.Contains(in.Cluster.MaskedFor, r.Name):
		return MaskedLabels
	case r.cannotRun != nil:
		return r.cannotRun(in)
	default:
		return NothingMissing
	}
}
