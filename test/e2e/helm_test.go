package e2e

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	chart = " manifests/chart --set image=guard:1"
	// helmRelease is not named after the chart, since any name has to work.
	helmRelease = " platform-guard -n upgrade-guard"
	withMode    = " --set policy.create=true --set policy.spec.mode="
)

var fetchHelm = sync.OnceValues(func() ([]byte, error) {
	return exec.CommandContext(context.Background(), "../tools.sh", "helm").CombinedOutput()
})

// withHelm puts helm beside oc, where the cluster's users find it.
func (e *env) withHelm() *env {
	e.t.Helper()
	output, err := fetchHelm()
	require.NoError(e.t, err, string(output))
	return e
}

// objects returns the objects that a command prints, by kind, namespace and name.
func (e *env) objects(line string) map[string]*unstructured.Unstructured {
	e.t.Helper()
	result := e.Admin.Run(e.t.Context(), line)
	e.ok(result.Err())
	objects := map[string]*unstructured.Unstructured{}
	for document := range strings.SplitSeq(result.Stdout, "\n---\n") {
		object := &unstructured.Unstructured{}
		e.ok(yaml.Unmarshal([]byte(document), object))
		objects[object.GetKind()+"/"+object.GetNamespace()+"/"+object.GetName()] = object
	}
	return objects
}

func TestTheChartIsTheKustomizeInstall(t *testing.T) {
	e := offline(t).withHelm()
	e.run("helm lint --strict" + chart)
	for name, c := range map[string]struct{ values, kustomization string }{
		"the defaults":        {"", "{resources: [../../manifests/audit]}"},
		"the enforce profile": {"--set profile=enforce", "{resources: [../../manifests/enforce]}"},
		"monitoring":          {"--set monitoring.enabled=true", "{resources: [../../manifests/audit], components: [../../manifests/components/monitoring]}"},
	} {
		e.step(name, func(e *env) {
			want := e.objects(kustomizing(c.kustomization))
			crd := want["CustomResourceDefinition//upgradepolicies.upgradeguard.io"]
			e.ok(unstructured.SetNestedField(crd.Object, "keep", "metadata", "annotations", "helm.sh/resource-policy"))
			assert.Equal(e.t, want, e.objects("helm template manifests/chart --set image=upgrade-guard:dev "+c.values))
		})
	}
}

func TestTheChartRefusesValuesThatCannotWork(t *testing.T) {
	e := offline(t).withHelm()
	for name, c := range map[string]struct{ values, words string }{
		"no image":                     {"--set image=", "set image to an image that the cluster can pull"},
		"a space in the image":         {"--set 'image=a b'", "image"},
		"a capitalized profile":        {"--set profile=Enforce", "profile"},
		"an unknown value":             {"--set replicas=1", "replicas"},
		"enforce on an old cluster":    {"--set profile=enforce --kube-version=1.27.16", "needs OpenShift 4.15 or later"},
		"a toleration without a key":   {"--set 'tolerations[0].operator=Exists'", "every toleration must have a key"},
		"a spec without policy.create": {"--set policy.spec.mode=Enforce", "Set policy.create: true"},
		"a lowercase mode":             {withMode + "enforce", "mode"},
		"a misspelled field":           {withMode + "Audit,policy.spec.alowedVersions=4.19.x", "alowedVersions"},
		"a misspelled rule":            {withMode + "Audit,'policy.spec.rules[0].name=downgrad'", "unknown-target"},
	} {
		e.step(name, func(e *env) {
			e.refused(e.Admin, "helm template"+chart+" "+c.values, c.words)
		})
	}
}

