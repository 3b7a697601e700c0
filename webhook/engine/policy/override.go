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

// ReasonPlaceholder stands for the reason in printed commands. It is not accepted as a reason.
const ReasonPlaceholder = "..."

// AllRules stands for every rule in an override.
const AllRules = "all"

// Override records that an admin accepts the findings of some rules for one target.
// Its fields are the values of the annotations. Decide checks whether the user has permission to use it.
type Override struct {
	Target string `json:"target"`
	From   string `json:"from"`
	Rules  string `json:"rules"`
	Reason string `json:"reason"`
}

// OverrideIn reads the override from the annotations of a ClusterVersion. The override may be incomplete.
func OverrideIn(annotations map[string]string) Override {
	return Override{
		Target: annotations[v1alpha1.OverrideAnnotation],
		From:   annotations[v1alpha1.OverrideFromAnnotation],
		Rules:  annotations[v1alpha1.OverrideRulesAnnotation],
		Reason: annotations[v1alpha1.OverrideReasonAnnotation],
	}
}

// WrittenOver reports whether any annotation was set or changed. Removing an annotation makes the guard stricter,
// so it is not a write. The exception is removing only override-from, which would make an expired override valid again.
func (o Override) WrittenOver(old Override) bool {
	written := func(now, before string) bool { return now != "" && now != before }
	removesOnlyFrom := o.From == "" && old.From != "" && o.Target != ""
	return written(o.Target, old.Target) ||
		written(o.Rules, old.Rules) ||
		written(o.Reason, old.Reason) ||
		written(o.From, old.From) ||
		removesOnlyFrom
}

// Summary returns a copy of the override that is short and safe enough to show and to record.
func (o Override) Summary() Override {
	for _, value := range []*string{&o.Target, &o.From, &o.Rules, &o.Reason} {
		*value = rules.Plain(text.Short(*value))
	}
	return o
}

// CoversAll reports whether the override names all rules.
func (o Override) CoversAll() bool { return strings.TrimSpace(o.Rules) == AllRules }

// Waives returns the rules that the override waives in a request, and what is wrong with it, if anything.
// An override that is absent waives nothing and has no problem.
func (o Override) Waives(request configv1.Update) (waived []string, problem string) {
	missing := o.missingAnnotations()
	switch {
	case o == Override{}:
		return nil, ""
	case len(missing) > 0:
		return nil, "the override needs the " + text.Named("annotation", missing)
	case strings.TrimSpace(o.Reason) == ReasonPlaceholder:
		return nil, fmt.Sprintf("the reason is still the placeholder %q", ReasonPlaceholder)
	case o.Target != request.Version && o.Target != request.Image:
		return nil, fmt.Sprintf("the override is for %q, which is not the exact version or image in this request", text.Short(o.Target))
	case o.CoversAll():
		return rules.Names(), ""
	}
	var unknown []string
	for name := range strings.SplitSeq(o.Rules, ",") {
		name = strings.TrimSpace(name)
		if slices.Contains(rules.Names(), name) {
			waived = append(waived, name)
		} else if name != "" {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 || len(waived) == 0 {
		problem = fmt.Sprintf("%q in %s is not the name of a rule", text.Short(strings.Join(unknown, ",")), v1alpha1.OverrideRulesAnnotation)
	}
	return waived, problem
}

// missingAnnotations returns the keys of the required annotations that are absent or blank.
func (o Override) missingAnnotations() []string {
	var missing []string
	require := func(key, value string) {
		if strings.TrimSpace(value) == "" {
			missing = append(missing, key)
		}
	}
	require(v1alpha1.OverrideAnnotation, o.Target)
	require(v1alpha1.OverrideRulesAnnotation, o.Rules)
	require(v1alpha1.OverrideReasonAnnotation, o.Reason)
	return missing
}
