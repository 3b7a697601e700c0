package rules

import (
	"cmp"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// unfinishedUpdate finds that the newest history entry is Partial. A minor update on top of it
// would move the API server further from nodes that may not have started the last one.
// A patch only warns, since it is often the cure for the update that is stuck.
var unfinishedUpdate = Rule{
	Name:      "unfinished-update",
	phases:    update.Requested,
	uses:      kinds{cluster.OperatorKind.Resource},
	cannotRun: withoutCurrentVersion,
	find:      findUnfinishedUpdate,
}

func findUnfinishedUpdate(in Input) []Finding {
	history := in.Stored.Status.History
	if len(history) == 0 || history[0].State != configv1.PartialUpdate {
		return nil
	}
	var behind []string
	for _, operator := range in.Cluster.Operators.All {
		// These two tell where the API server and the kubelets stand. Others can be leftovers that never move again.
		telling := operator.Name == "kube-apiserver" || operator.Name == cluster.MachineConfigOperator
		if telling && operator.Version != "" && operator.Version != cmp.Or(history[0].Version, in.Current.String()) {
			behind = append(behind, operator.Name+" is still at "+operator.Version)
		}
	}
	message := fmt.Sprintf("the update to %s has not completed", cmp.Or(history[0].Version, history[0].Image))
	if len(behind) > 0 {
		message += ": " + strings.Join(behind, " and ")
	}
	instruction := fmt.Sprintf("unless %s is meant to repair it, let it complete first.", in.Target)
	if in.IsMinor() {
		instruction = fmt.Sprintf("let it complete before going on to %s.", in.Target)
	}
	return []Finding{{
		Certain: in.IsMinor(),
		Message: message + ".",
		Fix:     Fix{{Text: instruction + " To see what it waits for:", Command: "oc get clusteroperators"}},
	}}
}
