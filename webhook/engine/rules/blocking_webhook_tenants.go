package rules

import (
	"fmt"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// replacementsQuestion is everything that findRefusedReplacements reads of an update.
type replacementsQuestion struct {
	question
	phase update.Phase
}

// findRefusedReplacements finds the unavailable webhooks that would refuse the replacement pods that a PDB needs.
// One webhook can affect thousands of PDBs, so their names are computed once for each question.
func findRefusedReplacements(in Input) []Finding {
	hooks := in.Cluster.Webhooks.OnTenantPods
	if len(hooks) == 0 {
		return nil
	}
	asked := replacementsQuestion{questionOf(in), in.Phase}
	asked.follows = lastUpdateOf(in)
	stalled := cluster.Memoized(in.Cluster, asked, func() [][]string { return stalledPDBs(in, hooks) })

	var findings []Finding
	for i, hook := range hooks {
		pdbs := stalled[i]
		if len(pdbs) == 0 {
			continue
		}
		findings = append(findings, Finding{
			Reason:  ReplacementPodsRefused,
			Objects: []string{hook.Configuration},
			Message: fmt.Sprintf("Webhook %s of %s %s is unavailable. %s. The webhook must respond before the pods of %s can be created, so evicted pods would not be replaced. "+
				"A drain may stop when %s no more evictions.",
				hook.Name, hook.Kind, hook.Configuration, describeOutage(hook.Webhook), text.Named("PodDisruptionBudget", pdbs),
				pick(len(pdbs), "the PDB allows", "one of the PDBs allows")),
			Fix:  Fix{restoreWebhook(hook.Webhook), ignoreWebhook(hook.Webhook)},
			part: hook.Kind + "/" + hook.Name,
		})
	}
	return findings
}

// stalledPDBs returns, for each webhook, the PDBs that would stop a drain because the webhook refuses their pods.
func stalledPDBs(in Input, hooks []cluster.TenantWebhook) [][]string {
	stalled := make([][]string, len(hooks))
	for _, need := range in.Cluster.Drains.ReplacementNeeds {
		// Such a PDB stops a drain whatever the webhook does. During an update, the webhook may be why the PDB has too few pods.
		if need.NeverAllows && in.Phase != update.InProgress {
			continue
		}
		set := in.drained(in.Cluster.Named(need.Nodes()))
		drained := set.Names(set.Count())
		for i, hook := range hooks {
			if hook.Covers(need.PDB.Namespace) && need.Stalls(drained, hook.PodSelector()) {
				stalled[i] = append(stalled[i], need.PDB.ID)
			}
		}
	}
	return stalled
}

// unreadWorkloads says which objects are missing to tell whether an unavailable webhook on a tenant's pods would stop a drain.
func unreadWorkloads(in Input) MissingData {
	if len(in.Cluster.Webhooks.OnTenantPods) == 0 {
		return MissingIn(in.Cluster.Webhooks.TenantBackends)
	}
	return MissingIn(in.Cluster.Coverage(nodes.NodeKind.Resource, nodes.PoolKind.Resource, drain.PDBKind.Resource, drain.PodKind.Resource))
}
