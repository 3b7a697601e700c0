package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Downgrade is the rule downgrade. It finds a target that is older than the current release.
// OpenShift does not support a downgrade, but it attempts a downgrade that is forced.
// The usual causes are a wrong digest, and a GitOps tool that applies an old version again after an emergency patch update.
//
// Fields read:
//   - ClusterVersion: spec.desiredUpdate, status.desired.version and status.history
var Downgrade = Rule{
	Name:          "downgrade",
	JudgesRequest: true,
	phases:        update.Requested,
	cannotRun:     withoutCurrentVersion,
	find:          findDowngrade,
}

// TargetOlder is the reason of downgrade.
const TargetOlder Reason = "TargetOlder"

func findDowngrade(in Input) []Finding {
	if !in.GoesBack() {
		return nil
	}
	return []Finding{{
		Reason:  TargetOlder,
		Certain: true,
		Message: fmt.Sprintf("Version %s is older than the current version, %s. OpenShift does not support downgrades.", in.Target, in.Current),
		Fix:     downgradeFix(in),
	}}
}

func downgradeFix(in Input) Fix {
	return Fix{{Text: fmt.Sprintf(`Request %s or later. In a manifest, set spec.desiredUpdate to {version: %[1]s, image: "", force: false}.`, in.Current)}}
}
