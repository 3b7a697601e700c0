// Package rules holds the checks, one to a file. A rule reports what it finds;
// what that means for a request is for package policy to say.
package rules

import (
	"cmp"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
)

// All lists the rules in the order in which their findings are shown.
var All = []Rule{
	UnknownTarget,
	downgrade,
	minorSkip,
	AllowedVersions,
	unfinishedUpdate,
	notUpgradeable,
	KubeletSkew,
	UnpooledNodes,
	stalledPool,
	pausedPool,
	RHELWorkers,
}

// Names returns the name of every rule.
func Names() []string {
	names := make([]string, len(All))
	for i, rule := range All {
		names[i] = rule.Name
	}
	return names
}

// Input is all that a rule may read.
type Input struct {
	cluster.Update
	Cluster *cluster.Snapshot
	// Allowed is nil unless the policy limits versions.
	Allowed *release.Range

	// nodes are those that are not exempt from the rule at hand.
	nodes cluster.Nodes
}

// Rule is one named check.
type Rule struct {
	Name string
	// ReadsNodes is set for the rules that nodes can be exempt from.
	ReadsNodes bool

	readsPools bool
	// lacks, if set, says what else the rule needs and does not have.
	lacks func(Input) string
	find  func(Input) []Finding
}

// Check returns the rule's findings, or else why it cannot be checked.
func (r Rule) Check(in Input) (findings []Finding, whyNot string) {
	if whyNot := r.whyNot(in); whyNot != "" {
		return nil, whyNot
	}
	if r.ReadsNodes {
		in.nodes = in.Cluster.NodesFor(r.Name)
	}
	findings = r.find(in)
	for i := range findings {
		findings[i].Rule = r.Name
		findings[i].sanitize()
	}
	return findings, ""
}

func (r Rule) whyNot(in Input) string {
	var noNodes, noPools, lacking string
	switch {
	case in.Target.IsZero() && r.Name != UnknownTarget.Name:
		return "the target's version is not known"
	case slices.Contains(in.Cluster.MaskedFor, r.Name):
		return "node labels that an exemption selects on are masked"
	}
	if r.ReadsNodes {
		noNodes = in.Cluster.WhyNoNodes
	}
	if r.readsPools {
		noPools = in.Cluster.WhyNoPools
	}
	if r.lacks != nil {
		lacking = r.lacks(in)
	}
	return cmp.Or(noNodes, noPools, lacking)
}
