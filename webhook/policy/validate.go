package policy

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

// Validate checks a policy from a file for the faults that the API server refuses in a stored one.
func Validate(policy *v1alpha1.UpgradePolicy) error {
	faults := validateSpec(policy.Spec)
	if policy.Name != v1alpha1.PolicyName {
		faults = append(faults, field.NotSupported(field.NewPath("metadata", "name"), policy.Name, []string{v1alpha1.PolicyName}))
	}
	return faults.ToAggregate()
}

func validateSpec(spec v1alpha1.UpgradePolicySpec) field.ErrorList {
	var faults field.ErrorList
	oneOf := func(path *field.Path, value string, allowed ...string) {
		if !slices.Contains(allowed, value) {
			faults = append(faults, field.NotSupported(path, value, allowed))
		}
	}
	require := func(path *field.Path, present bool) {
		if !present {
			faults = append(faults, field.Required(path, "must not be empty"))
		}
	}
	mode := func(path *field.Path, mode v1alpha1.Mode, others ...string) {
		oneOf(path, string(cmp.Or(mode, v1alpha1.Enforce)), append([]string{string(v1alpha1.Enforce), string(v1alpha1.Audit)}, others...)...)
	}

	root := field.NewPath("spec")
	mode(root.Child("mode"), spec.Mode)
	for i, setting := range spec.Rules {
		path := root.Child("rules").Index(i)
		oneOf(path.Child("name"), setting.Name, rules.Names()...)
		if slices.ContainsFunc(spec.Rules[:i], func(s v1alpha1.RuleSetting) bool { return s.Name == setting.Name }) {
			faults = append(faults, field.Duplicate(path.Child("name"), setting.Name))
		}
		if setting.Name == rules.UnknownTarget.Name {
			mode(path.Child("mode"), setting.Mode)
		} else {
			mode(path.Child("mode"), setting.Mode, string(v1alpha1.Disabled))
		}
	}
	for i, exemption := range spec.Exemptions {
		path := root.Child("exemptions").Index(i)
		require(path.Child("nodeSelector"), len(exemption.NodeSelector.MatchLabels)+len(exemption.NodeSelector.MatchExpressions) > 0)
		require(path.Child("reason"), strings.TrimSpace(exemption.Reason) != "")
		require(path.Child("rules"), len(exemption.Rules) > 0)
		for j, name := range exemption.Rules {
			oneOf(path.Child("rules").Index(j), name, nodeRules()...)
			if slices.Contains(exemption.Rules[:j], name) {
				faults = append(faults, field.Duplicate(path.Child("rules").Index(j), name))
			}
		}
	}
	return faults
}

func nodeRules() []string {
	var names []string
	for _, rule := range rules.All {
		if rule.ReadsNodes {
			names = append(names, rule.Name)
		}
	}
	return names
}
