package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// maintainer is an operator that cordons a node while it works on the node, and uncordons the node afterwards.
// Undoing its cordon or its pause by hand interferes with that work.
type maintainer struct {
	name string
	// The operator keeps its state for a node in either this label or this annotation.
	label      string
	annotation string
	// idle lists the states in which the operator is not working on the node.
	idle []string
	// pausesPool is true if the operator also pauses the node's pool.
	pausesPool bool
}

// maintainers lists the known operators. To add an operator, add a row here and a row to TestMaintainers.
var maintainers = []maintainer{
	{name: "NVIDIA GPU Operator", label: "nvidia.com/gpu-driver-upgrade-state", idle: []string{"upgrade-required", "upgrade-done", "upgrade-failed"}},
	{name: "SR-IOV Network Operator", annotation: "sriovnetwork.openshift.io/state", idle: []string{"Idle"}, pausesPool: true},
}

func maintainerAnnotations() kind.Fields {
	fields := kind.Fields{}
	for _, m := range maintainers {
		if m.annotation != "" {
			fields[m.annotation] = nil
		}
	}
	return fields
}

// maintainersOf returns the name of an operator that is working on the node, and of one that also pauses the node's
// pool. Each name is empty if there is no such operator.
func maintainersOf(node *corev1.Node) (working, pausing string) {
	for _, m := range maintainers {
		state := node.Labels[m.label]
		if m.annotation != "" {
			state = node.Annotations[m.annotation]
		}
		if state == "" || slices.Contains(m.idle, state) {
			continue
		}
		working = m.name
		if m.pausesPool {
			pausing = m.name
		}
	}
	return working, pausing
}
