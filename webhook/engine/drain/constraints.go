package drain

import (
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// constraintFields are the fields in the spec of a pod or virtual machine that limit which nodes it can run on.
var constraintFields = kind.Fields{
	"nodeSelector": nil,
	"tolerations":  nil,
	"affinity":     {"nodeAffinity": kind.FieldSet("requiredDuringSchedulingIgnoredDuringExecution")},
}

// constraints is a PodSpec that contains only the constraintFields, encoded as protobuf. Most pods in a cluster have
// the same few sets of constraints, and this form lets them share one copy in memory.
type constraints = unique.Handle[string]

// constraintsTooLarge replaces any constraints that exceed maxConstraintBytes.
var constraintsTooLarge = unique.Make("")

func constraintsOf(nodeSelector map[string]string, affinity *corev1.Affinity, tolerations []corev1.Toleration) constraints {
	spec := corev1.PodSpec{NodeSelector: nodeSelector, Tolerations: tolerations}
	if affinity != nil && affinity.NodeAffinity != nil {
		if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
			spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
		}
	}
	encoded, err := spec.Marshal()
	if err != nil || len(encoded) > maxConstraintBytes {
		return constraintsTooLarge
	}
	return unique.Make(string(encoded))
}

// specOf decodes constraints into a PodSpec.
func specOf(c constraints) (*corev1.PodSpec, error) {
	if c == constraintsTooLarge {
		return nil, errLargeConstraints
	}
	var spec corev1.PodSpec
	return &spec, spec.Unmarshal([]byte(c.Value()))
}
