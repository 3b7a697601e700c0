package rules

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// KubeletSkew is the rule kubelet-skew. It finds kubelets that are too old for the target, whether or not
// their nodes are in a MachineConfigPool. It warns of a kubelet that is newer than the target, or whose version is unreadable.
// For an update in progress, it finds the CoreOS nodes that did not get the release although their pool has nothing
// to roll out, and it names the Windows nodes that still have an old kubelet.
//
// A node did not get the release if its kubelet is of an older minor version. The same is true if its kubelet or OS
// build differs from that of the control plane, and its pool has not rolled out since the update began.
//
// Fields read:
//   - Node: status.nodeInfo, and the labels and annotations that determine its pool and its health
//   - MachineConfigPool: spec.paused, metadata.deletionTimestamp and status.conditions
//   - The objects that can keep a new config from a pool, which stalled-pool reports
var KubeletSkew = Rule{
	Name:    "kubelet-skew",
	Exempts: Nodes,
	phases:  update.Requested | update.InProgress,
	needs:   kinds{nodes.NodeKind.Resource},
	uses:    append(kinds{nodes.PoolKind.Resource}, nodes.ConfigKinds...),
	cannotRun: func(in Input) Cause {
		if !in.Target.Minor().IsKnown() {
			return UnknownRelease
		}
		return NothingMissing
	},
	find: findKubeletSkew,
}

// These are the reasons of kubelet-skew.
const (
	KubeletTooOld            Reason = "KubeletTooOld"
	KubeletTooNew            Reason = "KubeletTooNew"
	KubeletVersionUnreadable Reason = "KubeletVersionUnreadable"
	KubeletNotUpdated        Reason = "KubeletNotUpdated"
	WindowsNotUpdated        Reason = "WindowsNotUpdated"
)

func findKubeletSkew(in Input) []Finding {
	if in.Phase == update.InProgress {
		return append(findKubeletsNotUpdated(in), findWindowsNotUpdated(in)...)
	}
	oldest := in.Target.Minor().OldestKubelet()
	newest := in.Target.Minor().Kubernetes()

	tooOld := splitByPlacement(in.nodes.Where(func(g *nodes.Group) bool { return g.Kubernetes != 0 && g.Kubernetes < oldest }), true)
	stuck := in.Cluster.Nodes.Where(staysStuck).ByPool()
	findings := make([]Finding, 0, len(tooOld))
	for _, set := range tooOld {
		findings = append(findings, Finding{
			Reason:  KubeletTooOld,
			Certain: true,
			Nodes:   set,
			Message: fmt.Sprintf("%s %s kubelet %s. OpenShift %s needs kubelet %s or newer.",
				set.Describe(describePlacement(set[0])), agree(set, "has", "have"), kubeletVersions(set), in.Target, oldest),
			Fix: fixOldKubelets(in, set, stuck[set[0].Pool]),
		})
	}
	if set := in.nodes.Where(func(g *nodes.Group) bool { return g.Kubernetes > newest }); len(set) > 0 {
		findings = append(findings, Finding{
			Reason: KubeletTooNew,
			Nodes:  set,
			Message: fmt.Sprintf("%s %s kubelet %s. OpenShift %s has Kubernetes %s, and a kubelet must not be newer than the API server.",
				set.Describe(""), agree(set, "has", "have"), kubeletVersions(set), in.Target, newest),
			Fix: Fix{{Text: "Check that the target is correct, and check which image the nodes boot from."}},
		})
	}
	if set := in.nodes.Where(func(g *nodes.Group) bool { return g.Kubernetes == 0 }); len(set) > 0 {
		findings = append(findings, Finding{
			Reason:  KubeletVersionUnreadable,
			Nodes:   set,
			Message: fmt.Sprintf("The kubelet version cannot be read on %s. OpenShift %s needs kubelet %s or newer.", set.Describe(""), in.Target, oldest),
			Fix:     Fix{{Text: "Check the VERSION column:", Command: "oc get nodes"}},
		})
	}
	return findings
}

// findKubeletsNotUpdated finds the nodes that did not get the release although they have their pool's config for the completed update.
func findKubeletsNotUpdated(in Input) []Finding {
	notUpdated := in.nodes.Where(func(g *nodes.Group) bool {
		return g.Placement == nodes.Pooled && g.OS == nodes.CoreOS && in.isLeftBehind(g) && !mayLackConfig(in.Cluster.Pool(g.Pool))
	})
	var findings []Finding
	for _, set := range splitByPlacement(notUpdated, false) {
		findings = append(findings, Finding{
			Reason:         KubeletNotUpdated,
			Certain:        true,
			BlocksProgress: true,
			Nodes:          set,
			Message:        fmt.Sprintf("The ClusterVersion reports the update to %s as Completed, but the update did not reach %s. %s", in.Target, set.Describe(describePlacement(set[0])), describeOldBuild(in, set)),
			Fix:            fixNotUpdated(in, in.Cluster.Pool(set[0].Pool)),
		})
	}
	return findings
}

// describeOldBuild returns a sentence that shows that the nodes did not get the release.
func describeOldBuild(in Input, set nodes.Set) string {
	if g := set[0]; !in.HasOldKubelet(g) && !g.OlderKubelet {
		return fmt.Sprintf("%s %s with kubelet %s, which is not the control plane's build.",
			agree(set, "The node runs", "The nodes run"), text.Clip(g.OSImage, maxValueBytes), kubeletVersions(set))
	}
	return "The kubelet is still " + kubeletVersions(set) + "."
}

