package drain

import (
	"cmp"
	"slices"
)

// These labels are set on CloudNativePG's pods. Older releases use the label "role" instead of postgresRole.
const (
	// DatabaseLabel names the CloudNativePG cluster of a pod.
	DatabaseLabel   = "cnpg.io/cluster"
	postgresRole    = "cnpg.io/instanceRole"
	postgresPodRole = "cnpg.io/podRole"
)

// addPrimary adds the obstacle for a PDB that protects a CloudNativePG primary. When the primary's node is cordoned,
// CloudNativePG switches over to a ready standby on another node. The drain is blocked if no such standby exists, and
// for as long as any other standby is not ready.
func (n *namespace) addPrimary(pdb *PDB, primaries, standbys []*Pod) {
	unready := len(where(standbys, func(pod *Pod) bool { return pod.isLive() && !pod.ready }))
	o := Obstacle{Cause: NoStandby, PDBs: []*PDB{pdb}, Workload: Workload{Pods: 1 + len(standbys), Unready: unready}}
	for _, primary := range where(primaries, (*Pod).isSubjectToPDBs) {
		canTakeOver := func(pod *Pod) bool { return pod.ready && pod.isLive() && pod.node != primary.node }
		certainty := Unproven
		switch {
		case unready == 0 && slices.ContainsFunc(standbys, canTakeOver):
			certainty = ShouldBeReleased
		case len(standbys) == 0 && !n.podsUnread:
			certainty = Certain
		}
		o.addBlockedPod(primary.node.Value(), certainty, pdb.product)
	}
	n.add(o)
}

// standbysOf returns the instances of each CloudNativePG cluster, except for the primary.
//
// An instance with no role label is counted as a standby. The operator restarts an instance by deleting its pod, and it
// adds the role label only after the new pod is ready.
func standbysOf(all []*replicas) map[string][]*Pod {
	standbys := map[string][]*Pod{}
	for _, r := range all {
		database, _ := r.packed.Lookup(DatabaseLabel)
		if database == "" {
			continue
		}
		role := cmp.Or(r.labels()[postgresRole], r.labels()["role"])
		isInstance := role != "" || r.labels()[postgresPodRole] == "instance"
		if isInstance && role != "primary" {
			standbys[database] = append(standbys[database], r.pods...)
		}
	}
	return standbys
}
