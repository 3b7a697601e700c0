package cluster

import configv1 "github.com/openshift/api/config/v1"

// Operator is a cluster operator and the release that it has finished updating to.
type Operator struct{ Name, Version string }

// OperatorOf trims an operator. Only the two that decide where kubelets and the API server stand are
// read: others can be leftovers that never move again. They trim to the zero Operator.
func OperatorOf(operator *configv1.ClusterOperator) Operator {
	if operator.Name != "kube-apiserver" && operator.Name != "machine-config" {
		return Operator{}
	}
	for _, operand := range operator.Status.Versions {
		if operand.Name == "operator" && operand.Version != "" {
			return Operator{operator.Name, operand.Version}
		}
	}
	return Operator{}
}
