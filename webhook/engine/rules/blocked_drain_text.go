package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// describeObstacle says, in complete sentences, why a drain cannot evict some pods or a VM.
func describeObstacle(o drain.Obstacle) string {
	if o.VM != nil {
		return describeVM(o)
	}
	pdb := o.PDBs[0]
	subject := "PodDisruptionBudget " + pdb.ID + inBrackets(limitOf(pdb))
	switch {
	case o.Cause == drain.Overlap:
		return fmt.Sprintf("PodDisruptionBudgets %s select the same %s. A pod with more than one PDB cannot be evicted.",
			text.List(objectsOf(o), len(o.PDBs)), pick(o.Pods, "pod", text.Count(o.Pods, "pod")))
	case o.Cause == drain.NoStandby && o.Unready > 0:
		return fmt.Sprintf("PodDisruptionBudget %s protects the primary of database %s. CloudNativePG switches over only when every instance is ready, and %s not ready.",
			pdb.ID, pdb.Database, pick(o.Unready, "one instance is", fmt.Sprintf("%d instances are", o.Unready)))
	case o.Cause == drain.NoStandby:
		return fmt.Sprintf("PodDisruptionBudget %s protects the primary of database %s. The database has no ready instance on another node to switch over to.", pdb.ID, pdb.Database)
	case o.Cause == drain.NoOtherNode:
		return subject + " makes the drain wait for a replacement pod, which has nowhere to run." + describeConfinement(o.Confined)
	case o.Cause == drain.NotYetReleased:
		return subject + " allows no evictions. " + text.Capitalize(o.Product.Name) + " normally allows the eviction during a drain, but has not done so."
	case o.Cause == drain.PodsUnread:
		return subject + " appears to allow no evictions, and its pods could not be read."
	case o.Cause == drain.AtLimit:
		return fmt.Sprintf("%s allows no evictions while only %d of its %s %s healthy.", subject, pdb.Healthy, text.Count(o.Pods, "pod"), pick(pdb.Healthy, "is", "are"))
	case o.Cause == drain.NoDisruptionsAllowed && o.Unready > 0:
		return fmt.Sprintf("%s allows no evictions. %s not ready, but the PDB would allow no evictions even if every pod were ready.",
			subject, pick(o.Unready, "One pod is", fmt.Sprintf("%d pods are", o.Unready)))
	case o.Cause == drain.NoDisruptionsAllowed && o.Certainty == drain.MayEnd && o.Product != nil && o.Product.ProtectsData:
		return subject + " allows no evictions at the moment."
	case o.Cause == drain.NoDisruptionsAllowed:
		return fmt.Sprintf("%s allows no evictions, even when %s healthy.", subject, pick(o.Pods, "its only pod is", "all its pods are"))
	case pdb.SyncFailure != "":
		return subject + " allows no evictions, because its pods cannot be counted" + inBrackets(pdb.SyncFailure) + "."
	case limitOf(pdb) == "":
		return subject + " allows no evictions, because it sets neither minAvailable nor maxUnavailable."
	default:
		return subject + " allows no evictions, because its pods have no controller with a replica count."
	}
}

// describeConfinement returns sentences, with a leading space, about why no other node can run some pods.
func describeConfinement(confined drain.Confinement) string {
	var sentences string
	if confined&drain.ByConstraints != 0 {
		sentences += " No other node matches the pods' node selector, node affinity and tolerations."
	}
	if confined&drain.ByVolumes != 0 {
		sentences += " No other node that could run the pods matches the node affinity of their PersistentVolumes."
	}
	if confined&drain.BySize != 0 {
		sentences += " No other node that could run the pods has enough allocatable resources for their requests."
	}
	return sentences
}

func describeVM(o drain.Obstacle) string {
	subject := "VM " + o.VM.String()
	switch o.Cause {
	case drain.NoOtherNode:
		return subject + " is set to live migrate, but no other node matches its node selector, affinity, tolerations and CPU."
	case drain.NotYetReleased:
		return subject + " has not finished its live migration."
	default:
		return subject + " must be live migrated, but is not migratable" + inBrackets(o.VM.Reason) + "."
	}
}

// describeFutureDrain says what an obstacle will do to the drain of some nodes.
func describeFutureDrain(o drain.Obstacle, set nodes.Set, certain bool) string {
	switch {
	case o.Cause == drain.PodsUnread:
		return "The PDB may block a drain."
	case certain:
		return describeDrain(set, "will stop")
	default:
		return describeDrain(set, "may stop") + describeUncertainty(o)
	}
}

