package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// AllowedVersions is the rule allowed-versions. It finds a target that the policy does not allow.
// The rule must not prevent a repair. It only warns about a patch update if the current version is not allowed either,
// or if the constraint cannot be parsed.
//
// Fields read:
//   - UpgradePolicy: spec.allowedVersions
//   - ClusterVersion: status.desired.version
var AllowedVersions = Rule{
	Name:          "allowed-versions",
	JudgesRequest: true,
	phases:        update.Requested | update.LaterHop,
	needs:         thePolicy,
	applies:       func(in Input) bool { return in.Allowed != nil },
	find:          findDisallowedVersion,
}

// These are the reasons of allowed-versions.
const (
	VersionNotAllowed      Reason = "VersionNotAllowed"
	AllowedVersionsInvalid Reason = "AllowedVersionsInvalid"
)

func findDisallowedVersion(in Input) []Finding {
	if in.Allowed == nil || in.Allowed.Contains(in.Target) {
		return nil
	}
	if in.Allowed.Err != nil {
		return []Finding{{
			Reason:  AllowedVersionsInvalid,
			Certain: !in.IsPatch(),
			Message: fmt.Sprintf("Version %s cannot be checked against the policy. The value %q of spec.allowedVersions is not valid (%v).",
				in.Target, in.Allowed.Text, in.Allowed.Err),
			Fix: Fix{{Text: `Set spec.allowedVersions to a constraint such as "<4.21, !=4.20.3":`, Command: editPolicy}},
		}}
	}
	alreadyOutside := !in.Current.IsZero() && in.Target.Minor() == in.Current.Minor() && !in.Allowed.Contains(in.Current)

	message := fmt.Sprintf("Version %s is outside the policy's allowedVersions %q.", in.Target, in.Allowed.Text)
	if alreadyOutside {
		message += fmt.Sprintf(" The current version, %s, is also outside that range.", in.Current)
	}
	return []Finding{{
		Reason:  VersionNotAllowed,
		Certain: !alreadyOutside,
		Message: message,
		Fix:     Fix{{Text: "Choose an allowed version, or ask the owner of the policy to change spec.allowedVersions:", Command: editPolicy}},
	}}
}
