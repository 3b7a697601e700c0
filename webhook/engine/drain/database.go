package drain

import (
	"cmp"
	"slices"
)

// The labels of CloudNativePG's pods. Its older releases call the role just "role".
const (
	postgresCluster = "cnpg.io/cluster"
	postgresRole    = "cnpg.io/instanceRole"
	postgresPodRole = "cnpg.io/podRole"
)

// addPrimary looks for the instance that CloudNativePG would switch over to when the primary's node is cordoned.
func (n *namespace) addPrimary(b *PDB, primaries, standbys []*Pod) {
	o := Obstacle{Cause: NoStandby, PDBs: []*PDB{b}, Workload: Workload{Pods: 1 + len(standbys)}}
	for _, primary := range where(primaries, (*Pod).meetsBudgets) {
		canTakeOver := func(pod *Pod) bool { return pod.ready && pod.isLive() && pod.node != primary.node }
		doubt := Unproven
		switch {
		case slices.ContainsFunc(standbys, canTakeOver):
			doubt = ShouldBeReleased
		case len(standbys) == 0 && !n.podsUnread:
			doubt = Certain
		}
		o.hold(primary.node.Value(), doubt, b.product)
	}
	n.add(o)
}

// standbysOf returns the instances of each CloudNativePG cluster, less its primary.
// The operator restarts an instance by deleting its pod, and labels the new pod with a role only once it is ready.
func standbysOf(all []*replicas) map[string][]*Pod {
	standbys := map[string][]*Pod{}
	for _, r := range all {
		database := r.labels[postgresCluster]
		role := cmp.Or(r.labels[postgresRole], r.labels["role"])
		isInstance := role != "" || r.labels[postgresPodRole] == "instance"
		if database != "" && isInstance && role != "primary" {
			standbys[database] = append(standbys[database], r.pods...)
		}
	}
	return standbys
}