func fixNotUpdated(in Input, pool nodes.Pool) Fix {
	if pool.UpdatedChanged.IsZero() || pool.HasRolledOutSince(in.Stored.Status.History[0].StartedTime.Time) {
		return fixPinnedImage("The pool has nothing more to roll out")
	}
	return append(Fix{{
		Text:    "The pool has not rolled out a config since the update began. Look for an error about the pool in the controller's log:",
		Command: "oc logs deployment/machine-config-controller -c machine-config-controller -n openshift-machine-config-operator",
	}}, fixPinnedImage("If the log has no error, the pool has nothing to roll out")...)
}

// findWindowsNotUpdated names the Windows nodes that have an old kubelet. The update does not wait for them.
func findWindowsNotUpdated(in Input) []Finding {
	set := in.nodes.Where(func(g *nodes.Group) bool { return g.OS == nodes.Windows && (in.HasOldKubelet(g) || g.OlderKubelet) })
	if len(set) == 0 {
		return nil
	}
	return []Finding{{
		Reason:  WindowsNotUpdated,
		Nodes:   set,
		Message: fmt.Sprintf("The kubelet is still %s on %s. The update to %s does not update Windows nodes.", kubeletVersions(set), set.Describe("running Windows"), in.Target),
		Fix:     Fix{{Text: "After the cluster has updated, install any update of the Windows Machine Config Operator. The operator replaces the kubelet and reboots the Windows nodes."}},
	}}
}

// fixOldKubelets says how to update a set of kubelets that are old for the same cause. Stuck holds the stuck nodes of their pool.
func fixOldKubelets(in Input, set, stuck nodes.Set) Fix {
	group := set[0]
	pool := in.Cluster.Pool(group.Pool)
	switch {
	case in.Current.Minor().IsKnown() && set.OldestKubelet() >= in.Current.Minor().Kubernetes():
		return Fix{{Text: fmt.Sprintf("The kubelet is already up to date for %s. Update one minor version at a time, starting with %s.",
			in.Current.Minor(), in.Current.Minor().Next())}}
	case group.OS == nodes.Windows:
		return Fix{{Text: "Update the Windows Machine Config Operator, which replaces the kubelet on Windows nodes."}}
	case group.OS == nodes.RHEL && !in.Target.Minor().Before(release.FirstWithoutRHELWorkers):
		return Fix{{Text: fmt.Sprintf("Replace each RHEL node with an RHCOS node, because OpenShift %s and later do not support package-based RHEL.", release.FirstWithoutRHELWorkers)}}
	case group.OS == nodes.RHEL:
		return Fix{{Text: "A pool does not update the kubelet on package-based RHEL. Run the RHEL compute upgrade playbook, which reboots the nodes."}}
	case group.Placement == nodes.Undetermined:
		return Fix{{Text: "Find out why no MachineConfigPool has updated the kubelet:", Command: "oc get machineconfigpools"}}
	case group.Placement != nodes.Pooled:
		return fixUnpooledNodes(in, set)
	case pool.HasFailedConfig():
		_, fix := describeConfigs(in, pool, problemsOfConfigs(in, pool, set)[0])
		return append(Fix{{Text: "The pool cannot get a new config, because a KubeletConfig or ContainerRuntimeConfig has failed."}}, fix...)
	case pool.PausedBy != "":
		return Fix{leavePause(pool)}
	case pool.Paused:
		return Fix{unpause("The pool is paused. Unpause the pool and wait for it to finish updating. Its nodes will reboot", pool.Name)}
	case pool.Degraded:
		return Fix{onPool("The pool is Degraded. Repair the problem that the pool reports, and wait for its nodes to update and reboot", "describe", pool.Name)}
	case pool.Deleted:
		return Fix{onPool("The pool is being deleted, so it updates no nodes. Move its nodes to another pool, which will reboot them. Inspect the pool", "describe", pool.Name)}
	case pool.Updated && in.IsUnfinished():
		return Fix{{
			Text:    fmt.Sprintf("The update to %s has not reached the pool yet. Wait for that update to complete:", in.Current),
			Command: "oc get clusterversion version",
		}}
	case pool.Updated:
		return fixPinnedImage("The pool already reports Updated")
	case len(stuck) > 0:
		states, fix := describeStuck(stuck)
		return append(Fix{{Text: "The pool cannot finish its last update, because " + states + "."}}, fix...)
	default:
		return Fix{onPool("The pool has not finished its last update. Wait until the pool shows UPDATED=True", "get", pool.Name)}
	}
}

// fixPinnedImage says how to update nodes whose OS image is probably pinned. The evidence is a clause that starts a sentence.
func fixPinnedImage(evidence string) Fix {
	return Fix{{
		Text: evidence + ", so waiting will not help. A MachineConfig probably pins the OS image. " +
			"Remove its osImageURL, or rebuild your custom image from the base image of the current release. Either change reboots the nodes. Find the MachineConfig:",
		Command: "oc get machineconfigs -o custom-columns=NAME:.metadata.name,IMAGE:.spec.osImageURL",
	}}
}

func describePlacement(group *nodes.Group) string {
	switch group.Placement {
	case nodes.Pooled:
		return "in MachineConfigPool " + group.Pool
	case nodes.NeedsNoPool:
		return "running Windows"
	case nodes.Undetermined:
		return ""
	default:
		return "in no MachineConfigPool"
	}
}

// kubeletVersions lists the distinct kubelet versions of the nodes.
func kubeletVersions(set nodes.Set) string {
	versions := make([]string, len(set))
	for i, group := range set {
		versions[i] = text.Clip(group.Kubelet, maxValueBytes)
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	return text.List(versions, len(versions))
}
