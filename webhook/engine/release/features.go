package release

import "slices"

// Feature is something that a cluster may use, and that a later release does not support.
type Feature string

// RemovedIn returns the first minor version that does not support the feature.
func (f Feature) RemovedIn() Minor { return removedFeatures[f] }

// AdminGate is an admin acknowledgement that a cluster may need before it leaves a minor version.
type AdminGate struct {
	Key string
	// Platforms limits the gate to some platform types. If it is empty, the gate applies to every platform.
	Platforms []string
	If        GateCondition
}

// GateCondition is what must be true of a cluster for an admin gate to apply. The zero value is true of every cluster.
type GateCondition int

// These are the conditions of the Machine Config Operator's gates.
const (
	NoBootImageChoice           GateCondition = iota + 1 // The MachineConfiguration has no machineManagers.
	NoMachineSetBootImageChoice                          // Its machineManagers have no entry for MachineSets.
	HasARMNodes                                          // Some node has the architecture arm64.
	HasRegistryMirrors                                   // There is an ImageDigestMirrorSet or an ImageContentSourcePolicy.
)

// AdminGates returns the admin acknowledgements that a cluster may need before it leaves m.
func (m Minor) AdminGates() []AdminGate { return slices.Clone(adminGates[m]) }
