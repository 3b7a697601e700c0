package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// nodePlaceholder stands for a control-plane node if the plan knows of none that is available.
const nodePlaceholder = "NODE"

// confirmCluster matters because the plan may be from a dump or another context, and days may pass between two hops.
func (r *runbook) confirmCluster() {
	if id := r.cluster.ID(); id != "" {
		r.addExplained("Confirm the cluster's ID:", "The command fails if you are logged in to another cluster.",
			text.Command("oc", "wait", "clusterversion/version", "--for=jsonpath={.spec.clusterID}="+id, "--timeout=0"))
	}
}

// updateClient comes before the steps that need the newer oc, such as extracting the CredentialsRequests.
func (r *runbook) updateClient() {
	if r.hop.isMinor() {
		r.addExplained("Install oc "+r.hop.To.Minor().String()+".", "Red Hat's procedure uses the oc of the version that you update to.")
	}
}

// findRemovedFeatures gives each feature to the first hop that does not support it.
func (p *Plan) findRemovedFeatures(snapshot *cluster.Snapshot) {
	var replaced []release.Feature
	for i := range p.Hops {
		hop := &p.Hops[i]
		for _, feature := range snapshot.RemovedFeatures(p.Hops[0].From.Minor(), hop.To.Minor()) {
			if hop.isMinor() && !slices.Contains(replaced, feature) {
				hop.removes = append(hop.removes, feature)
				replaced = append(replaced, feature)
			}
		}
	}
}

// replaceFeatures adds the steps for the features that the hop removes. The schedule has unpaused every pool by then.
func (r *runbook) replaceFeatures() {
	for _, feature := range r.hop.removes {
		r.pauseHealthChecks()
		if remedy := rules.RemedyFor(feature); remedy.Command == "" {
			r.add(remedy.Text)
		} else {
			r.add(remedy.Text, remedy.Command)
		}
		r.add("Wait until every node has the new configuration:", r.await(updateTimeout))
		r.settled = true
	}
}

// updateCredentials adds the steps for cloud credentials that the admin maintains. The annotation names only the hop's
// minor version, because a later version would turn off the operator's check for the hops in between.
func (r *runbook) updateCredentials() {
	credentials := r.cluster.Snapshot.Credentials()
	to := r.hop.To.Minor()
	isDone := strings.HasPrefix(credentials.UpgradeableTo+".", to.String()+".")
	if !credentials.Manual || !r.hop.isMinor() || isDone {
		return
	}
	extract := []string{"oc", "adm", "release", "extract", "--credentials-requests"}
	if !to.Before(release.FirstToExtractIncluded) {
		extract = append(extract, "--included")
	}
	extract = append(extract, "--to=credentials-requests-"+to.String(), cmp.Or(r.hop.Image, imagePlaceholder))
	why := "The cluster's credentialsMode is Manual, so you must update its cloud credentials before every minor update."
	if r.ByDigest {
		why += " If you cannot reach the image's registry, use the same digest in your mirror."
	}
	r.addExplained("Extract the CredentialsRequests of "+to.String()+":", why, text.Command(extract...))
	r.add("Update the cloud permissions and Secrets to match those requests, for example with ccoctl. When that is done, mark the credentials as ready:",
		"oc annotate cloudcredential cluster --overwrite "+cluster.UpgradeableTo+"="+to.String())
}

// backUp comes before the hop pauses any pool, because the script can refuse to run.
func (r *runbook) backUp() {
	instruction, node := "Back up etcd, with the name of a control-plane node in place of "+nodePlaceholder+":", nodePlaceholder
	available := r.cluster.Snapshot.Nodes.Where(func(g *nodes.Group) bool { return g.ControlPlane && g.Health == nodes.Available })
	if names := available.Names(1); len(names) > 0 {
		instruction, node = "Back up etcd:", names[0]
	}
	r.addExplained(instruction, "The backup contains secrets and stays on the node, so copy it to a safe place afterwards. "+
		"If the cluster has a proxy, run cluster-backup.sh in a debug shell on the node, after you export the proxy variables. Without a proxy, use this command.",
		text.Command("oc", "debug", "--as-root", "node/"+node, "--", "chroot", "/host", "/usr/local/bin/cluster-backup.sh", "/home/core/assets/backup"))
}
