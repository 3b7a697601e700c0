package policy

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// ReasonPlaceholder stands for the reason in printed commands, and is none.
const ReasonPlaceholder = "..."

// AllRules stands for every rule in an override.
const AllRules = "all"

// Override is an admin's acceptance of named risks for one target.
// Whether the admin has the right to it is for Decide to find out.
type Override struct{ target, rules, reason, from string }

// OverrideIn reads the override, whole or not, from a ClusterVersion's annotations.
func OverrideIn(annotations map[string]string) Override {
	return Override{
		target: annotations[v1alpha1.OverrideAnnotation],
		rules:  annotations[v1alpha1.OverrideRulesAnnotation],
		reason: annotations[v1alpha1.OverrideReasonAnnotation],
		from:   annotations[v1alpha1.OverrideFromAnnotation],
	}
}

// WrittenOver reports whether any part was set or changed. Removing one makes the guard stricter, and so is no write,
// except that removing only the release that it is from would revive a lapsed override.
func (o Override) WrittenOver(old Override) bool {
	written := func(now, before string) bool { return now != "" && now != before }
	removesOnlyFrom := o.from == "" && old.from != "" && o.target != ""
	return written(o.target, old.target) ||
		written(o.rules, old.rules) ||
		written(o.reason, old.reason) ||
		written(o.from, old.from) ||
		removesOnlyFrom
}

// Target returns the version or image that the override is for, fit to be shown and recorded.
func (o Override) Target() string { return Sanitized(o.target) }

// Rules returns the rules as the override lists them, fit to be shown and recorded.
func (o Override) Rules() string { return Sanitized(o.rules) }

// Reason returns the reason, fit to be shown and recorded.
func (o Override) Reason() string { return Sanitized(o.reason) }

// CoversAll reports whether the override names all rules.
func (o Override) CoversAll() bool { return strings.TrimSpace(o.rules) == AllRules }

// Waives returns the rules that the override waives in a request, and what is wrong with it, if anything.
// An override that is absent waives nothing and has no fault.
func (o Override) Waives(request configv1.Update) (waived []string, fault string) {
	missing := o.missingAnnotations()
	switch {
	case o == Override{}:
		return nil, ""
	case len(missing) > 0:
		return nil, "it lacks " + text.List(missing, len(missing))
	case strings.TrimSpace(o.reason) == ReasonPlaceholder:
		return nil, fmt.Sprintf("its reason is still the placeholder %q", ReasonPlaceholder)
	case o.target != request.Version && o.target != request.Image:
		return nil, fmt.Sprintf("it is for %q, which is not the exact version or image in this request", Sanitized(o.target))
	case o.CoversAll():
		return rules.Names(), ""
	}
	var unknown []string
	for name := range strings.SplitSeq(o.rules, ",") {
		name = strings.TrimSpace(name)
		if slices.Contains(rules.Names(), name) {
			waived = append(waived, name)
		} else if name != "" {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 || len(waived) == 0 {
		fault = fmt.Sprintf("%q in %s is not a rule's name", Sanitized(strings.Join(unknown, ",")), v1alpha1.OverrideRulesAnnotation)
	}
	return waived, fault
}

// missingAnnotations returns the keys of the required annotations that are absent or blank.
func (o Override) missingAnnotations() []string {
	var missing []string
	require := func(key, value string) {
		if strings.TrimSpace(value) == "" {
			missing = append(missing, key)
		}
	}
	require(v1alpha1.OverrideAnnotation, o.target)
	require(v1alpha1.OverrideRulesAnnotation, o.rules)
	require(v1alpha1.OverrideReasonAnnotation, o.reason)
	return missing
}