func TestHelmInstallsUpgradesChangesProfileAndUninstalls(t *testing.T) {
	e := withWorkloads(t, Nodes("gpu", 1, Roles("worker", "gpu"), tainted("example.com/gpu"))).withHelm()
	const upgrade = "helm upgrade" + helmRelease + " manifests/chart --reset-then-reuse-values --atomic"

	// The first release is of an earlier chart, whose CRD lacks a field.
	earlier := t.TempDir()
	e.run("cp -R manifests/chart/. " + earlier + " && sed s/forbidForce:/forbidden:/ manifests/chart/rendered/common.yaml >" + earlier + "/rendered/common.yaml")
	assert.NotContains(t, e.run("helm install"+helmRelease+" --create-namespace --wait --set image=guard:1 "+earlier), "Warning")
	e.assertProfile("audit")
	assert.Empty(t, e.run("oc get upgradepolicies -o name"))
	const sample = "oc apply --validate=strict -f manifests/samples/upgradepolicy.yaml"
	e.refused(e.Admin, sample, "forbidForce")
	e.refused(e.Admin, "make -s deploy IMG=guard", "is managed by the Helm release platform-guard")

	e.ok(e.Trust(t.Context(), e.CA()))
	e.run(upgrade + " -f " + e.file([]byte(`{image: "guard:2", imagePullSecrets: [{name: mirror}], rbac: {listPods: false},
  nodeSelector: {node-role.kubernetes.io/gpu: ""}, tolerations: [{key: example.com/gpu, operator: Exists}], resources: {limits: {memory: 1Gi}}}`)))
	e.awaitOutput(sample, "created")
	e.assertProfile("audit")
	e.awaitPodsOn("gpu-0", "gpu-0")
	pod := e.pod()
	assert.Equal(t, "guard:2", pod.Containers[0].Image)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "mirror"}}, pod.ImagePullSecrets)
	assert.Equal(t, "linux", pod.NodeSelector[corev1.LabelOSStable])
	assert.Equal(t, "1Gi", pod.Containers[0].Resources.Limits.Memory().String())
	assert.NotZero(t, pod.Containers[0].Resources.Requests.Memory().Value())
	e.awaitOutput("oc auth can-i list pods -A --as=system:serviceaccount:upgrade-guard:upgrade-guard", "no\n")

	for _, profile := range []string{"enforce", "audit", "enforce"} {
		e.run(upgrade + " --set profile=" + profile)
		e.assertProfile(profile)
		assert.Equal(t, e.CA(), e.webhooks()[0].ClientConfig.CABundle, "what the service CA injected stays")
	}

	before := e.policy()
	e.run("helm uninstall" + helmRelease)
	assert.NotContains(t, e.run("oc get validatingwebhookconfigurations,clusterroles,clusterrolebindings,roles,rolebindings,deployments -A -o name"), "upgrade-guard")
	assert.Equal(t, before, e.policy())

	e.run("helm install" + helmRelease + chart)
	assert.Equal(t, before, e.policy())
}

func TestHelmKeepsTheInstalledProfile(t *testing.T) {
	e := bare(t).withHelm()
	e.run("helm install guard" + chart)
	for _, profile := range []string{"enforce", "audit"} {
		e.run("helm upgrade guard" + chart + " --set profile=" + profile)
		for _, deleted := range []string{"validatingwebhookconfiguration", "deployment"} {
			e.step(profile+" without its "+deleted, func(e *env) {
				e.run("oc delete -n upgrade-guard " + deleted + " upgrade-guard")
				assert.Contains(e.t, e.run("helm upgrade guard"+chart), "installed with the "+profile+" profile")
				e.assertProfile(profile)
			})
		}
	}
}

// withRecord gives the policy an entry in its record, and returns a check that it is still that object, with the given spec.
func (e *env) withRecord() func(v1alpha1.UpgradePolicySpec) {
	e.t.Helper()
	before := e.policy()
	before.Status.Recent = []v1alpha1.Decision{{Time: metav1.Now(), User: "admin", Target: minor, Verdict: v1alpha1.Deny}}
	e.ok(e.Client.Status().Update(e.t.Context(), before))
	return func(spec v1alpha1.UpgradePolicySpec) {
		e.t.Helper()
		now := e.policy()
		require.Equal(e.t, before.UID, now.UID)
		require.Equal(e.t, before.Status, now.Status)
		require.Equal(e.t, spec, now.Spec)
	}
}

