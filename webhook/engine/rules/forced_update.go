package rules

import "github.com/upgrade-guard/upgrade-guard/webhook/engine/update"

// The rule forced-update finds a forced request if the policy forbids force.
// A forced update skips the verification of the release signature and all of OpenShift's own precondition checks.
//
// Fields read:
//   - UpgradePolicy: spec.forbidForce
//   - ClusterVersion: spec.desiredUpdate.force, in the request and as it is stored
var forcedUpdate = Rule{
	Name:          "forced-update",
	JudgesRequest: true,
	phases:        update.Requested,
	targets:       allTargets,
	needs:         thePolicy,
	applies:       func(in Input) bool { return in.ForbidForce && in.Request.Force },
	find:          findForcedUpdate,
}

// ForceForbidden is the reason of forced-update.
const ForceForbidden Reason = "ForceForbidden"

func findForcedUpdate(in Input) []Finding {
	if !in.ForbidForce || !in.Request.Force {
		return nil
	}
	message := "The policy forbids forced updates. Force skips the verification of the release signature and all of OpenShift's own precondition checks."
	fix := "Repeat the request without --force. In a manifest, set force: false."
	if in.StoredRequest().Force {
		message += " An earlier request left force: true in spec.desiredUpdate."
		fix = "Set force: false in your manifest or patch, because the cluster otherwise keeps the earlier value. Or run oc adm upgrade without --force, which resets the field."
	}
	return []Finding{{
		Reason:  ForceForbidden,
		Certain: true,
		Message: message,
		Fix:     Fix{{Text: fix}},
	}}
}
