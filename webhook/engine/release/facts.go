package release

// This file holds every fact about a particular OpenShift release. To support a new release, edit only this file.

// majors describes the major versions of OpenShift, in order.
var majors = []major{
	{x: 4, firstStep: 0, kubeletLag: []int{2, 1}},
	// OpenShift 5.0 is the same code as 4.23, which is the last 4.y.
	{x: 5, firstStep: 23, kubeletLag: []int{1, 2, 3}},
}

// major is a major version of OpenShift.
type major struct {
	x int
	// firstStep is the position of X.0 in the sequence of all minor versions.
	firstStep int
	// kubeletLag lists how many minor versions a kubelet may be behind X.0, X.1 and so on. The list then repeats.
	// The Extended Update Support (EUS) releases are the releases with the largest lag.
	kubeletLag []int
}

// These are the minor versions in which the behavior of OpenShift changes.
var (
	// firstAfterSkippedKubernetes is the first minor version after OpenShift skipped Kubernetes 1.15.
	firstAfterSkippedKubernetes = Minor{X: 4, Y: 3}
	// FirstToPreferMasterPool is the first minor version that puts a control-plane node in the master pool
	// when a custom pool also selects the node. Earlier versions put the node in no pool.
	FirstToPreferMasterPool = Minor{X: 4, Y: 14}
	// FirstToDefaultToCgroupV2 is the first minor version in which an empty cgroupMode means v2.
	// The minor version before it writes v1 into an empty field, so an updated cluster keeps v1.
	FirstToDefaultToCgroupV2 = Minor{X: 4, Y: 14}
	// FirstToExtractIncluded is the first minor version whose oc adm release extract has the flag --included.
	FirstToExtractIncluded = Minor{X: 4, Y: 14}
	// NeedsCurrentLaunchers is the minor version that OpenShift Virtualization cannot leave while a VM runs in an outdated pod.
	NeedsCurrentLaunchers = Minor{X: 4, Y: 16}
	// MeasuresFromLastCompleted is the one minor version that treats a patch update as a minor update
	// while the last completed release belongs to an earlier minor version.
	MeasuresFromLastCompleted = Minor{X: 4, Y: 16}
	// FirstWithoutRHELWorkers is the first minor version that does not support package-based RHEL nodes.
	FirstWithoutRHELWorkers = Minor{X: 4, Y: 19}
	// FirstToPatchWithOverrides is the first minor version that starts a patch update
	// while spec.overrides of the ClusterVersion leaves a component unmanaged.
	FirstToPatchWithOverrides = Minor{X: 4, Y: 22}
	// FirstWithUpgradeableRisks is the first minor version that derives the Upgradeable condition from named risks.
	// The condition then no longer lists its reasons when there are several.
	FirstWithUpgradeableRisks = Minor{X: 4, Y: 23}
)

// refusedUpdates maps a minor version to a next minor version that its Cluster Version Operator refuses to update to.
var refusedUpdates = map[Minor]Minor{
	{X: 4, Y: 23}: {X: 5, Y: 1},
}

// These are the features in removedFeatures.
const (
	OpenShiftSDN     Feature = "OpenShiftSDN"
	NetworkMigration Feature = "NetworkMigration" // An unfinished migration from OpenShiftSDN.
	CgroupV1         Feature = "CgroupV1"
)

// removedFeatures maps a feature to the first minor version that does not support it.
var removedFeatures = map[Feature]Minor{
	OpenShiftSDN:     {X: 4, Y: 17},
	NetworkMigration: {X: 4, Y: 17},
	CgroupV1:         {X: 4, Y: 19},
}

// adminGates holds the admin acknowledgements that a cluster may need before it leaves a minor version.
// A plan needs this table because a cluster shows only the acknowledgements of its current minor version.
// The Machine Config Operator adds the gates that have a condition, and early patch releases may lack them.
var adminGates = map[Minor][]AdminGate{
	{X: 4, Y: 8}:  {{Key: "ack-4.8-kube-1.22-api-removals-in-4.9"}},
	{X: 4, Y: 11}: {{Key: "ack-4.11-kube-1.25-api-removals-in-4.12"}},
	{X: 4, Y: 12}: {{Key: "ack-4.12-kube-1.26-api-removals-in-4.13"}},
	{X: 4, Y: 13}: {{Key: "ack-4.13-kube-1.27-api-removals-in-4.14"}},
	{X: 4, Y: 15}: {{Key: "ack-4.15-kube-1.29-api-removals-in-4.16"}},
	{X: 4, Y: 18}: {
		{Key: "ack-4.18-kube-1.32-api-removals-in-4.19"},
		{Key: "ack-4.18-boot-image-opt-out-in-4.19", Platforms: []string{"AWS", "GCP"}, If: NoBootImageChoice},
		{Key: "ack-4.18-aarch64-bootloader-4.19", If: HasARMNodes},
	},
	{X: 4, Y: 19}: {{Key: "ack-4.19-admissionregistration-v1beta1-api-removals-in-4.20"}},
	{X: 4, Y: 20}: {{Key: "ack-4.20-sigstore-in-4.21", If: HasRegistryMirrors}},
	{X: 4, Y: 21}: {{Key: "ack-4.21-boot-image-opt-out-in-4.22", Platforms: []string{"VSphere", "Azure"}, If: NoMachineSetBootImageChoice}},
}
