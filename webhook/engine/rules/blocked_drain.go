package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// BlockedDrain is the rule blocked-drain. It finds pods and virtual machines (VMs) that a drain cannot evict.
// The Machine Config Operator retries a drain without end and never forces it, so the MachineConfigPool stops at that node.
// A PodDisruptionBudget (PDB) that allows no disruptions is a finding only if it covers a pod that this update will evict.
// Package drain finds the obstacles, and this rule decides which obstacles affect the update.
//
// Overlapping PDBs are certain at once, or after ten minutes if one operator owns them both. A PDB that can never allow
// an eviction is certain at once, or after ten minutes if a pod is not Ready or the PDB reports SyncFailed. A
// single-node cluster is never drained, even if it has added workers. An unexplained drain counts as stopped after 70
// minutes if its node is Degraded, and otherwise after two hours.
//
// Fields read:
//   - PodDisruptionBudget: spec, status, and the labels, annotations and owners that identify a product
//   - Pod: labels, owners, finalizers, deletionTimestamp, spec.nodeName, the scheduling constraints, claims and requests, the phase, and the conditions Ready and PodScheduled
//   - PersistentVolume: spec.claimRef, spec.nodeAffinity and status.phase
//   - VirtualMachineInstance: the eviction strategy, the scheduling constraints, the node and the condition LiveMigratable
//   - ValidatingWebhookConfiguration: the webhooks that release a PDB, such as Strimzi's Drain Cleaner
//   - Node and MachineConfigPool: the fields that show which nodes will be drained, and which nodes can take their pods
var BlockedDrain = Rule{
	Name:      "blocked-drain",
	Exempts:   Nodes | Objects,
	phases:    update.Requested | update.InProgress,
	needs:     slices.Concat(drain.Kinds, nodes.Kinds),
	uses:      kinds{cluster.ValidatingWebhookKind.Resource},
	leavesOut: unjudgedNamespaces,
	skips:     skippedVolumes,
	find:      findBlockedDrains,
}

// These are the reasons of blocked-drain.
const (
	OverlappingPDBs      Reason = "OverlappingPDBs"
	NoDisruptionsAllowed Reason = "NoDisruptionsAllowed"
	PodsNotCountable     Reason = "PodsNotCountable"
	PodsUnhealthy        Reason = "PodsUnhealthy"
	PodsNotRead          Reason = "PodsNotRead"
	NoDatabaseStandby    Reason = "NoDatabaseStandby"
	VMNotMigratable      Reason = "VMNotMigratable"
	NoOtherNode          Reason = "NoOtherNode"
	EvictionNotReleased  Reason = "EvictionNotReleased"
	PodStuckTerminating  Reason = "PodStuckTerminating"
	DrainTimedOut        Reason = "DrainTimedOut"
)

var obstacleReasons = map[drain.Cause]Reason{
	drain.Overlap:              OverlappingPDBs,
	drain.NoDisruptionsAllowed: NoDisruptionsAllowed,
	drain.Uncountable:          PodsNotCountable,
	drain.AtLimit:              PodsUnhealthy,
	drain.PodsUnread:           PodsNotRead,
	drain.NoStandby:            NoDatabaseStandby,
	drain.CannotMigrate:        VMNotMigratable,
	drain.NoOtherNode:          NoOtherNode,
	drain.NotYetReleased:       EvictionNotReleased,
}

// unjudgedNamespaces names the namespaces that are past a limit, and not exempt.
func unjudgedNamespaces(in Input) MissingData {
	var causes []string
	for _, unjudged := range in.Cluster.Drains.Unjudged {
		if !in.Cluster.ExemptsNamespace(in.rule, unjudged.Namespace) {
			causes = append(causes, fmt.Sprintf("namespace %s was not checked, because %v", unjudged.Namespace, unjudged.Why))
		}
	}
	if more := len(causes) - text.Listed; more > 0 {
		causes = append(causes[:text.Listed], "the limits are also exceeded in "+text.Count(more, "more namespace"))
	}
	if len(causes) == 0 {
		return MissingData{}
	}
	return MissingData{Cause: OverLimit, detail: strings.Join(causes, "; ")}
}

// skippedVolumes names the namespaces that are not exempt, and whose pods may be confined by volumes that were not read.
func skippedVolumes(in Input) MissingData {
	namespaces := slices.DeleteFunc(slices.Clone(in.Cluster.Drains.VolumesSkippedIn), func(name string) bool {
		return in.Cluster.ExemptsNamespace(in.rule, name)
	})
	if len(namespaces) == 0 {
		return MissingData{}
	}
	return MissingData{
		Cause:  NotRead,
		detail: "PersistentVolumes were not read, so it is not known whether the pods with volumes in " + text.Named("namespace", namespaces) + " can move to another node",
	}
}

// drained returns the nodes of a set that the update has yet to drain. A requested update skips paused pools.
// An update in progress includes them, because they may stop the update later.
func (in Input) drained(set nodes.Set) nodes.Set {
	return set.NotExemptFrom(in.rule).Where(func(g *nodes.Group) bool {
		pool := in.Cluster.Pool(g.Pool)
		return g.MayBeDrained() && in.HasYetToReach(g, pool) && (!pool.Paused || in.Phase == update.InProgress)
	})
}

func findBlockedDrains(in Input) []Finding {
	findings := findObstacles(in)
	if in.Phase == update.InProgress {
		findings = slices.Concat(findings, findUnreleased(in, findings), findTerminatingPods(in))
		findings = append(findings, findUnexplainedDrains(in, findings)...)
	}
	return findings
}

func findObstacles(in Input) []Finding {
	var findings []Finding
	for _, obstacle := range in.Cluster.Drains.Obstacles {
		if in.Phase == update.InProgress {
			if finding, stopped := findStoppedDrains(in, obstacle); stopped {
				findings = append(findings, finding)
				continue
			}
		}
		set, certain := in.drained(obstacle.Nodes), in.drained(obstacle.CertainNodes)
		if len(set) == 0 && obstacle.Cause != drain.PodsUnread {
			continue
		}
		if len(certain) > 0 {
			set = certain
		}
		findings = append(findings, Finding{
			Reason:  obstacleReasons[obstacle.Cause],
			Certain: len(certain) > 0,
			Nodes:   set,
			Objects: objectsOf(obstacle),
			Message: describeObstacle(obstacle) + describeUnschedulable(obstacle) + " " + describeFutureDrain(obstacle, set, len(certain) > 0),
			Fix:     slices.Concat(fixUnschedulable(obstacle), fixObstacle(obstacle)),
		})
	}
	return findings
}

// objectsOf names the VM or the PDBs of an obstacle.
func objectsOf(o drain.Obstacle) []string {
	if o.VM != nil {
		return []string{o.VM.String()}
	}
	names := make([]string, len(o.PDBs))
	for i, pdb := range o.PDBs {
		names[i] = pdb.ID
	}
	return names
}
