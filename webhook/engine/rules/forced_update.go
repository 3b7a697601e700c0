package rules

import "github.com/upgrade-guard/upgrade-guard/webhook/engine/update"

// forcedUpdate finds force where the policy forbids it. Force waives the release's signature and all of OpenShift's own checks.
var forcedUpdate = Rule{
	Name:          "forced-update",
	JudgesRequest: true,
	phases:        update.Requested,
	targets:       allTargets,
	needs:         thePolicy,
	applies:       func(in Input) bool { return in.ForbidForce && in.Request.Force },
	find:          findForcedUpdate,
}

func findForcedUpdate(in Input) []Finding {
	if !in.ForbidForce || !in.Request.Force {
		return nil
	}
	instruction := "ask again without --force, or with force: false in a manifest."
	if in.StoredRequest().Force {
		instruction += " An earlier request left force in spec.desiredUpdate, and a patch or an apply that leaves the field out inherits it."
	}
	return []Finding{{
		Certain: true,
		Message: "the request has force, which skips the check of the release's signature and all of OpenShift's own. The policy forbids that.",
		Fix:     Fix{{Text: instruction}},
	}}
}
