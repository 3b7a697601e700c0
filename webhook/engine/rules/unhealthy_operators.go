package rules

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule unhealthy-operators finds cluster operators that are not Available or are Degraded.
// Only oc checks this before an update. The cluster starts the update anyway, updates the API server,
// and then waits for the unhealthy operator without a time limit. Operators that are in the same state share one finding.
//
// The rule only warns about an operator that the ClusterVersion does not manage. It leaves out the machine-config
// operator while stalled-pool blocks for a Degraded MachineConfigPool.
//
// Fields read:
//   - ClusterOperator: metadata.ownerReferences, and the conditions Available and Degraded
//   - ClusterVersion: spec.overrides, status.history, and the condition Failing
//   - MachineConfigPool: the condition Degraded
var unhealthyOperators = Rule{
	Name:    "unhealthy-operators",
	Exempts: Objects,
	phases:  update.Requested | update.InProgress,
	needs:   kinds{cluster.OperatorKind.Resource},
	find:    findUnhealthyOperators,
}

// These are the reasons of unhealthy-operators.
const (
	OperatorUnavailable Reason = "OperatorUnavailable"
	OperatorDegraded    Reason = "OperatorDegraded"
	ClusterFailing      Reason = "ClusterFailing"
)

// requiredPoolsFailed is the reason with which the machine-config operator turns Degraded when a required pool takes
// more than ten minutes for each node. That is normal on bare metal, so stalled-pool decides whether the pool is stuck.
const requiredPoolsFailed = "RequiredPoolsFailed"

func findUnhealthyOperators(in Input) []Finding {
	if in.Phase == update.InProgress && !in.IsUnfinished() { // A problem that begins after the update has completed does not block that update.
		return nil
	}
	unhealthy := in.Cluster.Operators.Unhealthy
	if failing := in.Condition("Failing", configv1.ConditionTrue); failing != nil && len(unhealthy) == 0 && in.Phase != update.InProgress {
		return []Finding{{
			Reason:  ClusterFailing,
			Message: "The cluster reports Failing=True. The cause of that condition may also stop an update." + quoteCondition("The cluster", failing.Reason, failing.Message),
			Fix:     Fix{{Text: "Resolve the problem that the cluster reports. To see the details, run:", Command: "oc describe clusterversion version"}},
		}}
	}
	var states []operatorState
	operatorsIn := map[operatorState][]cluster.Operator{}
	for _, operator := range unhealthy {
		if in.Cluster.Exempts(in.rule, operator.Name) {
			continue
		}
		state := stateOfOperator(in, operator)
		if len(operatorsIn[state]) == 0 {
			states = append(states, state)
		}
		operatorsIn[state] = append(operatorsIn[state], operator)
	}
	var findings []Finding
	for _, state := range states {
		findings = append(findings, state.finding(in, operatorsIn[state]))
	}
	return findings
}

// operatorState is what the operators of one finding have in common.
type operatorState struct {
	condition configv1.ClusterStatusConditionType
	// status is empty if the operators do not report the condition.
	status  configv1.ConditionStatus
	lasting bool
	// awaited is set if the update waits for the operators.
	awaited bool
	// waitsForPool is set if the operator is Degraded only because a required pool has not finished.
	waitsForPool bool
	// explainedBy is set for the machine-config operator while a pool is Degraded.
	explainedBy Reason
}

func stateOfOperator(in Input, operator cluster.Operator) operatorState {
	fault := mainFault(operator)
	unmanaged := slices.ContainsFunc(in.Stored.Spec.Overrides, func(o configv1.ComponentOverride) bool {
		return o.Unmanaged && o.Kind == "ClusterOperator" && o.Name == operator.Name
	})
	var explainedBy Reason
	if operator.Name == cluster.MachineConfigOperator && slices.ContainsFunc(in.Cluster.Pools, func(pool nodes.Pool) bool { return pool.Degraded }) {
		explainedBy = PoolDegraded
	}
	return operatorState{
		explainedBy:  explainedBy,
		condition:    fault.Type,
		status:       fault.Status,
		lasting:      fault.Lasting,
		waitsForPool: operator.Name == cluster.MachineConfigOperator && fault.Type == configv1.OperatorDegraded && fault.Reason == requiredPoolsFailed,
		awaited:      operator.InPayload && !unmanaged,
	}
}

