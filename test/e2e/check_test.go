package e2e

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

func TestCheckItsDumpTheStatusAndTheWebhookAgree(t *testing.T) {
	e := guarded(t, "enforce", Platform, Addon("storage/array-csi.v1.6.0", "4.18"), Calls("flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", "1.32", "backup"),
		stranded, Pool("worker", Paused), Nodes("worker", 4, Waiting, Kubelet("v1.29.7")), Nodes("rhel", 1, RHEL), Nodes("spare", 1, Roles("spare")),
		Policy(v1alpha1.UpgradePolicySpec{
			Rules: []v1alpha1.RuleSetting{{Name: "rhel-workers", Mode: v1alpha1.Audit}}, Exemptions: []v1alpha1.Exemption{Exempt("spare", "unpooled-nodes")},
		}))
	live := e.Admin.Run(t.Context(), "upgrade-guard check -o json")
	assert.Equal(t, 1, live.Code)
	assert.Regexp(t, `(?s)"removed-apis".*"incompatible-addons"`, live.Stdout)
	const dump = "oc get clusterversion,clusteroperators,infrastructure,machineconfigpools,nodes,upgradepolicy,poddisruptionbudgets,pods," +
		"validatingwebhookconfigurations,mutatingwebhookconfigurations,apirequestcounts,clusterserviceversions -A -o "
	// Any other kind gets a file of its own, whose name shows what an empty list is of.
	others := t.TempDir()
	for _, resource := range rules.Kinds() {
		if name := resource.GVR.Resource; !strings.Contains(dump, name) && !resource.Optional && resource.Only.Namespace == "" {
			e.run("oc get " + name + " -A -o yaml >" + filepath.Join(others, name+".yaml"))
		}
	}
	timeless := func(report string) string {
		return regexp.MustCompile(`\d+-\d+-\d+T[\d:]+Z`).ReplaceAllString(report, "")
	}
	for _, format := range []string{"yaml", "json"} {
		e.step(format+" dump", func(e *env) {
			dumped := e.Admin.Run(e.t.Context(), dump+format+" | upgrade-guard check -o json -f - -f "+others)
			assert.Equal(e.t, 1, dumped.Code)
			assert.Equal(e.t, timeless(live.Output()), timeless(dumped.Output()))
		})
	}
	assert.Equal(t, timeless(live.Output()), timeless(e.Admin.Run(t.Context(), "upgrade-guard collect | upgrade-guard check -o json -f -").Output()))
	assert.Equal(t, timeless(e.run("upgrade-guard plan --to 4.22")), timeless(e.run(dump+"yaml | upgrade-guard plan --to 4.22 -f - -f "+others)))
	e.refused(e.Admin, "oc get nodes | upgrade-guard check -f -", "is a table from oc get")

	var report struct{ Updates []v1alpha1.AssessedUpdate }
	e.ok(json.Unmarshal([]byte(live.Stdout), &report))
	require.Len(t, report.Updates, 3)
	assert.Equal(t, "paused", report.Updates[2].State)
	assert.JSONEq(t, string(JSON(report.Updates)), string(JSON(e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "Blocked").Updates)))

	for _, update := range report.Updates[:2] {
		e.step("request for "+update.Target, func(e *env) {
			answer := e.Admin.Run(e.t.Context(), patching(request(update.Target), "--dry-run=server"))
			assert.Equal(e.t, string(update.Verdict), e.lastAudit()["verdict"])
			require.NotEmpty(e.t, update.Findings)
			for _, finding := range update.Findings {
				assert.Contains(e.t, answer.Output(), finding.Message)
			}
		})
	}
}

