package rules

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// Input is all that a rule may read.
type Input struct {
	cluster.Update
	Cluster *cluster.Snapshot
	// Allowed is nil unless the policy limits versions.
	Allowed *release.Range
	// Calendar is nil unless the policy has windows or freezes.
	Calendar    *calendar.Calendar
	ForbidForce bool

	// rule is the name of the rule at hand, and nodes are those that are not exempt from it.
	rule  string
	nodes cluster.Nodes
}

// Rule is one named check.
type Rule struct {
	Name string
	// ReadsNodes is set for the rules that nodes can be exempt from.
	ReadsNodes bool
	// NamesObjects is set for the rules that other objects can be exempt from.
	NamesObjects bool
	// Further is set for a rule that is skipped when its data is missing. A core rule is then not checked.
	Further bool

	// needs are the kinds without which the rule can miss a fault. Those that it uses only add detail.
	needs, uses kinds
	// needsNoTarget is set for a rule that runs even if the target cannot be named.
	needsNoTarget bool
	// stopsUpdates is set for a rule whose findings also concern an update that has begun.
	stopsUpdates bool
	// looksAhead is set for a rule that can tell from today's cluster what a later hop of a plan will meet.
	looksAhead bool
	// onlyMinor is set for a rule that a patch has no need of, so that its data is not missed either.
	onlyMinor bool
	// onlyWarns is set for a rule that blocks only if the policy makes it strict.
	onlyWarns bool
	// readsOnlyVersions is set for a rule that reads no more of a request than Current, Target and IsUnfinished.
	// Its findings, which can be many, are then worked out once for each snapshot and target.
	readsOnlyVersions bool
	// applies, if set, tells whether the policy gives the rule anything to check.
	applies func(Input) bool
	// lacks, if set, says what else the rule needs and does not have.
	lacks func(Input) string
	find  func(Input) []Finding
}

type kinds = []*cluster.Resource

var (
	nodesAndPools = kinds{cluster.NodeKind.Resource, cluster.PoolKind.Resource}
	thePolicy     = kinds{cluster.PolicyKind.Resource}
)

// Run returns what the rule finds in the data that there is, and how much of the data that it needs was known.
// The findings may be shared with other callers.
func (r Rule) Run(in Input) ([]Finding, cluster.Coverage) {
	if why := r.cannotRun(in); why != "" {
		return nil, cluster.Coverage{Extent: cluster.Missing, Why: why}
	}
	if !r.readsOnlyVersions || in.Underway {
		return r.findings(in), r.Coverage(in.Cluster)
	}
	type question struct {
		rule            string
		current, target release.Version
		unfinished      bool
	}
	asked := question{r.Name, in.Current, in.Target, in.IsUnfinished()}
	return cluster.Memoized(in.Cluster, asked, func() []Finding { return r.findings(in) }), r.Coverage(in.Cluster)
}

// findings returns what the rule finds, less what is exempt, and safe to show.
func (r Rule) findings(in Input) []Finding {
	in.rule = r.Name
	if r.ReadsNodes {
		in.nodes = in.Cluster.NodesFor(r.Name)
	}
	findings := slices.DeleteFunc(r.find(in), func(f Finding) bool {
		return len(f.Objects) > 0 && !slices.ContainsFunc(f.Objects, func(object string) bool { return !in.Cluster.Exempts(r.Name, object) })
	})
	for i := range findings {
		findings[i].Rule = r.Name
		findings[i].sanitize()
		if in.Cluster.IsAnonymous() && !r.readsOnlyTheRequest() {
			findings[i] = findings[i].anonymous()
		}
	}
	return findings
}

// Check returns the rule's findings, and why it could not be checked in full, if it could not.
func (r Rule) Check(in Input) (findings []Finding, whyNot string) {
	findings, coverage := r.Run(in)
	return slices.Clone(findings), coverage.Why
}

// Coverage returns the worst coverage among the kinds that the rule needs.
func (r Rule) Coverage(snapshot *cluster.Snapshot) cluster.Coverage {
	return snapshot.WorstCoverage(r.needs)
}

// OnlyWarns reports whether none of the rule's findings blocks, unless the policy makes it strict.
func (r Rule) OnlyWarns() bool { return r.onlyWarns }

// Concerns reports whether the rule is one to judge the update by.
func (r Rule) Concerns(update cluster.Update) bool {
	switch {
	case update.Underway:
		return r.stopsUpdates
	case update.Ahead:
		return r.looksAhead
	default:
		return !r.onlyMinor || !update.IsPatch()
	}
}

// NeedsTarget reports whether the rule cannot run unless the target's version is known.
func (r Rule) NeedsTarget() bool { return !r.needsNoTarget }

// Applies reports whether the policy gives the rule anything to check. Most rules always apply.
func (r Rule) Applies(in Input) bool { return r.applies == nil || r.applies(in) }

// readsOnlyTheRequest reports whether the rule's findings can hold nothing but what the caller sent.
func (r Rule) readsOnlyTheRequest() bool { return len(r.needs)+len(r.uses) == 0 }

func (r Rule) cannotRun(in Input) string {
	switch {
	case in.Target.IsZero() && !r.needsNoTarget:
		return NoTarget
	case slices.Contains(in.Cluster.MaskedFor, r.Name):
		return "node labels that an exemption selects on are masked"
	case r.lacks != nil:
		return r.lacks(in)
	default:
		return ""
	}
}

// NoTarget is why a rule cannot run when unknown-target has a finding.
const NoTarget = "the target's version is not known"
