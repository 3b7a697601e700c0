package random

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// These are open, closed or broken whenever the tests run, but for one minute in four years.
var (
	windows = []v1alpha1.Window{
		{Schedule: "0 0 29 2 *", Duration: "1m", TimeZone: "Europe/Berlin"}, {Schedule: "0 * * * *", Duration: "2h"}, {Schedule: hostile, Duration: "1h"},
	}
	freezes = []v1alpha1.Freeze{
		{From: "2000-01-01T00:00:00Z", Until: "2001-01-01T00:00:00Z"},
		{From: "2000-01-01T00:00:00Z", Until: "2999-01-01T00:00:00Z", Reason: "stocktaking" + hostile}, {From: hostile, Until: hostile},
	}
)

// Policy draws a policy that the API server would store.
func Policy(t *rapid.T) v1alpha1.UpgradePolicySpec {
	spec := v1alpha1.UpgradePolicySpec{
		Mode:            oneOf(t, "mode", "", v1alpha1.Enforce, v1alpha1.Audit),
		AllowedVersions: oneOf(t, "allowed", nil, new("<4.15"), new(">=5"), new(hostile)),
		ForbidForce:     rapid.Bool().Draw(t, "forbid force"),
	}
	if rapid.Bool().Draw(t, "calendar") {
		spec.Windows = some(t, "windows", windows)
		spec.Freezes = some(t, "freezes", freezes)
	}
	for _, name := range Rules(t) {
		setting := v1alpha1.RuleSetting{
			Name:        name,
			Strict:      rapid.Bool().Draw(t, "strict"),
			Overridable: oneOf(t, "overridable", nil, new(false), new(true)),
		}
		setting.Mode = oneOf(t, "rule mode", v1alpha1.Audit, "", v1alpha1.Enforce, v1alpha1.Disabled)
		if name != rules.UnknownTarget.Name || setting.Mode != v1alpha1.Disabled {
			spec.Rules = append(spec.Rules, setting)
		}
	}
	spec.Exemptions = rapid.SliceOfN(rapid.Custom(Exemption), 0, 2).Draw(t, "exemptions")
	return spec
}

// Exemption draws an exemption of nodes or of objects, which may have expired.
func Exemption(t *rapid.T) v1alpha1.Exemption {
	var exemption v1alpha1.Exemption
	if rapid.Bool().Draw(t, "by objects") {
		exemption = fixture.ExemptObjects(oneOf(t, "pattern", "*", "*/*", "shop/*", "worker", "["),
			oneOf(t, "rule", rules.NamesExempting(rules.Objects)...))
	} else {
		exemption = fixture.Exempt(oneOf(t, "role", roles...), oneOf(t, "rule", rules.NamesExempting(rules.Nodes)...))
	}
	if year := oneOf(t, "expires", 0, 2999, 2001); year != 0 {
		exemption.Expires = new(metav1.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
	}
	return exemption
}

// Rules draws the names of a few rules, or of about half of them.
func Rules(t *rapid.T) []string {
	if rapid.Bool().Draw(t, "many rules") {
		return aboutHalf(t, "rule", rules.Names())
	}
	return some(t, "rules", rules.Names())
}
