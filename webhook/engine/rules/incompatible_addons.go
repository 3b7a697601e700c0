package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule incompatible-addons finds OLM operators that do not support the minor version of the target,
// and OLM operators that have failed.
// The rule only warns, because OLM itself sets Upgradeable=False for the next minor update.
// Unlike OLM, the rule also checks the later hops of a plan.
//
// Fields read:
//   - ClusterServiceVersion: the property olm.maxOpenShiftVersion in metadata.annotations, status.phase and status.reason
var incompatibleAddons = Rule{
	Name:      "incompatible-addons",
	Exempts:   Objects,
	OnlyWarns: true,
	phases:    update.Requested | update.LaterHop,
	needs:     kinds{cluster.AddonKind.Resource},
	find:      findIncompatibleAddons,
}

// These are the reasons of incompatible-addons.
const (
	MaxVersionExceeded Reason = "MaxVersionExceeded"
	MaxVersionInvalid  Reason = "MaxVersionInvalid"
	AddonFailed        Reason = "AddonFailed"
)

func findIncompatibleAddons(in Input) []Finding {
	var findings []Finding
	for _, addon := range cluster.AddonKind.In(in.Cluster.Listings) {
		if addon == nil {
			continue
		}
		if addon.Failed && in.Phase != update.LaterHop {
			findings = append(findings, failedAddon(addon))
		}
		if !isIncompatible(in, addon) {
			continue
		}
		reason, needed := MaxVersionExceeded, "supports "+in.Target.Minor().String()
		if addon.Fault != "" {
			reason, needed = MaxVersionInvalid, "has a valid olm.maxOpenShiftVersion"
		}
		findings = append(findings, Finding{
			Reason:  reason,
			Objects: []string{addon.String()},
			Message: describeAddon(in, addon, reason),
			Fix: Fix{{
				Text:    "Update the operator to a version that " + needed + ", or uninstall it. To see its channel, run:",
				Command: onObjects("get", "subscriptions.operators.coreos.com", addon.Namespace, nil),
			}},
		})
	}
	return findings
}

func failedAddon(addon *cluster.Addon) Finding {
	return Finding{
		Reason:  AddonFailed,
		Objects: []string{addon.String()},
		Message: fmt.Sprintf("OLM operator %s is in the phase Failed%s. It may not work or update until it is repaired.", addon, inBrackets(addon.FailureReason)),
		Fix: Fix{{
			Text:    "Repair or uninstall the operator before you update the cluster. To see why it failed, run:",
			Command: onObjects("describe", "clusterserviceversions.operators.coreos.com", addon.Namespace, []string{addon.Name}),
		}},
	}
}

func isIncompatible(in Input, addon *cluster.Addon) bool {
	switch {
	case addon.Fault != "" && in.IsPatch(): // An invalid limit prevents only minor updates.
		return false
	case in.Phase == update.LaterHop && !supports(addon, in.Current.Minor()): // An earlier hop has already reported this operator.
		return false
	default:
		return !supports(addon, in.Target.Minor())
	}
}

// supports reports whether the limit of an OLM operator allows a minor version. A limit of 4.23 allows 5.0, which is the same step.
func supports(addon *cluster.Addon, minor release.Minor) bool {
	if addon.Newest == nil {
		return addon.Fault == ""
	}
	sameStep := addon.Newest.IsKnown() && minor.StepsFrom(*addon.Newest) == 0
	return sameStep || !addon.Newest.Before(minor)
}

func describeAddon(in Input, addon *cluster.Addon, reason Reason) string {
	if reason == MaxVersionInvalid {
		return fmt.Sprintf("OLM operator %s has an invalid olm.maxOpenShiftVersion%s. OLM prevents every minor update while the value is invalid.", addon, inBrackets(addon.Fault))
	}
	if in.IsPatch() {
		return fmt.Sprintf("OLM operator %s supports OpenShift only up to %s, but the cluster already runs %s.", addon, addon.Newest, in.Target.Minor())
	}
	return fmt.Sprintf("OLM operator %s does not support %s. OLM prevents minor updates past OpenShift %s, which is the last version that the operator supports.", addon, in.Target, addon.Newest)
}
