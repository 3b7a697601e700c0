package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// blockedDrain finds pods that a drain could not evict. The machine-config operator never gives up and never
// forces, so the pool stops at that node. A budget at zero is no finding unless it holds a pod that this update evicts.
var blockedDrain = Rule{
	Name: "blocked-drain", Further: true, ReadsNodes: true, NamesObjects: true, stopsUpdates: true, readsOnlyVersions: true, find: findBlockedDrains,
	needs: slices.Concat(kinds{cluster.BudgetKind.Resource, cluster.PodKind.Resource, cluster.MachineKind.Resource}, nodesAndPools),
}

func findBlockedDrains(in Input) []Finding {
	drained := func(nodes cluster.Nodes) cluster.Nodes {
		return nodes.NotExemptFrom(in.rule).Where(func(g *cluster.Group) bool { return !in.Cluster.Pool(g.Pool).Paused && in.HasYetToReach(g) })
	}
	var findings []Finding
	for _, obstacle := range in.Cluster.Obstacles() {
		nodes, certain := drained(obstacle.Nodes), drained(obstacle.Certain)
		var consequence string
		switch {
		case obstacle.Cause == cluster.PodsUnread:
			consequence = "a drain may stop at it"
		case len(nodes) == 0:
			continue
		case len(certain) > 0:
			nodes, consequence = certain, poolsOf(certain)+" will stop at the drain of "+certain.Describe("")
		default:
			consequence = strings.TrimSuffix(poolsOf(nodes)+" may stop at the drain of "+nodes.Describe("")+", though "+obstacle.Doubt, ", though ")
		}
		objects := objectsOf(obstacle)
		findings = append(findings, Finding{
			Blocks:  len(certain) > 0 && in.IsMinor(),
			Message: describeObstacle(obstacle, objects) + ", so " + consequence + ".",
			Fix:     clearObstacle(obstacle),
			Nodes:   nodes, Objects: objects,
		})
	}
	return findings
}

func poolsOf(nodes cluster.Nodes) string {
	names := slices.Sorted(maps.Keys(nodes.ByPool()))
	if len(names) == 0 {
		return "the update"
	}
	return text.Named("pool", names)
}

func objectsOf(o cluster.Obstacle) []string {
	if o.Machine != nil {
		return []string{o.Machine.String()}
	}
	names := make([]string, len(o.Budgets))
	for i, budget := range o.Budgets {
		names[i] = budget.String()
	}
	return names
}

func describeObstacle(o cluster.Obstacle, objects []string) string {
	if o.Cause == cluster.CannotMigrate {
		return fmt.Sprintf("virtual machine %s must live-migrate and cannot%s", objects[0], inBrackets(o.Machine.Reason))
	}
	b := o.Budgets[0]
	budget := "disruption budget " + objects[0] + inBrackets(limitOf(b))
	switch {
	case o.Cause == cluster.Overlap:
		return fmt.Sprintf("disruption budgets %s share %s, and a pod under several budgets cannot be evicted",
			text.List(objects, len(objects)), text.Count(o.Pods, "pod"))
	case o.Cause == cluster.NoStandby:
		return fmt.Sprintf("disruption budget %s holds the primary of database %s, which has no ready instance on another node to switch over to", b, b.Database)
	case o.Cause == cluster.PodsUnread:
		return budget + " seems to allow no eviction at all, and its pods could not be read"
	case o.Cause == cluster.AtLimit:
		return fmt.Sprintf("%s allows no eviction while only %d of its %s %s healthy", budget, b.Healthy, text.Count(o.Pods, "pod"), pick(b.Healthy, "is", "are"))
	case o.Cause == cluster.NoSlack:
		return fmt.Sprintf("%s allows no eviction even with %s healthy", budget, pick(o.Pods, "its one pod", fmt.Sprintf("all its %d pods", o.Pods)))
	case b.SyncFailure != "":
		return budget + " allows no eviction, because its pods cannot be counted" + inBrackets(b.SyncFailure)
	case limitOf(b) == "":
		return budget + " allows no eviction, because it sets neither minAvailable nor maxUnavailable"
	default:
		return budget + " allows no eviction, because its pods have no controller with replicas to count by"
	}
}

func limitOf(b *cluster.Budget) string {
	switch {
	case b.MinAvailable != nil:
		return "minAvailable: " + b.MinAvailable.String()
	case b.MaxUnavailable != nil:
		return "maxUnavailable: " + b.MaxUnavailable.String()
	default:
		return ""
	}
}
