package drain

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
)

// virtualizationLabel is on every node that can run virtual machines.
const virtualizationLabel = "kubevirt.io/schedulable"

// MachineKind is KubeVirt's running virtual machines. One that cannot stop a drain trims to nil.
var MachineKind = kind.Declare(kind.Resource{
	GVR:        schema.GroupVersionResource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachineinstances"},
	Kind:       "VirtualMachineInstance",
	Namespaced: true,
	Optional:   true,
	Refresh:    kind.WatchOnly,
	Fields: kind.Fields{
		"metadata": {"deletionTimestamp": nil, "ownerReferences": ownerFields},
		"spec":     kind.Just("evictionStrategy"),
		"status":   {"phase": nil, "nodeName": nil, "conditions": kind.Just("type", "status", "reason")},
	},
	Dump: kind.DumpHints{ShortName: "vmi", LastField: []string{"status", "phase"}},
}, unmovableMachineOf)

// virtualMachineInstance is the part of KubeVirt's type that is read.
type virtualMachineInstance struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		EvictionStrategy string `json:"evictionStrategy"`
	} `json:"spec"`
	Status struct {
		Phase      string `json:"phase"`
		NodeName   string `json:"nodeName"`
		Conditions []struct {
			Type   string                 `json:"type"`
			Status metav1.ConditionStatus `json:"status"`
			Reason string                 `json:"reason"`
		} `json:"conditions"`
	} `json:"status"`
}

// Machine is a virtual machine that must live-migrate and cannot, so that KubeVirt refuses to evict it.
type Machine struct {
	types.NamespacedName
	// Reason is KubeVirt's own, such as DisksNotLiveMigratable.
	Reason string
	// Restartable is set if a VirtualMachine of the same name starts it again.
	Restartable bool

	node string
}

func unmovableMachineOf(instance *virtualMachineInstance) *Machine {
	status := instance.Status
	ended := status.Phase == "Succeeded" || status.Phase == "Failed" || instance.DeletionTimestamp != nil
	if ended || instance.Spec.EvictionStrategy != "LiveMigrate" {
		return nil
	}
	for _, c := range status.Conditions {
		if c.Type == "LiveMigratable" && c.Status == metav1.ConditionFalse { // One that is starting may lack the condition.
			owner := metav1.GetControllerOfNoCopy(instance)
			return &Machine{
				NamespacedName: kind.KeyOf(instance),
				Reason:         keep(c.Reason),
				Restartable:    owner != nil && owner.Kind == "VirtualMachine",
				node:           keep(status.NodeName),
			}
		}
	}
	return nil
}

func (o Owner) isMachine() bool {
	return o.Group == "kubevirt.io" && o.Kind == "VirtualMachineInstance"
}
