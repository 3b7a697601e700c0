package plan

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
)

// acknowledge adds the steps for the admin acknowledgements that the hop needs.
// A patch update can add an acknowledgement, so only the first hop relies on what the cluster shows today.
func (r *runbook) acknowledge(firstHop bool) {
	if !r.hop.isMinor() {
		return
	}
	from := r.hop.From.Minor()
	gates, known := r.cluster.Snapshot.PendingGates(from)
	if !firstHop || !known {
		for _, expected := range r.cluster.Snapshot.ExpectedGates(from) {
			if !slices.ContainsFunc(gates, func(gate cluster.AdminGate) bool { return gate.Key == expected.Key }) {
				gates = append(gates, expected)
			}
		}
	}
	if len(gates) == 0 {
		return
	}
	var commands []string
	for _, gate := range gates {
		commands = append(commands, gate.Acknowledgement())
	}
	r.add("Read the admin gates for the update from "+from.String()+", and do what each one asks:", "oc get configmap admin-gates -n openshift-config-managed -o yaml")
	r.add("When that is done, acknowledge the gates:", commands...)
}
