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

// These are the waits of OpenShift's own alerts.
const (
	unavailablePeriod = 10 * time.Minute
	degradedPeriod    = 30 * time.Minute
)

// MachineConfigOperator is the name of the operator that updates nodes.
const MachineConfigOperator = "machine-config"

// OperatorKind is the ClusterOperators.
var OperatorKind = kind.Declare(kind.Resource{
	GVR:  configv1.GroupVersion.WithResource("clusteroperators"),
	Kind: "ClusterOperator",
	Fields: kind.Fields{
		"metadata": {"creationTimestamp": nil, "ownerReferences": kind.FieldSet("kind")},
		"status":   kind.FieldSet("conditions", "versions").And(kind.Fields{"relatedObjects": kind.FieldSet("group", "resource", "name")}),
	},
	Dump: kind.DumpHints{ShortName: "co", Insights: "clusteroperator"},
}, operatorOf)

// Operator is what the rules read of a cluster operator.
type Operator struct {
	Name string
	// Version is the release that it has finished updating to, if it says.
	Version string
	// InPayload is set if the ClusterVersion owns the operator. An update waits for no other.
	InPayload bool
	// Faults is empty if the operator is well.
	Faults []OperatorFault
	// NotUpgradeable is nil unless the operator reports Upgradeable=False.
	NotUpgradeable *NotUpgradeable

	// namespaces are those that it names as its own.
	namespaces []string
}

// NotUpgradeable is why an operator is not ready for a minor update.
type NotUpgradeable struct{ Reason, Message string }

// OperatorFault is a condition that keeps an update from getting past an operator.
type OperatorFault struct {
	Type configv1.ClusterStatusConditionType
	// Status is empty if the operator does not report the condition.
	Status  configv1.ConditionStatus
	Reason  string
	Message string
	// Lasting is set in a Snapshot, once OpenShift itself would alert on the fault.
	Lasting bool
	// Since is zero if the fault's age is not known.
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
		if related.Group == "" && related.Resource == "namespaces" {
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

// expect adds a fault unless a condition has the status of an operator that is well.
// An update also waits for a condition that is Unknown or absent.
func (o *Operator) expect(operator *configv1.ClusterOperator, which configv1.ClusterStatusConditionType, well configv1.ConditionStatus, period time.Duration) {
	c := FindCondition(operator.Status.Conditions, which)
	if c == nil {
		c = &configv1.ClusterOperatorStatusCondition{LastTransitionTime: operator.CreationTimestamp}
	}
	if c.Status == well || (c.Status == "" && !o.InPayload) {
		return
	}
	o.Faults = append(o.Faults, OperatorFault{
		Type:    which,
		Status:  c.Status,
		Reason:  c.Reason,
		Message: c.Message,
		Since:   c.LastTransitionTime.UTC(),
		period:  period,
	})
}

// FindCondition returns a copy of the condition of that type, or nil.
func FindCondition(conditions []configv1.ClusterOperatorStatusCondition, which configv1.ClusterStatusConditionType) *configv1.ClusterOperatorStatusCondition {
	i := slices.IndexFunc(conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == which })
	if i < 0 {
		return nil
	}
	return new(conditions[i])
}

// Operators is the cluster operators at one moment, sorted by name.
type Operators struct {
	All []Operator
	// Unhealthy are those that have a fault.
	Unhealthy []Operator
	// NotUpgradeable are those that have an objection.
	NotUpgradeable []Operator

	// namespaces are those that some operator names as its own.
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
