package plan

import "github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"

// removalGates are the admin gates that every cluster meets on leaving a minor. A cluster shows only those of its current one.
var removalGates = map[string]string{
	"4.8":  "ack-4.8-kube-1.22-api-removals-in-4.9",
	"4.11": "ack-4.11-kube-1.25-api-removals-in-4.12",
	"4.12": "ack-4.12-kube-1.26-api-removals-in-4.13",
	"4.13": "ack-4.13-kube-1.27-api-removals-in-4.14",
	"4.15": "ack-4.15-kube-1.29-api-removals-in-4.16",
	"4.18": "ack-4.18-kube-1.32-api-removals-in-4.19",
	"4.19": "ack-4.19-admissionregistration-v1beta1-api-removals-in-4.20",
}

// acknowledge adds the steps for the gates out of the hop's minor. A patch can bring a gate, so only the first hop trusts today's.
func (r *runbook) acknowledge(firstHop bool) {
	from := r.hop.From.Minor()
	if from == r.hop.To.Minor() {
		return
	}
	gates, known := r.cluster.Snapshot.PendingGates(from)
	trustsToday := firstHop && known
	if key := removalGates[from.String()]; key != "" && len(gates) == 0 && !trustsToday {
		gates = []cluster.AdminGate{{Key: key}}
	}
	if len(gates) == 0 {
		return
	}
	var commands []string
	for _, gate := range gates {
		commands = append(commands, gate.Acknowledgement())
	}
	r.add("Read the admin gates, and do what those of "+from.String()+" ask:", "oc get configmap admin-gates -n openshift-config-managed -o yaml")
	r.add("Only then, acknowledge:", commands...)
}