func TestCheckOnALiveCluster(t *testing.T) {
	e := guarded(t, "audit", stranded, Policy(noPolicy))
	e.awaitCondition(v1alpha1.ConditionValid, "AsExpected")
	e.refused(e.Admin, "upgrade-guard check --to 4.19", "to 4.19.7: WOULD BE BLOCKED (audit mode)")

	tried := New(current, Policy(v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Enforce})).Policy
	e.refused(e.Admin, "upgrade-guard check --to 4.19 -f "+e.file(YAML(tried)), "to 4.19.7: BLOCKED")

	user := e.updater("limited")
	limited := user.Run(t.Context(), "upgrade-guard check --to 4.19")
	assert.Equal(t, 2, limited.Code)
	collected := user.Run(t.Context(), "upgrade-guard collect | upgrade-guard check --to 4.19 -f -")
	assert.Equal(t, 2, collected.Code)
	assert.Contains(t, collected.Stderr, "warning: the file is not complete: you do not have permission to list nodes")
	assert.Contains(t, collected.Stdout, "rhel-workers: you do not have permission to list nodes.")
	assert.Contains(t, limited.Stdout, "kubelet-skew, unpooled-nodes, stalled-pool, rhel-workers: you do not have permission to list nodes.")
	assert.Contains(t, limited.Stdout, "you do not have permission to get upgradepolicies.upgradeguard.io")

	plugins := t.TempDir()
	e.run("ln -s '" + e.Binary + "' '" + plugins + "/kubectl-upgrade_guard'")
	asPlugin := e.Admin.Run(t.Context(), "PATH='"+plugins+"':$PATH oc upgrade-guard check")
	assert.Equal(t, 1, asPlugin.Code, "audit mode changes no exit code")
	assert.Contains(t, asPlugin.Stdout, "(the next minor update): WOULD BE BLOCKED (audit mode)")

	host := filepath.Base(e.CLI)
	e.run("ln -s '" + e.Binary + "' '" + plugins + "/" + host + "_complete-upgrade_guard'")
	assert.Contains(t, e.run("PATH='"+plugins+"':$PATH oc __complete upgrade-guard che"), "check\t")
}

func TestATeamChecksItsNamespaceWithOnlyARole(t *testing.T) {
	e := guarded(t, "enforce", Workload("shop/ledger", "min=1", On("worker-1")), Workload("blog/web", "min=1", On("worker-0", "worker-1")))
	team, err := e.AddUser("team")
	e.ok(err)
	grant := func(namespace, resource string) {
		e.run("oc create role " + resource + " --verb=list --resource=" + resource + " -n " + namespace)
		e.run("oc create rolebinding " + resource + " --role=" + resource + " --user=team -n " + namespace)
		e.awaitOutput("oc auth can-i list "+resource+" --as=team -n "+namespace, "yes")
	}
	expect := func(user localcluster.User, line string, code int, words string) {
		t.Helper()
		result := user.Run(t.Context(), line)
		assert.Equal(t, code, result.Code, line)
		assert.Contains(t, result.Output(), words, line)
	}

	grant("shop", "pods")
	expect(team, "upgrade-guard check -n shop", 2, "you do not have permission to list poddisruptionbudgets.policy in shop")
	grant("shop", "poddisruptionbudgets")
	const held = "[blocked-drain] PodDisruptionBudget shop/ledger (minAvailable: 1) allows no evictions, even when its only pod is healthy. "
	expect(team, "upgrade-guard check -n shop", 1, held+"The update will stop at the drain of 1 node (worker-1).")
	expect(team, "oc get pods,poddisruptionbudgets -n shop -o yaml | upgrade-guard check -n shop -f -", 1, held)
	expect(e.Admin, "upgrade-guard check -n shop", 1, held+"The update of MachineConfigPool worker will stop")

	grant("blog", "poddisruptionbudgets")
	expect(team, "upgrade-guard check -n blog", 2, "you do not have permission to list pods in blog")
	grant("blog", "pods")
	expect(team, "upgrade-guard check -n blog", 0, "no problems found")

	e.run("oc create namespace empty")
	grant("empty", "pods")
	grant("empty", "poddisruptionbudgets")
	expect(team, "upgrade-guard check -n empty", 0, "no problems found")
	expect(e.Admin, "upgrade-guard check -n empty", 0, "no problems found")

	expect(team, "upgrade-guard check -n shpo", 2, "you do not have permission to list pods in shpo")
	expect(e.Admin, "upgrade-guard check -n shpo", 2, "there is no namespace shpo")
	e.run("oc create clusterrole lister --verb=list --resource=pods,poddisruptionbudgets && oc create clusterrolebinding lister --clusterrole=lister --user=team")
	e.awaitOutput("oc auth can-i list pods -A --as=team", "yes")
	expect(team, "upgrade-guard check -n shpo", 2, "namespace shpo, which may not exist")
}
