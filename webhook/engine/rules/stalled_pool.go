package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// StalledPool is the rule stalled-pool. It finds MachineConfigPools that cannot finish an update.
//
// Three things stop the update of the whole cluster, after the API server has already been updated: a pool that stays Degraded,
// a Linux node that stays not ready, and a required pool that cannot finish. Any other pool stalls without reporting an error.
// With the default maxUnavailable of 1, one cordoned node is enough. Each pool gets one finding that lists all its problems.
//
// A failed KubeletConfig or ContainerRuntimeConfig is certain at once, because each retry renews the timestamp of its
// condition. It only warns if its selector is empty or invalid. It blocks the update in progress once the history is
// Completed, or the machine-config operator has been Degraded for 30 minutes. A node or pool that is Degraded for a
// drain that has since finished does not block. Outside a required pool, a Ready node whose deletion does not finish
// only warns.
//
// Fields read:
//   - MachineConfigPool: spec.paused, spec.maxUnavailable, spec.nodeSelector, status.conditions,
//     metadata.deletionTimestamp and the labels
//   - Node: spec.unschedulable, spec.taints, status.conditions, the labels, the times of creation and deletion,
//     and the annotations of the Machine Config Operator and of the operators that cordon nodes
//   - KubeletConfig and ContainerRuntimeConfig: spec.machineConfigPoolSelector and status
//   - MachineOSBuild: spec.machineConfig and the condition Failed
//   - ClusterOperator machine-config: the condition Degraded
var StalledPool = Rule{
	Name:    "stalled-pool",
	Exempts: Nodes | Objects,
	phases:  update.Requested | update.InProgress,
	needs:   slices.Concat(nodes.Kinds, nodes.ConfigKinds),
	uses:    kinds{cluster.OperatorKind.Resource},
	find:    findStalledPools,
}

// These are the reasons of stalled-pool.
const (
	PoolDegraded          Reason = "PoolDegraded"
	EmptyNodeSelector     Reason = "EmptyNodeSelector"
	RequiredPoolPaused    Reason = "RequiredPoolPaused"
	PauseOverdue          Reason = "PauseOverdue"
	PoolBeingDeleted      Reason = "PoolBeingDeleted"
	InvalidMaxUnavailable Reason = "InvalidMaxUnavailable"
	ConfigFailed          Reason = "ConfigFailed"
	ImageBuildFailed      Reason = "ImageBuildFailed"
	NodesNotReady         Reason = "NodesNotReady"
	NodesUnavailable      Reason = "NodesUnavailable"
)

// poolProblem is one cause that keeps a pool from finishing an update. The wording is in stalled_pool_text.go.
type poolProblem struct {
	reason         Reason
	certain        bool
	blocksProgress bool
	// notYetBlocking is set for a certain problem that the update in progress has not run into.
	notYetBlocking bool
	// configs is set only for the reason ConfigFailed.
	configs []nodes.Config
	// nodes and impact are set only for a problem with nodes.
	nodes  nodes.Set
	impact nodeImpact
}

// stopsRollout reports whether the problem keeps the pool's config from a node. Stuck nodes that already run that
// config do not, as long as the pool may take another node out of service.
func (p poolProblem) stopsRollout() bool {
	lacksConfig := slices.ContainsFunc(p.nodes, func(g *nodes.Group) bool { return g.OffTarget && !g.LeavingTarget })
	return p.blocksProgress && (p.impact != leavesNoNodeToUpdate || lacksConfig)
}

// nodeImpact is the consequence that stuck nodes have for an update.
type nodeImpact int

const (
	stopsRequiredPool    nodeImpact = iota // The update needs every node of the pool.
	stopsDaemonSet                         // The Machine Config Operator cannot roll out its DaemonSet, which comes before any pool.
	stopsPoolIfLasting                     // The nodes may still recover.
	fillsMaxUnavailable                    // The pool may not take another node out of service.
	leavesNoNodeToUpdate                   // Every node that the pool has yet to update is stuck.
	keepsPoolUnfinished                    // The pool updates its other nodes, but never reports Updated.
)

func findStalledPools(in Input) []Finding {
	var findings []Finding
	byPool := in.nodes.ByPool()
	for _, pool := range in.Cluster.Pools {
		if problems := poolProblems(in, pool, byPool[pool.Name]); len(problems) > 0 {
			findings = append(findings, stalledPoolFinding(in, pool, problems))
		}
	}
	notReady := in.nodes.Where(func(g *nodes.Group) bool { return g.Dead && g.Placement != nodes.Pooled && g.OS != nodes.Windows })
	if len(notReady) > 0 && !in.isControlPlaneUpdated() {
		message, fix := describeNotReadyOutsidePools(in, notReady)
		findings = append(findings, Finding{
			Reason:         NodesNotReady,
			Certain:        true,
			BlocksProgress: in.Phase == update.InProgress,
			Nodes:          notReady,
			Since:          in.stuckSince(notReady),
			Message:        message,
			Fix:            fix,
		})
	}
	return findings
}

