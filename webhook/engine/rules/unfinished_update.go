package rules

import (
	"cmp"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule unfinished-update finds that the newest entry of the update history is Partial.
// A further minor update would move the API server further ahead of nodes that may not have started the last update.
//
// Fields read:
//   - ClusterVersion: status.history
//   - ClusterOperators kube-apiserver and machine-config: status.versions
var unfinishedUpdate = Rule{
	Name:      "unfinished-update",
	phases:    update.Requested,
	uses:      kinds{cluster.OperatorKind.Resource},
	cannotRun: withoutCurrentVersion,
	find:      findUnfinishedUpdate,
}

// UpdateIncomplete is the reason of unfinished-update.
const UpdateIncomplete Reason = "UpdateIncomplete"

func findUnfinishedUpdate(in Input) []Finding {
	history := in.Stored.Status.History
	if len(history) == 0 || history[0].State != configv1.PartialUpdate {
		return nil
	}
	return []Finding{{
		Reason:  UpdateIncomplete,
		Certain: true,
		Message: describeUnfinishedUpdate(in, history[0]),
		Fix:     unfinishedUpdateFix(in),
	}}
}

func describeUnfinishedUpdate(in Input, entry configv1.UpdateHistory) string {
	sentences := []string{fmt.Sprintf("The update to %s has not completed.", cmp.Or(entry.Version, entry.Image))}
	for _, operator := range in.Cluster.Operators.All {
		// These two operators show the versions of the API server and the kubelets. Another operator may be a leftover that never updates.
		showsProgress := operator.Name == "kube-apiserver" || operator.Name == cluster.MachineConfigOperator
		if showsProgress && operator.Version != "" && operator.Version != cmp.Or(entry.Version, in.Current.String()) {
			sentences = append(sentences, fmt.Sprintf("Cluster operator %s is still at %s.", operator.Name, operator.Version))
		}
	}
	return strings.Join(sentences, " ")
}

func unfinishedUpdateFix(in Input) Fix {
	instruction := fmt.Sprintf("Wait for that update to complete, unless %s is meant to repair it.", in.Target)
	if in.IsMinor() {
		instruction = fmt.Sprintf("Wait for that update to complete before you request %s.", in.Target)
	}
	return Fix{{Text: instruction + " To see which operators have not updated, run:", Command: "oc get clusteroperators"}}
}
