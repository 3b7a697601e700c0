package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Downgrade finds a target below the current release. OpenShift cannot go back, and with force it tries anyway.
// The usual causes are a mistaken digest, and Git re-applying an old version over an emergency patch.
var Downgrade = Rule{
	Name:          "downgrade",
	JudgesRequest: true,
	phases:        update.Requested,
	cannotRun:     withoutCurrentVersion,
	find:          findDowngrade,
}

func findDowngrade(in Input) []Finding {
	if !in.GoesBack() {
		return nil
	}
	return []Finding{{
		Certain: true,
		Message: fmt.Sprintf("%s is older than the cluster's %s, and OpenShift does not support going back.", in.Target, in.Current),
		Fix:     Fix{askForCurrent(in)},
	}}
}

func askForCurrent(in Input) Step {
	return Step{Text: fmt.Sprintf(`ask for %s or later. In a manifest, set spec.desiredUpdate to {version: %[1]s, image: "", force: false}.`, in.Current)}
}
