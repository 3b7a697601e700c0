package rules

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// KubeletSkew finds kubelets that are too old for the target, on any node, pooled or not.
// It warns of kubelets that are newer than the target or unreadable; neither hides the others.
var KubeletSkew = Rule{
	Name:    "kubelet-skew",
	Exempts: Nodes,
	phases:  update.Requested | update.InProgress,
	needs:   kinds{nodes.NodeKind.Resource},
	uses:    kinds{nodes.PoolKind.Resource},
	cannotRun: func(in Input) Cause {
		if !in.Target.Minor().IsKnown() {
			return UnknownRelease
		}
		return NothingMissing
	},
	find: findKubeletSkew,
}

func findKubeletSkew(in Input) []Finding {
	if in.Phase == update.InProgress {
		return findPinnedKubelets(in)
	}
	oldest := in.Target.Minor().OldestKubelet()
	newest := in.Target.Minor().Kubernetes()

	behind := in.nodes.Where(func(g *nodes.Group) bool { return g.Kubernetes != 0 && g.Kubernetes < oldest })
	stuck := in.Cluster.Nodes.Where(staysStuck).ByPool()
	places := splitByPlace(behind, true)
	findings := make([]Finding, 0, len(places))
	for _, set := range places {
		findings = append(findings, Finding{
			Certain: in.IsMinor(),
			Message: fmt.Sprintf("%s %s; %s needs %s or newer.", set.Describe(whereabouts(set[0])), runKubelets(set), in.Target, oldest),
			Fix:     catchUp(in, set, stuck[set[0].Pool]),
			Nodes:   set,
		})
	}
	if set := in.nodes.Where(func(g *nodes.Group) bool { return g.Kubernetes > newest }); len(set) > 0 {
		findings = append(findings, Finding{
			Message: fmt.Sprintf("%s %s, newer than the Kubernetes %s of %s.", set.Describe(""), runKubelets(set), newest, in.Target),
			Fix:     Fix{{Text: "a kubelet must not be newer than the API server. Check the target, and which image the nodes boot from."}},
			Nodes:   set,
		})
	}
	if set := in.nodes.Where(func(g *nodes.Group) bool { return g.Kubernetes == 0 }); len(set) > 0 {
		findings = append(findings, Finding{
			Message: fmt.Sprintf("%s %s no readable kubelet version; %s needs %s or newer.",
				set.Describe(""), agree(set, "reports", "report"), in.Target, oldest),
			Fix:   Fix{{Text: "check the VERSION column yourself:", Command: "oc get nodes"}},
			Nodes: set,
		})
	}
	return findings
}

// catchUp says how to update kubelets that are all behind for the same reason. Stuck are the stuck nodes of their pool.
func catchUp(in Input, set, stuck nodes.Set) Fix {
	group := set[0]
	pool := in.Cluster.Pool(group.Pool)
	switch {
	case in.Current.Minor().IsKnown() && set.OldestKubelet() >= in.Current.Minor().Kubernetes():
		return Fix{{Text: fmt.Sprintf("no kubelet can be newer while the cluster is on %s. Update one minor at a time, %s first.",
			in.Current.Minor(), in.Current.Minor().Next())}}
	case group.OS == nodes.Windows:
		return Fix{{Text: "update the Windows Machine Config Operator, which replaces the kubelet on Windows nodes."}}
	case group.OS == nodes.RHEL:
		return Fix{{Text: "no pool updates the kubelet on package-based RHEL. Run the RHEL compute upgrade playbook there."}}
	case group.Placement == nodes.Undetermined:
		return Fix{{Text: "find out why no pool has updated the kubelet:", Command: "oc get machineconfigpools"}}
	case group.Placement != nodes.Pooled:
		return joinPool(in, set)
	case pool.Paused:
		return Fix{unpause("the pool is paused. Unpause it, which reboots its nodes, and let it finish", pool.Name)}
	case pool.Degraded:
		return Fix{onPool("the pool is Degraded. Repair it and let it finish", "describe", pool.Name)}
	case pool.Deleted:
		return Fix{onPool("the pool is being deleted, and updates no node. Move its nodes to another pool, which reboots them", "describe", pool.Name)}
	case pool.Updated && in.IsUnfinished():
		return Fix{{
			Text:    fmt.Sprintf("the update to %s has not reached the pool yet. Let it complete:", in.Current),
			Command: "oc get clusterversion version",
		}}
	case pool.Updated:
		return unpinImage("the pool already says Updated")
	case len(stuck) > 0:
		states, fix := describeStuck(stuck)
		return append(Fix{{Text: "the pool cannot finish its last update while " + states + "."}}, fix...)
	default:
		return Fix{onPool("the pool has not finished its last update. Wait until it shows UPDATED=True", "get", pool.Name)}
	}
}

// findPinnedKubelets finds the nodes that have their pool's config for the completed update, and an old kubelet all the same.
func findPinnedKubelets(in Input) []Finding {
	pinned := in.nodes.Where(func(g *nodes.Group) bool {
		return g.Placement == nodes.Pooled && g.OS == nodes.CoreOS && in.isLeftBehind(g)
	})
	var findings []Finding
	for _, set := range splitByPlace(pinned, false) {
		findings = append(findings, Finding{
			Certain: true,
			Message: fmt.Sprintf("%s still %s; the update to %s has left %s behind.", set.Describe(whereabouts(set[0])), runKubelets(set), in.Target, agree(set, "it", "them")),
			Fix:     unpinImage("the pool has nothing more to roll out"),
			Nodes:   set,
		})
	}
	return findings
}

func unpinImage(sign string) Fix {
	return Fix{{
		Text: sign + ", so waiting will not help. Most likely a MachineConfig pins its OS image. " +
			"Remove that osImageURL, or rebuild the image on the cluster's release; either reboots the nodes. To find it:",
		Command: "oc get machineconfigs -o custom-columns=NAME:.metadata.name,IMAGE:.spec.osImageURL",
	}}
}

func whereabouts(group *nodes.Group) string {
	switch group.Placement {
	case nodes.Pooled:
		return "in pool " + group.Pool
	case nodes.NeedsNoPool:
		return "on Windows"
	case nodes.Undetermined:
		return ""
	default:
		return "in no pool"
	}
}

func runKubelets(set nodes.Set) string {
	versions := make([]string, len(set))
	for i, group := range set {
		versions[i] = text.Clip(group.Kubelet, maxValueBytes)
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	return agree(set, "runs", "run") + " kubelet " + text.List(versions, len(versions))
}
