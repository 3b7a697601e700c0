package plan

import "github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"

// acknowledge adds the steps for the admin acknowledgements that the hop needs.
// A patch update can add an acknowledgement, so only the first hop relies on what the cluster shows today.
func (r *runbook) acknowledge(firstHop bool) {
	from := r.hop.From.Minor()
	if from == r.hop.To.Minor() {
		return
	}
	gates, known := r.cluster.Snapshot.PendingGates(from)
	trustsToday := firstHop && known
	if key := from.APIRemovalGate(); key != "" && len(gates) == 0 && !trustsToday {
		gates = []cluster.AdminGate{{Key: key}}
	}
	if len(gates) == 0 {
		return
	}
	var commands []string
	for _, gate := range gates {
		commands = append(commands, gate.Acknowledgement())
	}
	r.add("Read the admin acknowledgements for "+from.String()+", and do what each one asks:", "oc get configmap admin-gates -n openshift-config-managed -o yaml")
	r.add("When that is done, give the acknowledgements:", commands...)
}
