package cluster

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// These periods match how long OpenShift's own alerts wait before they fire.
const (
	unavailablePeriod = 10 * time.Minute
	degradedPeriod    = 30 * time.Minute
)

// MachineConfigOperator is the name of the ClusterOperator that updates nodes.
const MachineConfigOperator = "machine-config"

// OperatorKind declares the ClusterOperator resource.
var OperatorKind = kind.Declare(kind.Resource{
	GVR:  configv1.GroupVersion.WithResource("clusteroperators"),
	Kind: "ClusterOperator",
	Fields: kind.Fields{
		"metadata": {"creationTimestamp": nil, "ownerReferences": kind.FieldSet("kind")},
		"status":   kind.FieldSet("conditions", "versions").And(kind.Fields{"relatedObjects": kind.FieldSet("group", "resource", "name")}),
	},
	Redact: redactOperator,
	Dump:   kind.DumpHints{ShortName: "co", Insights: "clusteroperator"},
}, operatorOf)

// Operator holds the parts of a ClusterOperator that the rules read.
type Operator struct {
	Name string
	// Version is the release that the operator has finished updating to. It is empty if the operator does not report
	// one.
	Version string
	// InPayload is true if the ClusterVersion owns the operator. An update waits only for these operators.
	InPayload bool
	// Faults is empty if the operator is healthy.
	Faults []OperatorFault
	// NotUpgradeable is nil unless the operator reports Upgradeable=False.
	NotUpgradeable *NotUpgradeable

	// namespaces are the namespaces in the operator's relatedObjects.
	namespaces []string
}

// NotUpgradeable explains why an operator is not ready for a minor update.
type NotUpgradeable struct{ Reason, Message string }

// OperatorFault is a condition of an operator that prevents an update from continuing.
type OperatorFault struct {
	Type configv1.ClusterStatusConditionType
	// Status is empty if the operator does not report the condition.
	Status  configv1.ConditionStatus
	Reason  string
	Message string
	// Lasting is true if the fault is old enough for OpenShift to alert on it. It is set only in Operators.Unhealthy.
	Lasting bool
	// Since is when the fault began. It is zero if the time is unknown.
	Since time.Time

	period time.Duration
}

func operatorOf(operator *configv1.ClusterOperator) Operator {
	o := Operator{
		Name:      operator.Name,
		InPayload: slices.ContainsFunc(operator.OwnerReferences, func(r metav1.OwnerReference) bool { return r.Kind == "ClusterVersion" }),
	}
	for _, operand := range operator.Status.Versions {
		if operand.Name == "operator" {
			o.Version = cmp.Or(o.Version, operand.Version)
		}
	}
	for _, related := range operator.Status.RelatedObjects {
		if isNamespaceReference(related) {
			o.namespaces = append(o.namespaces, related.Name)
		}
	}
	o.expect(operator, configv1.OperatorAvailable, configv1.ConditionTrue, unavailablePeriod)
	o.expect(operator, configv1.OperatorDegraded, configv1.ConditionFalse, degradedPeriod)
	upgradeable := FindCondition(operator.Status.Conditions, configv1.OperatorUpgradeable)
	if upgradeable != nil && upgradeable.Status == configv1.ConditionFalse {
		o.NotUpgradeable = &NotUpgradeable{Reason: upgradeable.Reason, Message: upgradeable.Message}
	}
	return o
}

func isNamespaceReference(related configv1.ObjectReference) bool {
	return related.Group == "" && related.Resource == "namespaces"
}

// redactOperator removes the related objects that are not namespaces, such as Secrets.
func redactOperator(object metav1.Object) {
	status := &object.(*configv1.ClusterOperator).Status
	status.RelatedObjects = slices.DeleteFunc(status.RelatedObjects, func(r configv1.ObjectReference) bool { return !isNamespaceReference(r) })
}

// expect adds a fault if a condition does not have the healthy status. A condition that is Unknown or absent is also a
// fault, because an update waits for it too.
func (o *Operator) expect(operator *configv1.ClusterOperator, conditionType configv1.ClusterStatusConditionType, healthy configv1.ConditionStatus, period time.Duration) {
	c := FindCondition(operator.Status.Conditions, conditionType)
	if c == nil {
		c = &configv1.ClusterOperatorStatusCondition{LastTransitionTime: operator.CreationTimestamp}
	}
	if c.Status == healthy || (c.Status == "" && !o.InPayload) {
		return
	}
	o.Faults = append(o.Faults, OperatorFault{
		Type:    conditionType,
		Status:  c.Status,
		Reason:  c.Reason,
		Message: c.Message,
		Since:   c.LastTransitionTime.UTC(),
		period:  period,
	})
}

// FindCondition returns a copy of the condition with the given type, or nil if there is none.
func FindCondition(conditions []configv1.ClusterOperatorStatusCondition, conditionType configv1.ClusterStatusConditionType) *configv1.ClusterOperatorStatusCondition {
	i := slices.IndexFunc(conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == conditionType })
	if i < 0 {
		return nil
	}
	return new(conditions[i])
}

// Operators holds the state of the ClusterOperators at one point in time. Each list is sorted by name.
type Operators struct {
	All []Operator
	// Unhealthy lists the operators that have at least one fault.
	Unhealthy []Operator
	// NotUpgradeable lists the operators that report Upgradeable=False.
	NotUpgradeable []Operator

	// namespaces are the namespaces in the relatedObjects of all operators.
	namespaces sets.Set[string]
	expires    time.Time
}

func newOperators(listings kind.Listings, now time.Time) *Operators {
	operators := &Operators{All: OperatorKind.In(listings), namespaces: sets.New[string]()}
	clock := calendar.Clock{Now: now}
	for _, operator := range operators.All {
		operators.namespaces.Insert(operator.namespaces...)
		if operator.NotUpgradeable != nil {
			operators.NotUpgradeable = append(operators.NotUpgradeable, operator)
		}
		if len(operator.Faults) == 0 {
			continue
		}
		operator.Faults = slices.Clone(operator.Faults)
		for i, fault := range operator.Faults {
			operator.Faults[i].Lasting = clock.HasLasted(fault.Since, fault.period)
		}
		operators.Unhealthy = append(operators.Unhealthy, operator)
	}
	operators.expires = clock.Expires
	return operators
}

// awaitMachineConfig reports whether an update has reached the API server, and has yet to finish the machine-config
// operator, which updates last.
func (o *Operators) awaitMachineConfig() bool {
	var apiServer, machineConfig string
	for _, operator := range o.All {
		switch operator.Name {
		case "kube-apiserver":
			apiServer = operator.Version
		case MachineConfigOperator:
			machineConfig = operator.Version
		}
	}
	return apiServer != machineConfig
}
