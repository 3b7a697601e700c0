package cluster

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These are the waits of OpenShift's own alerts.
const (
	unavailablePeriod = 10 * time.Minute
	degradedPeriod    = 30 * time.Minute
)

// MachineConfigOperator is the name of the operator that updates nodes.
const MachineConfigOperator = "machine-config"

// Operator is a cluster operator and the release that it has finished updating to.
type Operator struct{ Name, Version string }

// OperatorOf tells how far an operator has come. Only the two that decide where kubelets and the API server stand
// count: others can be leftovers that never move again. They give the zero Operator.
func OperatorOf(operator *configv1.ClusterOperator) Operator {
	if operator.Name != "kube-apiserver" && operator.Name != MachineConfigOperator {
		return Operator{}
	}
	for _, operand := range operator.Status.Versions {
		if operand.Name == "operator" && operand.Version != "" {
			return Operator{operator.Name, operand.Version}
		}
	}
	return Operator{}
}

// OperatorStatus is what the rules read of a cluster operator.
type OperatorStatus struct {
	Name string
	// InPayload is set if the ClusterVersion owns the operator. An update waits for no other.
	InPayload bool
	// Faults is empty if the operator is well.
	Faults []OperatorFault

	progress Operator
}

// OperatorFault is a condition that keeps an update from getting past an operator.
type OperatorFault struct {
	Type configv1.ClusterStatusConditionType
	// Status is empty if the operator does not report the condition.
	Status          configv1.ConditionStatus
	Reason, Message string
	// Lasting is set in a Snapshot, once OpenShift itself would alert on the fault.
	Lasting bool

	// since is zero if the fault's age is not known.
	since  time.Time
	period time.Duration
}

func operatorStatusOf(operator *configv1.ClusterOperator) OperatorStatus {
	o := OperatorStatus{
		Name: operator.Name, progress: OperatorOf(operator),
		InPayload: slices.ContainsFunc(operator.OwnerReferences, func(r metav1.OwnerReference) bool { return r.Kind == "ClusterVersion" }),
	}
	expect := func(kind configv1.ClusterStatusConditionType, well configv1.ConditionStatus, period time.Duration) {
		c := configv1.ClusterOperatorStatusCondition{LastTransitionTime: operator.CreationTimestamp}
		if found := conditionOf(operator.Status.Conditions, kind); found != nil {
			c = *found
		}
		// An update also waits for a condition that is Unknown or absent.
		if c.Status != well && (c.Status != "" || o.InPayload) {
			o.Faults = append(o.Faults, OperatorFault{
				Type: kind, Status: c.Status, Reason: c.Reason, Message: c.Message, since: c.LastTransitionTime.UTC(), period: period,
			})
		}
	}
	expect(configv1.OperatorAvailable, configv1.ConditionTrue, unavailablePeriod)
	expect(configv1.OperatorDegraded, configv1.ConditionFalse, degradedPeriod)
	return o
}

func conditionOf(conditions []configv1.ClusterOperatorStatusCondition, kind configv1.ClusterStatusConditionType) *configv1.ClusterOperatorStatusCondition {
	if i := slices.IndexFunc(conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == kind }); i >= 0 {
		return new(conditions[i])
	}
	return nil
}

// UnwellOperators returns the operators that have a fault.
func (s *Snapshot) UnwellOperators() []OperatorStatus { return s.unwell }

func (s *Snapshot) surveyOperators(now time.Time) {
	for _, operator := range OperatorKind.In(s) {
		operator.Faults = slices.Clone(operator.Faults)
		for i, fault := range operator.Faults {
			operator.Faults[i].Lasting = !fault.since.IsZero() && s.hasPassed(fault.since.Add(fault.period), now)
		}
		if len(operator.Faults) > 0 {
			s.unwell = append(s.unwell, operator)
		}
	}
}