// mainFault returns the first fault that has lasted, or else the first fault.
func mainFault(operator cluster.Operator) cluster.OperatorFault {
	for _, fault := range operator.Faults {
		if fault.Lasting {
			return fault
		}
	}
	return operator.Faults[0]
}

func (s operatorState) finding(in Input, operators []cluster.Operator) Finding {
	inProgress := in.Phase == update.InProgress
	certain := s.awaited && s.lasting && !s.waitsForPool
	fault := mainFault(operators[0])
	finding := Finding{Reason: OperatorUnavailable, Certain: certain, BlocksProgress: certain && inProgress, ExplainedBy: s.explainedBy}
	if s.condition == configv1.OperatorDegraded {
		finding.Reason = OperatorDegraded
	}
	if inProgress {
		finding.Since = fault.Since
	}
	for _, operator := range operators {
		finding.Objects = append(finding.Objects, operator.Name)
	}

	names := finding.Objects
	finding.Message = s.describe(names) + " " + s.consequence(len(names), inProgress) + quoteCondition("Operator "+names[0], fault.Reason, fault.Message)
	finding.Fix = s.fix(in, names)
	return finding
}

func (s operatorState) describe(names []string) string {
	count := len(names)
	subject := text.Named("Cluster operator", names)
	if s.status == "" {
		return subject + pick(count, " does", " do") + " not report the condition " + string(s.condition) + "."
	}
	return subject + pick(count, " reports ", " report ") + string(s.condition) + "=" + text.Clip(string(s.status), maxValueBytes) + "."
}

func (s operatorState) consequence(count int, inProgress bool) string {
	operators := pick(count, "this operator", "these operators")
	outcome := "the update would stop when it reaches " + operators
	if inProgress {
		outcome = "the update cannot continue past " + operators
	}
	switch {
	case s.waitsForPool:
		return "The operator is waiting for a required MachineConfigPool, whose nodes may still be updating."
	case !s.awaited:
		return "The Cluster Version Operator does not manage " + operators + ", so the update does not wait for " + pick(count, "it", "them") +
			". The update may still need " + pick(count, "its", "their") + " components."
	case !s.lasting:
		return "If the problem lasts, " + outcome + "."
	default:
		return text.Sentence(outcome)
	}
}

func (s operatorState) fix(in Input, names []string) Fix {
	command := "oc get clusteroperators"
	if len(names) == 1 {
		command = text.Command("oc", "describe", "clusteroperator", names[0])
	}
	repair := "Repair the " + pick(len(names), "operator", "operators")
	switch {
	case s.waitsForPool:
		return Fix{{Text: "The condition clears when the pool has finished. Check that the pool is making progress:", Command: "oc get machineconfigpools"}}
	case s.awaited && !s.lasting:
		return Fix{{Text: "Wait a few minutes, and then check again:", Command: command}}
	case in.Phase == update.InProgress:
		return Fix{{Text: repair + ". The update will then continue by itself. To see what is wrong, run:", Command: command}}
	case in.IsPatch():
		return Fix{{Text: repair + " first, unless this patch update is meant to fix the problem. To see what is wrong, run:", Command: command}}
	default:
		return Fix{{Text: repair + " before you update. To see what is wrong, run:", Command: command}}
	}
}

// quoteCondition returns a further sentence with the reason and message of a condition, or nothing if both are empty.
func quoteCondition(reporter, reason, message string) string {
	quoted := strings.Trim(strings.TrimSpace(reason)+": "+strings.TrimSpace(message), ": ")
	if quoted == "" {
		return ""
	}
	return " " + reporter + " says: " + text.Clip(sentence(quoted), maxQuotedBytes)
}
