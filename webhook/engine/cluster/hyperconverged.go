package cluster

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// SavedMethodsAnnotation holds the workloadUpdateMethods of a HyperConverged, separated by commas, while a plan has emptied them.
	SavedMethodsAnnotation = "upgradeguard.io/workload-update-methods"
	// DefaultWorkloadUpdateMethod applies if a HyperConverged does not set workloadUpdateMethods.
	DefaultWorkloadUpdateMethod = "LiveMigrate"
)

// HyperConvergedKind declares the resource that configures OpenShift Virtualization.
var HyperConvergedKind = kind.Declare(kind.Resource{
	GVR:        schema.GroupVersionResource{Group: "hco.kubevirt.io", Version: "v1beta1", Resource: "hyperconvergeds"},
	Kind:       "HyperConverged",
	Namespaced: true,
	Optional:   true,
	Fields: kind.Fields{
		"metadata": {"annotations": kind.FieldSet(SavedMethodsAnnotation)},
		"spec":     {"workloadUpdateStrategy": kind.FieldSet("workloadUpdateMethods")},
	},
	Dump: kind.DumpHints{ShortName: "hco"},
}, hyperConvergedOf)

// HyperConverged says how OpenShift Virtualization moves running VMs to updated pods. Each method has only letters.
type HyperConverged struct {
	types.NamespacedName
	// Methods is empty if workload updates are turned off.
	Methods []string
	// SavedMethods comes from SavedMethodsAnnotation.
	SavedMethods []string
}

type hyperConverged struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		WorkloadUpdateStrategy struct {
			// An empty list differs from an absent list, so the field has no omitempty.
			WorkloadUpdateMethods []string `json:"workloadUpdateMethods"`
		} `json:"workloadUpdateStrategy"`
	} `json:"spec"`
}

func hyperConvergedOf(h *hyperConverged) HyperConverged {
	methods := h.Spec.WorkloadUpdateStrategy.WorkloadUpdateMethods
	if methods == nil {
		methods = []string{DefaultWorkloadUpdateMethod}
	}
	return HyperConverged{
		NamespacedName: kind.KeyOf(h),
		Methods:        validMethods(methods),
		SavedMethods:   validMethods(strings.Split(h.Annotations[SavedMethodsAnnotation], ",")),
	}
}

var methodName = regexp.MustCompile(`^[A-Za-z]{1,63}$`)

// validMethods drops the values that cannot be the name of a method. KubeVirt ignores them too.
func validMethods(methods []string) []string {
	return slices.DeleteFunc(slices.Clone(methods), func(method string) bool { return !methodName.MatchString(method) })
}
