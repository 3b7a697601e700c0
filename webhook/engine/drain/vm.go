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

// KubeVirt sets these labels on nodes. All except the first are prefixes.
const (
	virtualizationLabel  = "kubevirt.io/schedulable"
	cpuVendorLabel       = "cpu-vendor.node.kubevirt.io/"
	hostModelLabel       = "host-model-cpu.node.kubevirt.io/"
	hostFeatureLabel     = "host-model-required-features.node.kubevirt.io/"
	acceptedModelLabel   = "cpu-model-migration.node.kubevirt.io/"
	acceptedFeatureLabel = "cpu-feature.node.kubevirt.io/"
)

// hostModel is the default CPU model. A VM with this model copies the CPU of the node on which it started.
const hostModel = "host-model"

// VMKind declares KubeVirt's VirtualMachineInstance resource, which represents a running virtual machine (VM). A VM
// that cannot block a drain is trimmed to nil.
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
}, vmOf)

// virtualMachineInstance contains only the fields of KubeVirt's type that this package reads.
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
		Phase          string        `json:"phase"`
		NodeName       string        `json:"nodeName"`
		Conditions     []vmCondition `json:"conditions"`
		MigrationState struct {
			Completed bool `json:"completed"`
			Failed    bool `json:"failed"`
		} `json:"migrationState"`
	} `json:"status"`
}

type vmCondition struct {
	Type   string                 `json:"type"`
	Status metav1.ConditionStatus `json:"status"`
	Reason string                 `json:"reason"`
}

// VM is a virtual machine that KubeVirt does not allow to be evicted, because it must be live migrated instead.
type VM struct {
	types.NamespacedName
	// Reason is KubeVirt's reason why the VM cannot be migrated, such as DisksNotLiveMigratable.
	Reason string
	// Restartable is true if a VirtualMachine object with the same name starts the VM again after it stops.
	Restartable bool

	node        string
	migratable  bool
	constraints constraints
	// hasCPUOfItsNode is true if the VM copied the CPU model of a node and is still running on that node.
	hasCPUOfItsNode bool
}

func vmOf(instance *virtualMachineInstance) *VM {
	spec := instance.Spec
	status := instance.Status
	ended := status.Phase == "Succeeded" || status.Phase == "Failed" || instance.DeletionTimestamp != nil
	i := slices.IndexFunc(status.Conditions, func(c vmCondition) bool { return c.Type == "LiveMigratable" })
	if ended || i < 0 { // A VM that is still starting may not have the condition yet.
		return nil
	}
	owner := metav1.GetControllerOfNoCopy(instance)
	vm := &VM{
		NamespacedName: kind.KeyOf(instance),
		Restartable:    owner != nil && owner.Kind == "VirtualMachine",
		node:           boundedCopy(status.NodeName),
	}
	condition := status.Conditions[i]
	mustMigrate := spec.EvictionStrategy == "LiveMigrate"
	mayMigrate := mustMigrate || spec.EvictionStrategy == "LiveMigrateIfPossible"
	switch {
	case mustMigrate && condition.Status == metav1.ConditionFalse:
		vm.Reason = boundedCopy(condition.Reason)
		return vm
	case mayMigrate && condition.Status == metav1.ConditionTrue:
		hasMoved := status.MigrationState.Completed && !status.MigrationState.Failed
		vm.migratable = true
		vm.constraints = constraintsOf(spec.NodeSelector, spec.Affinity, spec.Tolerations)
		vm.hasCPUOfItsNode = cmp.Or(spec.Domain.CPU.Model, hostModel) == hostModel && !hasMoved
		return vm
	default:
		return nil
	}
}

// labelsOfTarget returns the labels that KubeVirt requires on the target node of a live migration. The argument is the
// labels of the VM's current node.
func (vm *VM) labelsOfTarget(source labels.Set) labels.Set {
	target := labels.Set{}
	for key, value := range source {
		if key == virtualizationLabel {
			target[key] = "true"
		}
		if strings.HasPrefix(key, cpuVendorLabel) {
			target[key] = value
		}
		if model, found := strings.CutPrefix(key, hostModelLabel); found && vm.hasCPUOfItsNode {
			target[acceptedModelLabel+model] = value
		}
		if feature, found := strings.CutPrefix(key, hostFeatureLabel); found && vm.hasCPUOfItsNode {
			target[acceptedFeatureLabel+feature] = value
		}
	}
	return target
}

func (o Owner) isVM() bool {
	return o.Group == "kubevirt.io" && o.Kind == "VirtualMachineInstance"
}
