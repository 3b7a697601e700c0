// Package rules holds the checks, one to a file. A rule reports what it finds;
// what that means for a request is for package policy to say.
package rules

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// All lists the rules in the order in which their findings are shown. The rule unhealthy-operators
// has to follow stalled-pool, since it is told whether that one blocks.
var All = []Rule{
	UnknownTarget,
	wrongArchitecture,
	Downgrade,
	minorSkip,
	AllowedVersions,
	unfinishedUpdate,
	notUpgradeable,
	KubeletSkew,
	UnpooledNodes,
	StalledPool,
	PausedPool,
	rhelWorkers,
	BlockedDrain,
	unhealthyOperators,
	blockingWebhook,
	removedAPIs,
	incompatibleAddons,
	notRecommended,
	preRelease,
	forcedUpdate,
	MaintenanceWindow,
}

// Names returns the name of every rule.
func Names() []string { return namesOf(func(Rule) bool { return true }) }

// NamesExempting returns the names of the rules that any of the subjects can be exempt from.
func NamesExempting(subjects Subjects) []string {
	return namesOf(func(rule Rule) bool { return rule.Exempts.Has(subjects) })
}

func namesOf(test func(Rule) bool) []string {
	var names []string
	for _, rule := range All {
		if test(rule) {
			names = append(names, rule.Name)
		}
	}
	return names
}

// Kinds returns every kind that any rule reads.
func Kinds() []*kind.Resource { return KindsOf(All) }

// KindsOf returns the kinds that it takes to judge an update by these rules, less the ClusterVersion and the signatures.
func KindsOf(rules []Rule) []*kind.Resource {
	all := kinds{cluster.PolicyKind.Resource, cluster.InfrastructureKind.Resource}
	for _, rule := range rules {
		for _, resource := range slices.Concat(rule.needs, rule.uses) {
			if !slices.Contains(all, resource) {
				all = append(all, resource)
			}
		}
	}
	return all
}
