package drain

import (
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// constraintFields are the fields of a pod's or a virtual machine's spec that limit the nodes on which it can run.
var constraintFields = kind.Fields{
	"nodeSelector": nil,
	"tolerations":  nil,
	"affinity":     {"nodeAffinity": kind.FieldSet("requiredDuringSchedulingIgnoredDuringExecution")},
}

// constraints is the protobuf of a PodSpec that has only the constraintFields.
// Most pods of a cluster have one of a few, and in this form they share it.
type constraints = unique.Handle[string]

// constraintsTooLarge stands for any constraints that are past maxConstraintBytes.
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

func specOf(c constraints) (*corev1.PodSpec, error) {
	if c == constraintsTooLarge {
		return nil, errLargeConstraints
	}
	var spec corev1.PodSpec
	return &spec, spec.Unmarshal([]byte(c.Value()))
}
