package rules

import (
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// KubeletSkew finds kubelets that are too old for the target, on any node, pooled or not.
// It warns of kubelets that are newer than the target or unreadable; neither hides the others.
var KubeletSkew = Rule{
	Name: "kubelet-skew", ReadsNodes: true, readsOnlyVersions: true, find: findKubeletSkew,
	needs: kinds{cluster.NodeKind.Resource}, uses: kinds{cluster.PoolKind.Resource},
	lacks: func(in Input) string {
		if !in.Target.Minor().OnTrain() {
			return "the skew limits of " + in.Target.Minor().String() + " are not known"
		}
		return ""
	},
}

func findKubeletSkew(in Input) []Finding {
	var findings []Finding
	oldest, newest := in.Target.Minor().OldestKubelet(), in.Target.Minor().Kubernetes()

	behind := in.nodes.Where(func(g *cluster.Group) bool { return g.Kubernetes != 0 && g.Kubernetes < oldest })
	stuck := in.Cluster.Nodes.Where(staysStuck).ByPool()
	for _, nodes := range splitByPlace(behind, true) {
		findings = append(findings, Finding{
			Blocks:  in.IsMinor(),
			Message: fmt.Sprintf("%s %s; %s needs %s or newer.", nodes.Describe(whereabouts(nodes[0])), runKubelets(nodes), in.Target, oldest),
			Fix:     catchUp(in, nodes, stuck[nodes[0].Pool]),
			Nodes:   nodes,
		})
	}
	if nodes := in.nodes.Where(func(g *cluster.Group) bool { return g.Kubernetes > newest }); len(nodes) > 0 {
		findings = append(findings, Finding{
			Message: fmt.Sprintf("%s %s, newer than the Kubernetes %s of %s.", nodes.Describe(""), runKubelets(nodes), newest, in.Target),
			Fix:     Fix{{Text: "a kubelet must not be newer than the API server. Check the target, and which image the nodes boot from."}},
			Nodes:   nodes,
		})
	}
	if nodes := in.nodes.Where(func(g *cluster.Group) bool { return g.Kubernetes == 0 }); len(nodes) > 0 {
		findings = append(findings, Finding{
			Message: fmt.Sprintf("%s %s no readable kubelet version; %s needs %s or newer.",
				nodes.Describe(""), agree(nodes, "reports", "report"), in.Target, oldest),
			Fix:   Fix{{"check the VERSION column yourself:", "oc get nodes"}},
			Nodes: nodes,
		})
	}
	return findings
}

// catchUp says how to update kubelets that are all behind for the same reason. Stuck are the stuck nodes of their pool.
func catchUp(in Input, nodes, stuck cluster.Nodes) Fix {
	group := nodes[0]
	switch pool := in.Cluster.Pool(group.Pool); {
	case in.Current.Minor().OnTrain() && nodes.OldestKubelet() >= in.Current.Minor().Kubernetes():
		return Fix{{Text: fmt.Sprintf("no kubelet can be newer while the cluster is on %s. Update one minor at a time, %s first.",
			in.Current.Minor(), in.Current.Minor().Next())}}
	case group.OS == cluster.Windows:
		return Fix{{Text: "update the Windows Machine Config Operator, which replaces the kubelet on Windows nodes."}}
	case group.OS == cluster.RHEL:
		return Fix{{Text: "no pool updates the kubelet on package-based RHEL. Run the RHEL compute upgrade playbook there."}}
	case group.Placement == cluster.Undetermined:
		return Fix{{"find out why no pool has updated the kubelet:", "oc get machineconfigpools"}}
	case group.Placement != cluster.Pooled:
		return joinPool(in, nodes)
	case pool.Paused:
		return Fix{unpause("the pool is paused. Unpause it, which reboots its nodes, and let it finish", pool.Name)}
	case pool.Degraded:
		return Fix{onPool("the pool is Degraded. Repair it and let it finish", "describe", pool.Name)}
	case pool.Deleted:
		return Fix{onPool("the pool is being deleted, and updates no node. Move its nodes to another pool, which reboots them", "describe", pool.Name)}
	case pool.Updated && in.IsUnfinished():
		return Fix{{fmt.Sprintf("the update to %s has not reached the pool yet. Let it complete:", in.Current), "oc get clusterversion version"}}
	case pool.Updated:
		return Fix{{
			"the pool already says Updated, so waiting will not help. Most likely a MachineConfig pins its OS image. " +
				"Remove that osImageURL, or rebuild the image on the cluster's release; either reboots the nodes. To find it:",
			"oc get machineconfigs -o custom-columns=NAME:.metadata.name,IMAGE:.spec.osImageURL",
		}}
	case len(stuck) > 0:
		states, fix := describeStuck(stuck)
		return append(Fix{{Text: "the pool cannot finish its last update while " + states + "."}}, fix...)
	default:
		return Fix{onPool("the pool has not finished its last update. Wait until it shows UPDATED=True", "get", pool.Name)}
	}
}

func whereabouts(group *cluster.Group) string {
	switch group.Placement {
	case cluster.Pooled:
		return "in pool " + group.Pool
	case cluster.NeedsNoPool:
		return "on Windows"
	case cluster.Undetermined:
		return ""
	default:
		return "in no pool"
	}
}

func runKubelets(nodes cluster.Nodes) string {
	versions := make([]string, len(nodes))
	for i, group := range nodes {
		versions[i] = text.Clip(group.Kubelet, maxValueBytes)
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	return agree(nodes, "runs", "run") + " kubelet " + text.List(versions, len(versions))
}
