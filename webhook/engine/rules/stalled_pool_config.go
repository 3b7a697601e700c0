package rules

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// problemsOfConfigs returns the problem of a pool that a KubeletConfig or ContainerRuntimeConfig keeps from getting a new config.
// A Config that only waits to be processed is reported only if a completed update has left nodes of the pool behind.
func problemsOfConfigs(in Input, pool nodes.Pool, members nodes.Set) []poolProblem {
	isLeftBehind := slices.ContainsFunc(members, in.isLeftBehind)
	configs := slices.DeleteFunc(slices.Clone(pool.Configs), func(c nodes.Config) bool { return !c.Failed && !isLeftBehind })
	if len(configs) == 0 {
		return nil
	}
	if pool.HasFailedConfig() {
		configs = slices.DeleteFunc(configs, func(c nodes.Config) bool { return !c.IsCertainToBlock() })
	}
	// A pool that already has the release's config can finish. The pools get that config late in an update,
	// so before the update has completed, only the machine-config operator shows that the config is overdue.
	awaitsConfig := slices.ContainsFunc(Awaited(members), func(g *nodes.Group) bool { return !g.OffTarget && !in.hasUpdated(g) })
	isOverdue := isLeftBehind || (in.Phase == update.InProgress && in.IsUnfinished() && awaitsConfig && in.staysDegraded(cluster.MachineConfigOperator))
	return []poolProblem{{reason: ConfigFailed, certain: pool.HasFailedConfig() || isLeftBehind, notYetBlocking: !isOverdue, configs: configs}}
}

// staysDegraded reports whether a cluster operator has been Degraded for long enough to count.
func (in Input) staysDegraded(name string) bool {
	return slices.ContainsFunc(in.Cluster.Operators.Unhealthy, func(o cluster.Operator) bool {
		return o.Name == name && slices.ContainsFunc(o.Faults, func(f cluster.OperatorFault) bool {
			return f.Type == configv1.OperatorDegraded && f.Status == configv1.ConditionTrue && f.Lasting
		})
	})
}

// problemsOfBuild returns the problem of a pool whose OS image failed to build.
func problemsOfBuild(pool nodes.Pool) []poolProblem {
	if pool.FailedBuild == nil {
		return nil
	}
	isAwaited := pool.RollingOut && (pool.Required || !pool.Paused)
	return []poolProblem{{reason: ImageBuildFailed, certain: pool.FailedBuild.Lasting && isAwaited}}
}

func describeConfigs(in Input, pool nodes.Pool, problem poolProblem) (string, Fix) {
	var sentences []string
	var fix Fix
	for _, c := range problem.configs[:min(len(problem.configs), text.Listed)] {
		state := "has not been processed by the Machine Config Operator."
		instruction := "Make sure that the pod machine-config-controller is running. If it is, correct or delete "
		if c.Failed {
			state = "has failed." + quoteCondition("The "+c.Kind, "", c.Message)
			instruction = "Correct or delete "
		}
		if c.UnclearSelector {
			state += " In addition, its machineConfigPoolSelector is empty or invalid, so it is not known which pools are affected."
		}
		sentences = append(sentences, c.Kind+" "+c.Name+" "+state)
		fix = append(fix, Step{
			Text:    instruction + c.Kind + " " + c.Name + ". Either change may reboot the pool's nodes. To see the status of the " + c.Kind + ", run:",
			Command: text.Command("oc", "describe", strings.ToLower(c.Kind), c.Name),
		})
	}
	if more := len(problem.configs) - len(sentences); more > 0 {
		sentences = append(sentences, "The same applies to "+text.Count(more, "more config")+".")
	}
	consequence := fmt.Sprintf("MachineConfigPool %s might not get the new config that its nodes need to update to %s.", pool.Name, in.Target)
	if problem.certain {
		consequence = fmt.Sprintf("MachineConfigPool %s cannot get the new config that its nodes need to update to %s.", pool.Name, in.Target)
	}
	return consequence + " " + strings.Join(sentences, " "), fix
}

func describeFailedBuild(pool nodes.Pool) (string, Fix) {
	build := pool.FailedBuild
	message := fmt.Sprintf("MachineConfigPool %s cannot roll out its new OS image, because MachineOSBuild %s has failed.", pool.Name, build.Name)
	return message + quoteCondition("The build", "", build.Message), Fix{{
		Text:    "Correct the cause and build the image again. The pool's nodes will reboot when the build succeeds. To see the build's status, run:",
		Command: text.Command("oc", "describe", "machineosbuild", build.Name),
	}}
}
