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

// unhealthyOperators finds cluster operators that are unavailable or Degraded. Only oc looks at that before an update.
// The cluster starts regardless, and then waits at that operator without end, after the API server has moved.
// The operators that are in one state get one finding.
var unhealthyOperators = Rule{
	Name:    "unhealthy-operators",
	Exempts: Objects,
	phases:  update.Requested | update.InProgress,
	needs:   kinds{cluster.OperatorKind.Resource},
	find:    findUnhealthyOperators,
}

func findUnhealthyOperators(in Input) []Finding {
	if in.Phase == update.InProgress && !in.IsUnfinished() { // A fault that comes later is not this update's.
		return nil
	}
	unwell := in.Cluster.Operators.Unhealthy
	if failing := in.Condition("Failing", configv1.ConditionTrue); failing != nil && len(unwell) == 0 {
		return []Finding{{
			Message: "the cluster reports Failing=True, and an update may stop at the same fault" + because(failing.Reason, failing.Message),
			Fix:     Fix{{Text: "resolve what the cluster reports:", Command: "oc describe clusterversion version"}},
		}}
	}
	var states []operatorState
	operatorsIn := map[operatorState][]cluster.Operator{}
	for _, operator := range unwell {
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
	// status is empty if they do not report the condition.
	status  configv1.ConditionStatus
	lasting bool
	// awaited is set if the update waits for them.
	awaited bool
	// explainedBy is set for the machine-config operator while a pool is Degraded.
	explainedBy Reason
}

func stateOfOperator(in Input, operator cluster.Operator) operatorState {
	fault := chiefFault(operator)
	unmanaged := slices.ContainsFunc(in.Stored.Spec.Overrides, func(o configv1.ComponentOverride) bool {
		return o.Unmanaged && o.Kind == "ClusterOperator" && o.Name == operator.Name
	})
	var explainedBy Reason
	if operator.Name == cluster.MachineConfigOperator && slices.ContainsFunc(in.Cluster.Pools, func(pool nodes.Pool) bool { return pool.Degraded }) {
		explainedBy = PoolDegraded
	}
	return operatorState{
		explainedBy: explainedBy,
		condition:   fault.Type,
		status:      fault.Status,
		lasting:     fault.Lasting,
		awaited:     operator.InPayload && !unmanaged,
	}
}

// chiefFault returns the first fault that has lasted, or else the first.
func chiefFault(operator cluster.Operator) cluster.OperatorFault {
	for _, fault := range operator.Faults {
		if fault.Lasting {
			return fault
		}
	}
	return operator.Faults[0]
}

func (s operatorState) finding(in Input, operators []cluster.Operator) Finding {
	var names []string
	for _, operator := range operators {
		names = append(names, operator.Name)
	}
	count := len(names)
	subject := "cluster operator " + names[0]
	speaker := "It"
	command := text.Command("oc", "describe", "clusteroperator", names[0])
	if count > 1 {
		subject = text.Count(count, "cluster operator") + " (" + text.List(names, count) + ")"
		speaker = "Operator " + names[0]
		command = "oc get clusteroperators"
	}

	them := pick(count, "it", "them")
	consequence := "the update would stop at " + them + " half-way"
	instruction := "repair the " + pick(count, "operator", "operators") + " first. To see what is wrong:"
	underway := in.Phase == update.InProgress
	if underway {
		consequence = "the update cannot get past " + them
		instruction = "repair the " + pick(count, "operator", "operators") + ", and the update goes on by itself. To see what is wrong:"
	}
	switch {
	case !s.awaited:
		consequence = "the update does not wait for " + them + ", but may need what " + pick(count, "it runs", "they run")
	case !s.lasting:
		consequence = "if that lasts, " + consequence
		instruction = "give " + them + " a few minutes, then look again:"
	}
	quoted := chiefFault(operators[0])
	finding := Finding{
		Certain:     s.awaited && s.lasting && (in.IsMinor() || underway),
		Message:     subject + " " + s.describe(count) + "; " + consequence + says(speaker, quoted.Reason, quoted.Message),
		Fix:         Fix{{Text: instruction, Command: command}},
		Objects:     names,
		ExplainedBy: s.explainedBy,
	}
	if underway {
		finding.Since = quoted.Since
	}
	return finding
}

func (s operatorState) describe(count int) string {
	if s.status == "" {
		return pick(count, "does", "do") + " not report the condition " + string(s.condition)
	}
	return pick(count, "reports ", "report ") + string(s.condition) + "=" + text.Clip(string(s.status), maxValueBytes)
}

// because ends a sentence, and adds a condition's reason and message if it has any.
func because(reason, message string) string { return says("It", reason, message) }

func says(speaker, reason, message string) string {
	words := strings.Trim(strings.TrimSpace(reason)+": "+strings.TrimSpace(message), ": ")
	if words == "" {
		return "."
	}
	return ". " + speaker + " says: " + text.Clip(sentence(words), maxQuotedBytes)
}
