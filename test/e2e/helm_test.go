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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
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
	e := bare(t, localcluster.Options{}).withHelm()
	e.run("helm lint --strict" + chart)
	for values, kustomization := range map[string]string{
		"":                              "{resources: [../../manifests/audit]}",
		"--set profile=enforce":         "{resources: [../../manifests/enforce]}",
		"--set monitoring.enabled=true": "{resources: [../../manifests/audit], components: [../../manifests/components/monitoring]}",
	} {
		want := e.objects(kustomizing(kustomization))
		crd := want["CustomResourceDefinition//upgradepolicies.upgradeguard.io"]
		e.ok(unstructured.SetNestedField(crd.Object, "keep", "metadata", "annotations", "helm.sh/resource-policy"))
		assert.Equal(t, want, e.objects("helm template manifests/chart --set image=upgrade-guard:dev "+values), values)
	}
}

func TestTheChartRefusesValuesThatCannotWork(t *testing.T) {
	e := bare(t, localcluster.Options{}).withHelm()
	for values, words := range map[string]string{
		"--set image=":          "set image to one that the cluster can pull",
		"--set 'image=a b'":     "image",
		"--set profile=Enforce": "profile",
		"--set replicas=1":      "replicas",
		"--set profile=enforce --kube-version=1.27.16":          "needs OpenShift 4.15 or later",
		"--set 'tolerations[0].operator=Exists'":                "a drained pod could return to its node",
		"--set policy.spec.mode=Enforce":                        "Set policy.create: true",
		withMode + "enforce":                                    "mode",
		withMode + "Audit,policy.spec.alowedVersions=4.19.x":    "alowedVersions",
		withMode + "Audit,'policy.spec.rules[0].name=downgrad'": "unknown-target",
	} {
		e.refused(e.Admin, "helm template"+chart+" "+values, words)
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
	e.refused(e.Admin, "make -s deploy IMG=guard", "belongs to the Helm release platform-guard")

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

func TestHelmManagesAPolicyFromTheFirstInstall(t *testing.T) {
	e := bare(t, localcluster.Options{}).withHelm()
	// The release is in another namespace here, so the chart creates the guard's.
	const install, upgrade = "helm install guard" + chart + withMode, "helm upgrade guard" + chart + withMode
	e.run(install + "Enforce")
	e.assertProfile("audit")
	require.Equal(t, v1alpha1.Enforce, e.policy().Spec.Mode)

	e.run(upgrade + "Audit,policy.spec.forbidForce=true")
	changed := e.policy()
	assert.Equal(t, v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Audit, ForbidForce: true}, changed.Spec)
	e.run(upgrade + "Enforce")
	assert.Equal(t, v1alpha1.UpgradePolicySpec{Mode: v1alpha1.Enforce}, e.policy().Spec)
	assert.Equal(t, changed.UID, e.policy().UID, "only the first change replaces the policy")
	e.run("helm rollback guard")
	assert.Equal(t, changed.Spec, e.policy().Spec)

	e.run("helm uninstall guard")
	assert.Equal(t, changed.Spec, e.policy().Spec)
	e.refused(e.Admin, install+"Enforce", "differs from policy.spec")
}

func TestHelmLosesNoEditOfThePolicy(t *testing.T) {
	e := bare(t, localcluster.Options{}).withHelm()
	const apply = "helm upgrade --install --create-namespace" + helmRelease + chart + " --set policy.create=true"
	e.run(apply)
	e.setPolicy(`{"forbidForce":true}`)
	edited := e.policy()
	e.refused(e.Admin, apply+withMode+"Enforce", "differs from policy.spec")
	for _, line := range []string{apply + " --set image=guard:2", apply + " --set image=guard:3", "helm uninstall" + helmRelease} {
		e.run(line)
		assert.Equal(t, edited.UID, e.policy().UID, line)
		assert.Equal(t, edited.Spec, e.policy().Spec, line)
	}
}
