// Package rules holds the checks, each in a file of its own. A rule is a pure function that reports what it finds.
// Package policy decides what the findings mean for a request.
package rules

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// All lists the rules of the webhook, in the order in which their findings are shown. The order has no other effect.
var All = []Rule{
	refusedRequest,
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
	failingUpdate,
	unsupportedConfig,
	removedAPIs,
	incompatibleAddons,
	notRecommended,
	preRelease,
	forcedUpdate,
	MaintenanceWindow,
}

// OfCommands lists the rules of the webhook, and then those that only the commands run.
var OfCommands = append(slices.Clip(All), FiringAlerts)

// Names returns the name of every rule of the webhook.
func Names() []string { return namesOf(All, anyRule) }

// CommandNames returns the names of OfCommands. A policy can configure each of these rules.
func CommandNames() []string { return namesOf(OfCommands, anyRule) }

func anyRule(Rule) bool { return true }

// NamesExempting returns the names of the rules that any of the subjects can be exempt from.
func NamesExempting(subjects Subjects) []string {
	return namesOf(OfCommands, func(rule Rule) bool { return rule.Exempts.Has(subjects) })
}

func namesOf(rules []Rule, test func(Rule) bool) []string {
	var names []string
	for _, rule := range rules {
		if test(rule) {
			names = append(names, rule.Name)
		}
	}
	return names
}

// Kinds returns every resource type that any rule reads.
func Kinds() []*kind.Resource { return KindsOf(All) }

// CommandKinds returns every resource type that any command reads.
func CommandKinds() []*kind.Resource {
	return slices.Concat(kinds{cluster.VersionKind.Resource, cluster.SignatureKind.Resource}, Kinds(), cluster.PlanKinds)
}

// KindsOf returns the resource types that are needed to judge an update by these rules,
// except for the ClusterVersion and the release signatures.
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
