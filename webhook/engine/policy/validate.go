package policy

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// Validate checks a policy from a file for the errors that the API server would refuse.
func Validate(policy *v1alpha1.UpgradePolicy) error {
	f := fieldErrors(validateSpec(policy.Spec))
	f.oneOf(field.NewPath("metadata", "name"), policy.Name, v1alpha1.PolicyName)
	// Earlier schemas admitted an empty constraint, so a policy that a cluster has stored must still be readable.
	// New then reports it as a constraint that does not parse.
	wasStored := policy.UID != "" || policy.ResourceVersion != "" || !policy.CreationTimestamp.IsZero()
	if allowed := policy.Spec.AllowedVersions; allowed != nil && *allowed == "" && !wasStored {
		f = append(f, field.Required(field.NewPath("spec", "allowedVersions"), "must not be empty: quote a constraint that starts with !, or remove the field"))
	}
	return field.ErrorList(f).ToAggregate()
}

// fieldErrors collects what the schema would refuse. The limits here repeat the markers on the API types, and a test checks that the two agree.
type fieldErrors field.ErrorList

func (f *fieldErrors) add(failed bool, err *field.Error) {
	if failed {
		*f = append(*f, err)
	}
}

func (f *fieldErrors) oneOf(path *field.Path, value string, allowed ...string) {
	f.add(!slices.Contains(allowed, value), field.NotSupported(path, value, allowed))
}

func (f *fieldErrors) mode(path *field.Path, mode v1alpha1.Mode, others ...string) {
	f.oneOf(path, string(cmp.Or(mode, v1alpha1.Enforce)), append([]string{string(v1alpha1.Enforce), string(v1alpha1.Audit)}, others...)...)
}

func (f *fieldErrors) maxLength(path *field.Path, value string, limit int) {
	f.add(utf8.RuneCountInString(value) > limit, field.TooLong(path, "", limit))
}

func (f *fieldErrors) maxItems(path *field.Path, items, limit int) {
	f.add(items > limit, field.TooMany(path, items, limit))
}

func (f *fieldErrors) text(path *field.Path, value string, limit int) {
	f.add(strings.TrimSpace(value) == "", field.Required(path, "must not be empty"))
	f.maxLength(path, value, limit)
}

func validateSpec(spec v1alpha1.UpgradePolicySpec) field.ErrorList {
	var f fieldErrors
	root := field.NewPath("spec")
	f.mode(root.Child("mode"), spec.Mode)
	if spec.AllowedVersions != nil {
		f.maxLength(root.Child("allowedVersions"), *spec.AllowedVersions, 512)
	}
	f.maxItems(root.Child("windows"), len(spec.Windows), 32)
	for i, window := range spec.Windows {
		path := root.Child("windows").Index(i)
		f.text(path.Child("schedule"), window.Schedule, 256)
		f.text(path.Child("duration"), window.Duration, 64)
		f.maxLength(path.Child("timeZone"), window.TimeZone, 64)
	}
	f.maxItems(root.Child("freezes"), len(spec.Freezes), 64)
	for i, freeze := range spec.Freezes {
		path := root.Child("freezes").Index(i)
		f.text(path.Child("from"), freeze.From, 64)
		f.text(path.Child("until"), freeze.Until, 64)
		f.maxLength(path.Child("reason"), freeze.Reason, 1024)
	}
	for i, setting := range spec.Rules {
		path := root.Child("rules").Index(i)
		f.oneOf(path.Child("name"), setting.Name, rules.CommandNames()...)
		f.add(slices.ContainsFunc(spec.Rules[:i], func(s v1alpha1.RuleSetting) bool { return s.Name == setting.Name }), field.Duplicate(path.Child("name"), setting.Name))
		if setting.Name == rules.UnknownTarget.Name {
			f.mode(path.Child("mode"), setting.Mode)
		} else {
			f.mode(path.Child("mode"), setting.Mode, string(v1alpha1.Disabled))
		}
	}
	f.maxItems(root.Child("exemptions"), len(spec.Exemptions), 64)
	for i, exemption := range spec.Exemptions {
		f = append(f, validateExemption(root.Child("exemptions").Index(i), exemption)...)
	}
	return field.ErrorList(f)
}

func validateExemption(path *field.Path, exemption v1alpha1.Exemption) fieldErrors {
	var f fieldErrors
	byNode := len(exemption.NodeSelector.MatchLabels)+len(exemption.NodeSelector.MatchExpressions) > 0
	byObject := exemption.Objects != nil
	f.add(!byNode && !byObject, field.Required(path.Child("nodeSelector"), "must not be empty, unless there are objects"))
	f.add(byNode && byObject, field.Forbidden(path.Child("objects"), "an exemption has a nodeSelector or objects, not both"))
	f.add(byObject && len(exemption.Objects) == 0, field.Required(path.Child("objects"), "must not be empty"))
	for i, requirement := range exemption.NodeSelector.MatchExpressions {
		f.add(requirement.Key == "" || requirement.Operator == "", field.Required(path.Child("nodeSelector", "matchExpressions").Index(i), "needs a key and an operator"))
	}
	f.maxItems(path.Child("objects"), len(exemption.Objects), 64)
	for i, pattern := range exemption.Objects {
		f.text(path.Child("objects").Index(i), pattern, 512)
	}
	f.text(path.Child("reason"), exemption.Reason, 1024)
	if expires := exemption.Expires; expires != nil {
		f.add(expires.Year() < 1000, field.Invalid(path.Child("expires"), expires.Year(), "the year must have four digits"))
	}
	f.add(len(exemption.Rules) == 0, field.Required(path.Child("rules"), "must not be empty"))
	subjects := rules.Nodes
	if byObject {
		subjects = rules.Objects
	}
	exemptable := rules.NamesExempting(subjects)
	for i, name := range exemption.Rules {
		f.oneOf(path.Child("rules").Index(i), name, exemptable...)
		f.add(slices.Contains(exemption.Rules[:i], name), field.Duplicate(path.Child("rules").Index(i), name))
	}
	return f
}
