package rules

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// unhealthyOperators finds cluster operators that are unavailable or Degraded. Only oc looks at that before an update.
// The cluster starts regardless, and then waits at that operator without end, after the API server has moved.
var unhealthyOperators = Rule{
	Name:    "unhealthy-operators",
	Exempts: Objects,
	phases:  update.Requested,
	needs:   kinds{cluster.OperatorKind.Resource},
	uses:    kinds{nodes.PoolKind.Resource},
	find:    findUnhealthyOperators,
}

func findUnhealthyOperators(in Input) []Finding {
	unwell := in.Cluster.Operators.Unwell
	if failing := in.Condition("Failing", configv1.ConditionTrue); failing != nil && len(unwell) == 0 {
		return []Finding{{
			Message: "the cluster reports Failing=True, and an update may stop at the same fault" + because(failing.Reason, failing.Message),
			Fix:     Fix{{Text: "resolve what the cluster reports:", Command: "oc describe clusterversion version"}},
		}}
	}
	var findings []Finding
	for _, operator := range unwell {
		if operator.Name == cluster.MachineConfigOperator && slices.ContainsFunc(in.Cluster.Pools, func(p nodes.Pool) bool { return p.Degraded }) {
			continue // The finding of stalled-pool has the cause.
		}
		// The fault that is told is the first that has lasted, or else the first.
		fault := operator.Faults[max(slices.IndexFunc(operator.Faults, func(f cluster.OperatorFault) bool { return f.Lasting }), 0)]
		awaited := operator.InPayload && !slices.ContainsFunc(in.Stored.Spec.Overrides, func(o configv1.ComponentOverride) bool {
			return o.Unmanaged && o.Kind == "ClusterOperator" && o.Name == operator.Name
		})
		consequence := "the update would stop at it half-way"
		instruction := "repair the operator first. To see what is wrong:"
		switch {
		case !awaited:
			consequence = "the update does not wait for it, but may need what it runs"
		case !fault.Lasting:
			consequence = "if that lasts, " + consequence
			instruction = "give it a few minutes, then look again:"
		}
		findings = append(findings, Finding{
			Blocks:  awaited && fault.Lasting && in.IsMinor(),
			Message: "cluster operator " + operator.Name + " " + describeFault(fault) + "; " + consequence + because(fault.Reason, fault.Message),
			Fix:     Fix{{Text: instruction, Command: text.Command("oc", "describe", "clusteroperator", operator.Name)}},
			Objects: []string{operator.Name},
		})
	}
	return findings
}

func describeFault(fault cluster.OperatorFault) string {
	if fault.Status == "" {
		return "does not report the condition " + string(fault.Type)
	}
	return "reports " + string(fault.Type) + "=" + text.Clip(string(fault.Status), maxValueBytes)
}

// because ends a sentence, and adds a condition's reason and message if it has any.
func because(reason, message string) string {
	words := strings.Trim(strings.TrimSpace(reason)+": "+strings.TrimSpace(message), ": ")
	if words == "" {
		return "."
	}
	return ". It says: " + text.Clip(sentence(words), maxQuotedBytes)
}
