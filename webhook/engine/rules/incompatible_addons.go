package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// incompatibleAddons finds OLM operators that do not support the target's minor. For the next minor OLM itself
// sets Upgradeable=False, so this only warns. What it adds is the later hops of a plan.
var incompatibleAddons = Rule{
	Name:      "incompatible-addons",
	Exempts:   Objects,
	OnlyWarns: true,
	phases:    update.Requested | update.LaterHop,
	needs:     kinds{cluster.AddonKind.Resource},
	find:      findIncompatibleAddons,
}

func findIncompatibleAddons(in Input) []Finding {
	var findings []Finding
	for _, addon := range cluster.AddonKind.In(in.Cluster.Listings) {
		switch {
		case addon == nil || supports(addon, in.Target.Minor()):
			continue
		case addon.Fault != "" && in.IsPatch(): // A limit that cannot be read holds back only minor updates.
			continue
		case in.Phase == update.LaterHop && !supports(addon, in.Current.Minor()): // An earlier hop has had it replaced.
			continue
		}
		message := fmt.Sprintf("operator %s supports OpenShift only up to %s, so not %s.", addon, addon.Newest, in.Target)
		if addon.Fault != "" {
			message = fmt.Sprintf("operator %s has no valid olm.maxOpenShiftVersion%s, so OLM holds back every minor update.", addon, inBrackets(addon.Fault))
		}
		findings = append(findings, Finding{
			Message: message,
			Fix: Fix{{
				Text:    "update the operator to a version that supports " + in.Target.Minor().String() + ", or uninstall it. To see its channel:",
				Command: onObjects("get", "subscriptions.operators.coreos.com", addon.Namespace, nil),
			}},
			Objects: []string{addon.String()},
		})
	}
	return findings
}

// supports compares steps along the release train where it can, since 4.23 and 5.0 are the same step.
func supports(addon *cluster.Addon, minor release.Minor) bool {
	sameStep := addon.Newest.IsKnown() && minor.StepsFrom(addon.Newest) == 0
	return addon.Fault == "" && (sameStep || !addon.Newest.Before(minor))
}