var (
	enforcingSpec = v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Enforce}
	auditingSpec  = v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Audit}
)

func TestHelmManagesAPolicyAndNeverReplacesIt(t *testing.T) {
	e := bare(t).withHelm()
	// The release is in another namespace here, so the chart creates the guard's.
	const upgrade = "helm upgrade guard" + chart
	e.refused(e.Admin, "helm install guard"+chart+withMode+"Enforce", "policy.create needs the UpgradePolicy CRD")
	e.run("helm install guard" + chart)
	e.awaitOutput("oc get --raw /apis/upgradeguard.io/v1alpha1", "upgradepolicies")
	e.run(upgrade + withMode + "Enforce")
	requireKept := e.withRecord()

	e.run(upgrade + withMode + "Audit")
	requireKept(auditingSpec)
	e.run("helm rollback guard")
	requireKept(enforcingSpec)

	// Only the API server can refuse this spec, by a CEL rule.
	const refusedSpec = "Audit,'policy.spec.rules[0].name=unknown-target,policy.spec.rules[0].mode=Disabled'"
	for _, flags := range []string{" --atomic --timeout=1s", ""} {
		e.refused(e.Admin, upgrade+withMode+refusedSpec+flags, "cannot be Disabled")
		requireKept(enforcingSpec)
	}

	e.run("helm rollback guard 1")
	requireKept(enforcingSpec)
	assert.Contains(t, e.run(upgrade), "This release does not manage it")
	e.refused(e.Admin, upgrade+withMode+"Audit", "differs from policy.spec")
	e.run(upgrade + withMode + "Enforce")
	e.run(upgrade + withMode + "Audit")
	requireKept(auditingSpec)

	e.setPolicy(`{"forbidForce":true}`)
	for _, line := range []string{upgrade + withMode + "Audit", "helm uninstall guard"} {
		e.run(line)
		requireKept(v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Audit, ForbidForce: true})
	}
}

func TestHelmManagesThePolicyThatAHookMade(t *testing.T) {
	e := bare(t).withHelm()
	const upgrade = "helm upgrade guard" + chart + " --no-hooks" + withMode
	earlier := t.TempDir()
	e.run("cp -R manifests/chart/. " + earlier + " && cp test/e2e/" + secondRelease + "templates/* " + earlier + "/templates")
	e.run("helm install guard " + earlier + " --set image=guard:0,profile=enforce" + withMode + "Enforce")
	requireKept := e.withRecord()

	const command = "oc annotate upgradepolicy cluster helm.sh/hook- upgradeguard.io/first-spec-"
	e.refused(e.Admin, "helm upgrade guard --atomic"+chart, command)
	requireKept(enforcingSpec)
	e.run(command)
	e.refused(e.Admin, upgrade+"Audit", "differs from policy.spec")
	e.run(upgrade + "Enforce")
	e.assertProfile("enforce")
	e.run(upgrade + "Audit")
	requireKept(auditingSpec)
	e.run("helm rollback guard 1 --no-hooks")
	requireKept(auditingSpec)
}

func TestHelmManagesAPolicyThatWasMadeByHand(t *testing.T) {
	e := bare(t).withHelm()
	e.run("oc apply -f manifests/base/upgradeguard.io_upgradepolicies.yaml")
	e.awaitOutput("oc apply -f "+e.file(YAML(New(current, Policy(enforcingSpec)).Policy)), "created")
	requireKept := e.withRecord()
	e.run("helm install guard --take-ownership" + chart)

	const takeOver = "helm upgrade guard --take-ownership" + chart + withMode + "Enforce"
	const command = "oc annotate --overwrite upgradepolicy cluster helm.sh/resource-policy=keep"
	e.refused(e.Admin, takeOver, command)
	e.run(command)
	e.run(takeOver)
	e.run("helm upgrade guard" + chart + withMode + "Audit")
	e.run("helm rollback guard 1")
	e.run("helm uninstall guard")
	requireKept(auditingSpec)
}