// stalledPoolFinding combines the problems of a pool. The reason is that of the first certain problem, or else of the first problem.
func stalledPoolFinding(in Input, pool nodes.Pool, problems []poolProblem) Finding {
	finding := Finding{Reason: problems[0].reason, Objects: []string{pool.Name}}
	for _, problem := range problems {
		if problem.certain && !finding.Certain {
			finding.Reason, finding.Certain = problem.reason, true
		}
		finding.BlocksProgress = finding.BlocksProgress || problem.blocksProgress
		finding.Nodes = append(finding.Nodes, problem.nodes...)
	}
	finding.sparesNextUpdate = !slices.ContainsFunc(problems, poolProblem.stopsRollout)
	if in.Phase == update.InProgress {
		finding.Since = cmp.Or(pool.DegradedSince, in.stuckSince(finding.Nodes))
		if finding.Reason == ImageBuildFailed {
			finding.Since = pool.FailedBuild.Since
		}
	}
	finding.Message, finding.Fix = describePoolProblems(in, pool, problems)
	return finding
}

// poolProblems returns the problems of a pool, with the most serious first.
func poolProblems(in Input, pool nodes.Pool, members nodes.Set) []poolProblem {
	isUpdating := in.Phase == update.InProgress
	if in.isControlPlaneUpdated() {
		hasWorkLeft := func(g *nodes.Group) bool {
			return in.HasYetToReach(g, pool) || (mayLackConfig(pool) && in.isLeftBehind(g))
		}
		if !slices.ContainsFunc(Awaited(members), hasWorkLeft) {
			return nil
		}
		// The cluster no longer waits for any pool. A pool that is paused on purpose is judged as if it were unpaused, but blocks nothing yet.
		isUpdating = !pool.Paused || pool.PauseOverdue
		pool.Paused, pool.Required = false, false
	}
	problems := slices.Concat(problemsOfPoolObject(pool), problemsOfConfigs(in, pool, members), problemsOfBuild(pool), problemsOfNodes(in, pool, members))
	for i := range problems {
		problems[i].blocksProgress = isUpdating && problems[i].certain && !problems[i].notYetBlocking
	}
	return problems
}

// mayLackConfig reports whether a pool has a problem that can keep it from getting a new config.
// If nodes of this pool were left behind, stalled-pool reports that problem as the cause.
func mayLackConfig(pool nodes.Pool) bool { return pool.Degraded || len(pool.Configs) > 0 }

// problemsOfPoolObject returns the problems in the spec and the status of the MachineConfigPool itself.
func problemsOfPoolObject(pool nodes.Pool) []poolProblem {
	mustUpdateNodes := pool.Size > 0 && (pool.Required || !pool.Paused)
	_, maxUnavailableErr := pool.MaxUnavailable()
	var problems []poolProblem
	for _, check := range []struct {
		reason  Reason
		fails   bool
		certain bool
	}{
		{PoolDegraded, pool.Degraded, pool.StaysDegraded},
		{EmptyNodeSelector, pool.Required && pool.EmptySelector, true},
		{RequiredPoolPaused, mustUpdateNodes && pool.Paused, !pool.IsPausedBriefly()},
		{PauseOverdue, pool.PauseOverdue && !pool.Required, true},
		{PoolBeingDeleted, mustUpdateNodes && pool.Deleted, true},
		{InvalidMaxUnavailable, mustUpdateNodes && maxUnavailableErr != nil, true},
	} {
		if check.fails {
			problems = append(problems, poolProblem{reason: check.reason, certain: check.certain})
		}
	}
	return problems
}

// problemsOfNodes compares the stuck nodes of a pool with the pool's maxUnavailable.
func problemsOfNodes(in Input, pool nodes.Pool, members nodes.Set) []poolProblem {
	stuck := members.Where(isStuck)
	notReady := stuck.Where(func(g *nodes.Group) bool { return g.Dead })
	problem := poolProblem{reason: NodesUnavailable, nodes: stuck}
	if pool.Paused && !pool.Required {
		problem.nodes = notReady // The rule paused-pool reports the other stuck nodes.
	}
	if len(problem.nodes) == 0 {
		return nil
	}
	if len(notReady) > 0 {
		problem.reason = NodesNotReady
	}

	maxUnavailable, _ := pool.MaxUnavailable() // An invalid value is a problem of its own.
	lasting := stuck.Where(staysStuck).Count()
	inProgress := in.Phase == update.InProgress
	remaining := Awaited(members).Where(func(g *nodes.Group) bool { return !in.hasUpdated(g) })
	isUnattended := slices.ContainsFunc(stuck, func(g *nodes.Group) bool { return !g.Health.IsBeingHandled() })
	switch {
	case pool.Required && (lasting > 0 || (isUnattended && !inProgress)): // During an update, it is normal for a node to be down briefly.
		problem.impact, problem.certain = stopsRequiredPool, true
	case len(notReady) > 0 && !in.isControlPlaneUpdated():
		problem.impact, problem.certain = stopsDaemonSet, true
	case lasting == 0:
		problem.impact = stopsPoolIfLasting
	case lasting >= maxUnavailable:
		problem.impact, problem.certain = fillsMaxUnavailable, !inProgress || len(remaining) > 0
	case inProgress && len(remaining) > 0 && len(remaining.Where(staysStuck)) == len(remaining),
		!inProgress && lasting >= pool.Size:
		problem.impact, problem.certain = leavesNoNodeToUpdate, true
	default:
		problem.impact = keepsPoolUnfinished
	}
	return []poolProblem{problem}
}

func (in Input) stuckSince(set nodes.Set) time.Time {
	if in.Phase != update.InProgress {
		return time.Time{}
	}
	return in.Cluster.StuckSince(set)
}
