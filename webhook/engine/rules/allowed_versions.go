package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// AllowedVersions finds a target outside the policy's allowedVersions. A cluster that is already outside
// may still take patches, and so may one whose constraint does not parse: neither must keep a repair out.
var AllowedVersions = Rule{
	Name:          "allowed-versions",
	JudgesRequest: true,
	phases:        update.Requested | update.LaterHop,
	needs:         thePolicy,
	applies:       func(in Input) bool { return in.Allowed != nil },
	find:          findDisallowedVersion,
}

func findDisallowedVersion(in Input) []Finding {
	switch {
	case in.Allowed == nil || in.Allowed.Contains(in.Target):
		return nil
	case in.Allowed.Err != nil:
		return []Finding{{
			Certain: !in.IsPatch(),
			Message: fmt.Sprintf("%s cannot be checked against the policy, whose spec.allowedVersions %q does not parse (%v).",
				in.Target, in.Allowed.Text, in.Allowed.Err),
			Fix: Fix{{Text: `correct it, as in "<4.21, !=4.20.3":`, Command: editPolicy}},
		}}
	}
	message := fmt.Sprintf("%s is outside the policy's allowedVersions %q", in.Target, in.Allowed.Text)
	excused := !in.Current.IsZero() && in.Target.Minor() == in.Current.Minor() && !in.Allowed.Contains(in.Current)
	if excused {
		message += ", as is the cluster's " + in.Current.String()
	}
	return []Finding{{
		Certain: !excused,
		Message: message + ".",
		Fix:     Fix{{Text: "choose an allowed version, or have the policy's owner change it:", Command: editPolicy}},
	}}
}
