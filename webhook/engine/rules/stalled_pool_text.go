package rules

import (
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// describePoolProblems returns the message and the fix for all the problems of one pool.
func describePoolProblems(in Input, pool nodes.Pool, problems []poolProblem) (string, Fix) {
	var messages []string
	var fix Fix
	for _, problem := range problems {
		message, steps := describePoolProblem(in, pool, problem)
		messages = append(messages, message)
		fix = append(fix, steps...)
	}
	return strings.Join(messages, " "), fix
}

func describePoolProblem(in Input, pool nodes.Pool, problem poolProblem) (string, Fix) {
	subject := "MachineConfigPool " + pool.Name
	switch problem.reason {
	case PoolDegraded:
		return describeDegraded(in, pool)
	case ConfigFailed:
		return describeConfigs(in, pool, problem)
	case ImageBuildFailed:
		return describeFailedBuild(pool)
	case EmptyNodeSelector:
		return fmt.Sprintf("%s has an empty nodeSelector, so it never reports Updated. The update to %s cannot complete without this pool.", subject, in.Target),
			Fix{onPool("Remove the pool's required-for-upgrade label. Or give the pool a nodeSelector, which may reboot the selected nodes", "edit", pool.Name)}
	case RequiredPoolPaused:
		if pool.PausedBy != "" {
			return fmt.Sprintf("The %s has paused %s. The update to %s cannot complete until the operator unpauses the pool.", pool.PausedBy, subject, in.Target),
				Fix{leavePause(pool)}
		}
		why := "The pool has the label required-for-upgrade"
		if pool.IsControlPlane() {
			why = "The pool is part of the control plane"
		}
		return fmt.Sprintf("%s is paused. %s, so the update to %s cannot complete until the pool has updated.", subject, why, in.Target),
			Fix{unpause("Unpause the pool. Its nodes will reboot if a change is pending", pool.Name)}
	case PauseOverdue:
		return fmt.Sprintf("The %s has kept %s paused for more than an hour, so the pool cannot update to %s.", pool.PausedBy, subject, in.Target), Fix{leavePause(pool)}
	case PoolBeingDeleted:
		return fmt.Sprintf("%s is being deleted, so it will not update any node to %s.", subject, in.Target),
			Fix{onPool("Move the nodes to another pool, which may reboot them. Or find the finalizer that is blocking the deletion", "describe", pool.Name)}
	case InvalidMaxUnavailable:
		_, err := pool.MaxUnavailable()
		return fmt.Sprintf("%s will not update any node to %s, because its %v.", subject, in.Target, err),
			Fix{patchPool("Set a valid maxUnavailable. The pool's nodes will reboot if a change is pending", pool.Name, `"maxUnavailable":1`)}
	default:
		states, fix := describeStuck(problem.nodes)
		return fmt.Sprintf("In %s, %s. %s", subject, states, describeImpact(in, pool, problem.impact)), fix
	}
}

func describeDegraded(in Input, pool nodes.Pool) (string, Fix) {
	subject := "MachineConfigPool " + pool.Name
	wait := Fix{onPool("Wait a few minutes, and then check the pool again", "get", pool.Name)}
	switch {
	case pool.Recovering:
		return subject + " is still Degraded because of an earlier failure, from which its nodes have recovered. The condition will clear when those nodes have finished updating.",
			append(wait, Step{Text: "If the pool is still Degraded after an hour, read the log of the machine-config-daemon pod on each Degraded node."})
	case !pool.StaysDegraded:
		return fmt.Sprintf("%s has been Degraded for less than ten minutes. If this continues, the update to %s cannot complete.%s", subject, in.Target, quoteDegraded(pool)), wait
	default:
		return fmt.Sprintf("%s is Degraded, so the update to %s cannot complete.%s", subject, in.Target, quoteDegraded(pool)),
			Fix{onPool("Repair the problem that the pool reports", "describe", pool.Name)}
	}
}

// leavePause returns the step for a pool that an operator has paused.
func leavePause(pool nodes.Pool) Step {
	if pool.PauseOverdue {
		return Step{Text: "Do not unpause the pool. Find out why the " + pool.PausedBy + " has not finished after more than an hour."}
	}
	return Step{Text: "Do not unpause the pool. Wait for the " + pool.PausedBy + " to finish its work on the pool's nodes."}
}

// quoteDegraded returns a sentence that quotes why a pool is Degraded, with a leading space. It is empty if the pool gives no cause.
func quoteDegraded(pool nodes.Pool) string {
	if pool.DegradedBy == "" {
		return ""
	}
	// The Machine Config Operator joins the reports of all nodes into one line.
	if reports := strings.ReplaceAll(pool.DegradedBy, `", Node `, "\",\nNode "); reports != pool.DegradedBy {
		return " The pool reports:\n" + text.Clip(sentence(reports), 2*maxQuotedBytes) + "\n"
	}
	return " The pool reports: " + text.Clip(sentence(pool.DegradedBy), maxQuotedBytes)
}

func describeImpact(in Input, pool nodes.Pool, impact nodeImpact) string {
	maxUnavailable, _ := pool.MaxUnavailable() // An invalid value is a problem of its own.
	maxUnavailable = max(maxUnavailable, 1)
	switch impact {
	case stopsRequiredPool:
		return fmt.Sprintf("The update to %s cannot complete until every node of this pool has updated.", in.Target)
	case stopsDaemonSet:
		return describeStoppedDaemonSet(in)
	case stopsPoolIfLasting:
		return fmt.Sprintf("If this continues, the pool will not finish updating to %s.", in.Target)
	case fillsMaxUnavailable:
		return fmt.Sprintf("The pool has reached its maxUnavailable of %d, so it cannot update any more nodes to %s.", maxUnavailable, in.Target)
	case leavesNoNodeToUpdate:
		return fmt.Sprintf("The pool cannot finish updating to %s until that is resolved.", in.Target)
	default:
		return fmt.Sprintf("With a maxUnavailable of %d, the pool can update its other nodes to %s, but it will not report Updated.", maxUnavailable, in.Target)
	}
}

func describeNotReadyOutsidePools(in Input, notReady nodes.Set) (string, Fix) {
	states, fix := describeStuck(notReady)
	return "Among the nodes that are in no MachineConfigPool, " + states + ". " + describeStoppedDaemonSet(in), fix
}

func describeStoppedDaemonSet(in Input) string {
	return fmt.Sprintf("The update to %s cannot complete, because the Machine Config Operator waits for a ready machine-config-daemon pod on every Linux node.", in.Target)
}
