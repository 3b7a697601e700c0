package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// BlockedDrain finds pods that a drain could not evict. The machine-config operator never gives up and never
// forces, so the pool stops at that node. A budget at zero is no finding unless it holds a pod that this update evicts.
var BlockedDrain = Rule{
	Name:      "blocked-drain",
	Exempts:   Nodes | Objects,
	phases:    update.Requested | update.InProgress,
	needs:     slices.Concat(drain.Kinds, nodes.Kinds),
	uses:      kinds{cluster.ValidatingWebhookKind.Resource},
	leavesOut: unjudgedNamespaces,
	find:      findBlockedDrains,
}

// unjudgedNamespaces names the namespaces that are past a limit, and not exempt.
func unjudgedNamespaces(in Input) MissingData {
	var causes []string
	for _, unjudged := range in.Cluster.Drains.Unjudged {
		if !in.Cluster.ExemptsNamespace(in.rule, unjudged.Namespace) {
			causes = append(causes, fmt.Sprintf("namespace %s is not judged, because %v", unjudged.Namespace, unjudged.Why))
		}
	}
	if more := len(causes) - text.Listed; more > 0 {
		causes = append(causes[:text.Listed], "the same goes for "+text.Count(more, "more namespace"))
	}
	if len(causes) == 0 {
		return MissingData{}
	}
	return MissingData{Cause: OverLimit, detail: strings.Join(causes, "; ")}
}

// drained returns those of the nodes that the update has yet to drain. A request passes paused pools by.
// For an update under way they count, since they lie ahead.
func (in Input) drained(set nodes.Set) nodes.Set {
	return set.NotExemptFrom(in.rule).Where(func(g *nodes.Group) bool {
		pool := in.Cluster.Pool(g.Pool)
		return g.MayBeDrained() && in.HasYetToReach(g, pool) && (!pool.Paused || in.Phase == update.InProgress)
	})
}

func findBlockedDrains(in Input) []Finding {
	findings := findObstacles(in)
	if in.Phase == update.InProgress {
		return slices.Concat(findings, findUnreleased(in, findings), findUndyingPods(in))
	}
	return findings
}

func findObstacles(in Input) []Finding {
	var findings []Finding
	for _, obstacle := range in.Cluster.Drains.Obstacles {
		if in.Phase == update.InProgress {
			if finding, holds := findHeldDrains(in, obstacle); holds {
				findings = append(findings, finding)
				continue
			}
		}
		set := in.drained(obstacle.Nodes)
		certain := in.drained(obstacle.CertainNodes)
		var consequence string
		switch {
		case obstacle.Cause == drain.PodsUnread:
			consequence = "a drain may stop at it"
		case len(set) == 0:
			continue
		case len(certain) > 0:
			set = certain
			consequence = poolsOf(certain) + " will stop at the drain of " + certain.Describe("")
		default:
			consequence = poolsOf(set) + " may stop at the drain of " + set.Describe("") + describeDoubt(obstacle)
		}
		objects := objectsOf(obstacle)
		findings = append(findings, Finding{
			Certain: len(certain) > 0 && in.IsMinor(),
			Message: describeObstacle(obstacle, objects) + ", so " + consequence + ".",
			Fix:     clearObstacle(obstacle),
			Nodes:   set,
			Objects: objects,
		})
	}
	return findings
}

// describeDoubt says what may yet clear an obstacle, as the end of a sentence.
func describeDoubt(o drain.Obstacle) string {
	switch {
	case o.Certainty == drain.OperatorMayRelease:
		return ", though an operator owns the workload and may step in"
	case o.Certainty == drain.OverlapMayEnd:
		return ", though an operator may release its own budget"
	case o.Certainty == drain.MayEnd && o.Product != nil && o.Product.ProtectsData:
		return ", until " + o.Product.Name + " is healthy"
	case o.Certainty == drain.MayEnd:
		return ", though the pods may end by themselves"
	default:
		return ""
	}
}

func poolsOf(set nodes.Set) string {
	names := slices.Sorted(maps.Keys(set.ByPool()))
	if len(names) == 0 || names[0] == "" { // The pool of an assumed node has no name.
		return "the update"
	}
	return text.Named("pool", names)
}

func objectsOf(o drain.Obstacle) []string {
	if o.VM != nil {
		return []string{o.VM.String()}
	}
	names := make([]string, len(o.PDBs))
	for i, budget := range o.PDBs {
		names[i] = budget.ID
	}
	return names
}

func describeObstacle(o drain.Obstacle, objects []string) string {
	if o.VM != nil {
		return describeMachine(o)
	}
	b := o.PDBs[0]
	budget := "disruption budget " + objects[0] + inBrackets(limitOf(b))
	switch {
	case o.Cause == drain.Overlap:
		return fmt.Sprintf("disruption budgets %s share %s, and a pod under several budgets cannot be evicted",
			text.List(objects, len(objects)), text.Count(o.Pods, "pod"))
	case o.Cause == drain.NoStandby:
		return fmt.Sprintf("disruption budget %s holds the primary of database %s, which has no ready instance on another node to switch over to", b, b.Database)
	case o.Cause == drain.NoOtherNode:
		return budget + " cannot spare all its pods on one node, and their node selector, affinity and tolerations admit no other"
	case o.Cause == drain.NotYetReleased:
		return budget + " allows no eviction, and " + o.Product.Name + " has not released it"
	case o.Cause == drain.PodsUnread:
		return budget + " seems to allow no eviction at all, and its pods could not be read"
	case o.Cause == drain.AtLimit:
		return fmt.Sprintf("%s allows no eviction while only %d of its %s %s healthy", budget, b.Healthy, text.Count(o.Pods, "pod"), pick(b.Healthy, "is", "are"))
	case o.Cause == drain.NoDisruptionsAllowed:
		return fmt.Sprintf("%s allows no eviction even with %s healthy", budget, pick(o.Pods, "its one pod", fmt.Sprintf("all its %d pods", o.Pods)))
	case b.SyncFailure != "":
		return budget + " allows no eviction, because its pods cannot be counted" + inBrackets(b.SyncFailure)
	case limitOf(b) == "":
		return budget + " allows no eviction, because it sets neither minAvailable nor maxUnavailable"
	default:
		return budget + " allows no eviction, because its pods have no controller with replicas to count by"
	}
}

func describeMachine(o drain.Obstacle) string {
	machine := "virtual machine " + o.VM.String()
	switch o.Cause {
	case drain.NoOtherNode:
		return machine + " is to live-migrate, and no other node suits its selector, affinity, tolerations and CPU"
	case drain.NotYetReleased:
		return machine + " has not migrated"
	default:
		return machine + " must live-migrate and cannot" + inBrackets(o.VM.Reason)
	}
}

func limitOf(b *drain.PDB) string {
	switch {
	case b.MinAvailable != nil:
		return "minAvailable: " + b.MinAvailable.String()
	case b.MaxUnavailable != nil:
		return "maxUnavailable: " + b.MaxUnavailable.String()
	default:
		return ""
	}
}