// describeDrain says that the update stops at the drain of some nodes. The verb gives the tense, as in "will stop".
func describeDrain(set nodes.Set, verb string) string {
	subject := "The update"
	// A node that is only assumed to exist is in a pool without a name.
	if pools := slices.Sorted(maps.Keys(set.ByPool())); len(pools) > 0 && pools[0] != "" {
		subject += " of " + text.Named("MachineConfigPool", pools)
	}
	return subject + " " + verb + " at the drain of " + set.Describe("") + "."
}

// describeUncertainty returns a sentence, with a leading space, about what may still clear an obstacle. It may be empty.
func describeUncertainty(o drain.Obstacle) string {
	switch {
	case o.Certainty == drain.OperatorMayRelease:
		return " An operator owns the workload, and might allow the eviction when the drain starts."
	case o.Certainty == drain.OverlapMayEnd:
		return " An operator may remove its own PDB."
	case o.Certainty == drain.MayEnd && o.Product != nil && o.Product.ProtectsData:
		return " The drain will wait until " + o.Product.Name + " is healthy."
	case o.Certainty == drain.MayEnd:
		return " The drain will continue if the pods finish."
	default:
		return ""
	}
}

// describeTerminatingPod returns the message and the fix for a pod that is stuck in Terminating on a node.
func describeTerminatingPod(pod drain.TerminatingPod, node nodes.Set, draining bool) (string, Fix) {
	cause := "The pod has no finalizer, so the kubelet is failing to stop it or to unmount its volumes."
	instruction := "Find out why the kubelet cannot stop the pod:"
	if len(pod.Finalizers) > 0 {
		cause = "The pod is waiting for " + pick(len(pod.Finalizers), "the finalizer ", "the finalizers ") + strings.Join(pod.Finalizers, ", ") + "."
		instruction = "Removing a finalizer by hand can lose data. Find out why the controller that owns the finalizer has not finished:"
	}
	verb := "will stop"
	if draining {
		verb = "has stopped"
	}
	return fmt.Sprintf("Pod %s is stuck in Terminating. %s %s", pod.NamespacedName, cause, describeDrain(node, verb)),
		Fix{{Text: instruction, Command: onObject("describe", "pod", pod.Namespace, pod.Name)}}
}

// describeUnexplainedDrain returns the message and the fix for an overdue drain that no obstacle explains.
func describeUnexplainedDrain(d drain.NodeDrain, node nodes.Set, failed bool) (string, Fix) {
	verb := "may stop"
	if failed {
		verb = "has stopped"
	}
	message := "A drain has lasted more than an hour, and no PodDisruptionBudget explains it. " + describeDrain(node, verb) +
		describeRemainingPods([]drain.NodeDrain{d}, "")
	return message, Fix{{
		Text:    "Find out why the pods are not removed. For example, an admission webhook may refuse an eviction. The error is in this log:",
		Command: "oc logs deployment/machine-config-controller -c machine-config-controller -n openshift-machine-config-operator --tail=100",
	}}
}

// describeRemainingPods returns a sentence, with a leading space, that names the pods that some drains have yet to remove. It may be empty.
// The pods in the namespace of the cause, which is NAMESPACE/NAME, come first.
func describeRemainingPods(drains []drain.NodeDrain, cause string) string {
	namespace, _, _ := strings.Cut(cause, "/")
	var related, others []string
	for _, d := range drains {
		for _, pod := range d.Pods {
			if pod.Namespace == namespace {
				related = append(related, pod.String())
			} else {
				others = append(others, pod.String())
			}
		}
	}
	pods := slices.Concat(related, others)
	if len(pods) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s %s still on the %s.", text.Named("Pod", pods), pick(len(pods), "is", "are"), pick(len(drains), "node", "nodes"))
}

// awaitsScheduler reports whether a PDB lacks a healthy pod because the scheduler cannot place one.
func awaitsScheduler(o drain.Obstacle) bool { return o.Cause == drain.AtLimit && o.Unschedulable != "" }

// describeUnschedulable returns sentences, with a leading space, that quote the scheduler. It may be empty.
func describeUnschedulable(o drain.Obstacle) string {
	if !awaitsScheduler(o) {
		return ""
	}
	return " A replacement pod is Pending. The scheduler reports: " + sentence(o.Unschedulable)
}

func fixUnschedulable(o drain.Obstacle) Fix {
	if !awaitsScheduler(o) {
		return nil
	}
	return Fix{{
		Text:    "Add a node that can run the Pending pod, or free resources on an existing node. To find the pod, run:",
		Command: text.Command("oc", "get", "pods", "-n", o.PDBs[0].Namespace, "--field-selector=status.phase=Pending"),
	}}
}

func limitOf(pdb *drain.PDB) string {
	switch {
	case pdb.MinAvailable != nil:
		return "minAvailable: " + pdb.MinAvailable.String()
	case pdb.MaxUnavailable != nil:
		return "maxUnavailable: " + pdb.MaxUnavailable.String()
	default:
		return ""
	}
}
