package e2e

import (
	_ "embed"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

//go:embed testdata/operator-crds.yaml
var operatorCRDs []byte

// operatorCommand matches a printed command on a resource of OLM or OpenShift Virtualization.
var operatorCommand = regexp.MustCompile(`(?m)^ +((?:oc|timeout) .*(?:operators\.coreos|installplan|catalogsource|packagemanifest|hyperconverged|virtualmachine).*)$`)

func TestThePrintedStepsUpdateOLMOperators(t *testing.T) {
	e := bare(t)
	e.requireOC()
	crds := text.Quote(e.file(operatorCRDs))
	e.run("oc create -f " + crds + " && oc wait --for=condition=Established -f " + crds)
	e.ok(e.Load(t.Context(), New("4.16.9",
		Catalog("index", "mirror.example.com/index:v4.16"),
		Subscribed("storage/odf", "odf-operator.v4.16.3", "stable-4.16"),
		Subscribed("shop/ledger", "ledger.v2.3.0", "stable-2", "spec.installPlanApproval: Manual", "status.state: UpgradePending", "status.installPlanRef.name: install-a",
			"spec.config.env: [{name: PASSWORD, value: hunter2}]"),
		Addon("shop/ledger.v2.3.0", "4.17"), AddonPhase("shop/ledger.v2.3.0", "Succeeded"),
		Addon("shop/cache.v0.3.0"), AddonPhase("shop/cache.v0.3.0", "Failed"),
		HyperConverged("[LiveMigrate, Evict]"),
	)))
	e.run("oc create -f " + e.file([]byte(`
{"apiVersion": "operators.coreos.com/v1alpha1", "kind": "InstallPlan", "metadata": {"name": "install-a", "namespace": "shop"}, "spec": {"clusterServiceVersionNames": ["ledger.v2.4.0"]}}
{"apiVersion": "operators.coreos.com/v1alpha1", "kind": "InstallPlan", "metadata": {"name": "install-b", "namespace": "shop"}}
{"apiVersion": "packages.operators.coreos.com/v1", "kind": "PackageManifest", "metadata": {"name": "ledger", "namespace": "openshift-marketplace", "labels": {"catalog": "index"}}}`)))
	e.run(`oc patch packagemanifest ledger -n openshift-marketplace --subresource=status --type=merge -p '{"status":{"channels":[{"name":"stable-2"},{"name":"stable-3"}]}}'`)

	const planning = "upgrade-guard plan --to 4.18"
	const methods = "oc get hyperconverged kubevirt-hyperconverged -n openshift-cnv -o jsonpath='{.spec.workloadUpdateStrategy.workloadUpdateMethods}{.metadata.annotations}'"
	plan := e.run(planning)
	collected := e.file(nil)
	e.run("upgrade-guard collect >" + collected)
	assert.NotContains(t, e.run("cat "+collected), "hunter2")
	assert.Equal(t, operatorCommand.FindAllString(plan, -1), operatorCommand.FindAllString(e.run(planning+" -f "+collected), -1))

	// Each wait ends when OLM has installed the next of these.
	installs := [][2]string{{"storage/odf", "odf-operator.v4.17.1"}, {"shop/ledger", "ledger.v2.5.0"}, {"storage/odf", "odf-operator.v4.18.2"}}
	var output strings.Builder
	for _, line := range operatorCommand.FindAllStringSubmatch(plan, -1) {
		command := line[1]
		if strings.HasPrefix(command, "timeout") {
			require.NotEmpty(t, installs)
			once := strings.Replace(command, "sleep 10", "exit 7", 1)
			assert.Equal(t, 7, e.Admin.Run(t.Context(), once).Code, "the wait must not end before the update")
			e.installOperator(installs[0][0], installs[0][1])
			installs = installs[1:]
		}
		output.WriteString(e.run(command))
		switch {
		case strings.Contains(command, "patch installplan install-a"):
			e.run(`oc patch subscription ledger -n shop --subresource=status --type=merge -p '{"status":{"installPlanRef":{"name":"install-b"}}}'`)
		case strings.Contains(command, `"workloadUpdateMethods":[]`):
			assert.Equal(t, `[]{"upgradeguard.io/workload-update-methods":"LiveMigrate,Evict"}`, e.run(methods))
			assert.Contains(t, e.run(planning), `"workloadUpdateMethods":["LiveMigrate","Evict"]`, "a second plan restores the original")
		}
	}
	assert.Empty(t, installs)
	for _, printed := range []string{"stable-2 stable-3", `["ledger.v2.4.0"]`, "cache.v0.3.0"} {
		assert.Contains(t, output.String(), printed)
	}
	assert.Equal(t, `["LiveMigrate","Evict"]`, e.run(methods))
	assert.Equal(t, "true true", e.run("oc get installplans -n shop -o jsonpath='{.items[*].spec.approved}'"))
	assert.Equal(t, "stable-4.18", e.run("oc get subscription odf -n storage -o jsonpath={.spec.channel}"))
	assert.Equal(t, "mirror.example.com/index:v4.18", e.run("oc get catalogsource index -n openshift-marketplace -o jsonpath={.spec.image}"))

	e.step("from a file without the HyperConverged", func(e *env) {
		file := e.file(JSON(New("4.16.9", Platform, Subscribed("openshift-cnv/virt", "kubevirt-hyperconverged.v4.18.1", "stable")).List()))
		e.run("oc annotate hyperconverged kubevirt-hyperconverged -n openshift-cnv upgradeguard.io/workload-update-methods=Evict")
		var output strings.Builder
		for _, line := range operatorCommand.FindAllStringSubmatch(e.run(planning+" -f "+file), -1) {
			output.WriteString(e.run(line[1]))
		}
		assert.Contains(e.t, output.String(), `["LiveMigrate","Evict"] Evict`, "a step shows the value and the saved value before anything changes")
		assert.Equal(e.t, `["LiveMigrate"]{"upgradeguard.io/workload-update-methods":"Evict"}`, e.run(methods))
	})
}

// installOperator plays OLM, which installs a ClusterServiceVersion for the Subscription NAMESPACE/NAME.
func (e *env) installOperator(subscription, csv string) {
	namespace, name, _ := strings.Cut(subscription, "/")
	e.ok(e.Add(e.t.Context(), New(current, Addon(namespace+"/"+csv), AddonPhase(namespace+"/"+csv, "Succeeded")).Others...))
	e.run("oc patch subscription " + name + " -n " + namespace + ` --subresource=status --type=merge -p '{"status":{"installedCSV":"` + csv + `"}}'`)
}
