package drain

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// The labels that KubeVirt puts on nodes. All but the first are prefixes.
const (
	virtualizationLabel  = "kubevirt.io/schedulable"
	cpuVendorLabel       = "cpu-vendor.node.kubevirt.io/"
	hostModelLabel       = "host-model-cpu.node.kubevirt.io/"
	hostFeatureLabel     = "host-model-required-features.node.kubevirt.io/"
	acceptedModelLabel   = "cpu-model-migration.node.kubevirt.io/"
	acceptedFeatureLabel = "cpu-feature.node.kubevirt.io/"
)

// hostModel is the default CPU model: that of the node on which the machine started.
const hostModel = "host-model"

// VMKind is KubeVirt's running virtual machines. One that cannot stop a drain trims to nil.
var VMKind = kind.Declare(kind.Resource{
	GVR:        schema.GroupVersionResource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachineinstances"},
	Kind:       "VirtualMachineInstance",
	Namespaced: true,
	Optional:   true,
	Refresh:    kind.WatchOnly,
	Fields: kind.Fields{
		"metadata": {"deletionTimestamp": nil, "ownerReferences": ownerFields},
		"spec":     constraintFields.And(kind.Fields{"evictionStrategy": nil, "domain": {"cpu": kind.FieldSet("model")}}),
		"status": {
			"phase":          nil,
			"nodeName":       nil,
			"conditions":     kind.FieldSet("type", "status", "reason"),
			"migrationState": kind.FieldSet("completed", "failed"),
		},
	},
	Dump: kind.DumpHints{ShortName: "vmi", LastField: []string{"status", "phase"}},
}, machineOf)

// virtualMachineInstance is the part of KubeVirt's type that is read.
type virtualMachineInstance struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		EvictionStrategy string              `json:"evictionStrategy"`
		NodeSelector     map[string]string   `json:"nodeSelector"`
		Affinity         *corev1.Affinity    `json:"affinity"`
		Tolerations      []corev1.Toleration `json:"tolerations"`
		Domain           struct {
			CPU struct {
				Model string `json:"model"`
			} `json:"cpu"`
		} `json:"domain"`
	} `json:"spec"`
	Status struct {
		Phase          string             `json:"phase"`
		NodeName       string             `json:"nodeName"`
		Conditions     []machineCondition `json:"conditions"`
		MigrationState struct {
			Completed bool `json:"completed"`
			Failed    bool `json:"failed"`
		} `json:"migrationState"`
	} `json:"status"`
}

type machineCondition struct {
	Type   string                 `json:"type"`
	Status metav1.ConditionStatus `json:"status"`
	Reason string                 `json:"reason"`
}

// VM is a virtual machine that KubeVirt refuses to evict, since it is to live-migrate.
type VM struct {
	types.NamespacedName
	// Reason is KubeVirt's own for a machine that cannot migrate, such as DisksNotLiveMigratable.
	Reason string
	// Restartable is set if a VirtualMachine of the same name starts it again.
	Restartable bool

	node        string
	migratable  bool
	constraints constraints
	// hasCPUOfItsNode is set for a machine that copied the CPU model of the node that it still runs on.
	hasCPUOfItsNode bool
}

func machineOf(instance *virtualMachineInstance) *VM {
	spec := instance.Spec
	status := instance.Status
	ended := status.Phase == "Succeeded" || status.Phase == "Failed" || instance.DeletionTimestamp != nil
	i := slices.IndexFunc(status.Conditions, func(c machineCondition) bool { return c.Type == "LiveMigratable" })
	if ended || i < 0 { // One that is starting may lack the condition.
		return nil
	}
	owner := metav1.GetControllerOfNoCopy(instance)
	m := &VM{
		NamespacedName: kind.KeyOf(instance),
		Restartable:    owner != nil && owner.Kind == "VirtualMachine",
		node:           keep(status.NodeName),
	}
	condition := status.Conditions[i]
	mustMigrate := spec.EvictionStrategy == "LiveMigrate"
	mayMigrate := mustMigrate || spec.EvictionStrategy == "LiveMigrateIfPossible"
	switch {
	case mustMigrate && condition.Status == metav1.ConditionFalse:
		m.Reason = keep(condition.Reason)
		return m
	case mayMigrate && condition.Status == metav1.ConditionTrue:
		hasMoved := status.MigrationState.Completed && !status.MigrationState.Failed
		m.migratable = true
		m.constraints = constraintsOf(spec.NodeSelector, spec.Affinity, spec.Tolerations)
		m.hasCPUOfItsNode = cmp.Or(spec.Domain.CPU.Model, hostModel) == hostModel && !hasMoved
		return m
	default:
		return nil
	}
}

// labelsOfTarget returns the labels that KubeVirt demands of a node to migrate to, given those of the machine's own node.
func (m *VM) labelsOfTarget(source labels.Set) labels.Set {
	target := labels.Set{}
	for key, value := range source {
		if key == virtualizationLabel {
			target[key] = "true"
		}
		if strings.HasPrefix(key, cpuVendorLabel) {
			target[key] = value
		}
		if model, found := strings.CutPrefix(key, hostModelLabel); found && m.hasCPUOfItsNode {
			target[acceptedModelLabel+model] = value
		}
		if feature, found := strings.CutPrefix(key, hostFeatureLabel); found && m.hasCPUOfItsNode {
			target[acceptedFeatureLabel+feature] = value
		}
	}
	return target
}

func (o Owner) isMachine() bool {
	return o.Group == "kubevirt.io" && o.Kind == "VirtualMachineInstance"
}
