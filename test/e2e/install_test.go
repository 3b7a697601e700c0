package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

func (e *env) webhooks() []admissionregistrationv1.ValidatingWebhook {
	e.t.Helper()
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	e.ok(e.Client.Get(e.t.Context(), client.ObjectKey{Name: localcluster.Name}, &configuration))
	return configuration.Webhooks
}

func (e *env) pod() corev1.PodSpec {
	e.t.Helper()
	var deployment appsv1.Deployment
	e.ok(e.Client.Get(e.t.Context(), client.ObjectKey{Namespace: localcluster.Name, Name: localcluster.Name}, &deployment))
	return deployment.Spec.Template.Spec
}

// withWorkloads starts a cluster in which the guard's Deployment gets pods.
func withWorkloads(t *testing.T, options ...Option) *env {
	t.Helper()
	e := bare(t)
	e.runWorkloads()
	e.ok(e.Load(t.Context(), New(current, append(options, offers)...)))
	return e
}

// makeDeploy returns the command make deploy, with an oc that points the rendered webhooks at the local guards.
func (e *env) makeDeploy() string {
	redirect := `/^    service:$/,/port: 443/c\    url: ` + e.WebhookURL() + `\n    caBundle: ` + base64.StdEncoding.EncodeToString(e.CA())
	wrapper := e.file([]byte(`if [[ $1 == kustomize ]]; then oc "$@" | sed '` + redirect + `'; else exec oc "$@"; fi`))
	return "make -s deploy OC='bash '" + wrapper
}

// assertProfile checks both halves of a profile: the guard's mode, and what happens while it is down.
func (e *env) assertProfile(profile string) {
	e.t.Helper()
	var onFailure []admissionregistrationv1.FailurePolicyType
	for _, entry := range e.webhooks() {
		onFailure = append(onFailure, *entry.FailurePolicy)
	}
	want := map[string]string{"audit": "[Ignore Ignore]", "enforce": "[Fail Ignore Ignore]"}
	require.Equal(e.t, want[profile], fmt.Sprint(onFailure))
	assert.Equal(e.t, profile == "audit", slices.Contains(e.pod().Containers[0].Args, "--mode=Audit"))
}

func TestDeployReapplyChangeProfileAndRemove(t *testing.T) {
	e := withWorkloads(t)
	image := "mirror.example.com:5000/upgrade-guard@" + Digest("guard")
	makeDeploy := e.makeDeploy()
	deploy := makeDeploy + " IMG=" + image + " PROFILE="
	e.refused(e.Admin, "make -s deploy", "set IMG")
	e.refused(e.Admin, deploy+"strict", "PROFILE must be enforce or audit")

	assert.NotContains(t, e.run(deploy+"audit"), "Warning")
	assert.Equal(t, image, e.pod().Containers[0].Image)
	e.assertProfile("audit")

	for _, deleted := range []string{"service", "validatingwebhookconfiguration", "deployment"} {
		e.step("redeploy without the "+deleted, func(e *env) {
			e.run("oc delete -n upgrade-guard " + deleted + " upgrade-guard")
			assert.Contains(e.t, e.run(makeDeploy+" IMG=guard:"+deleted), "Deploying the audit profile.")
			e.assertProfile("audit")
		})
	}

	e.run("oc create secret docker-registry registry -n upgrade-guard --from-file=.dockerconfigjson=" + e.file([]byte(`{"auths":{}}`)))
	link := "oc secrets link upgrade-guard registry -n upgrade-guard --for=pull"
	if !e.HasOC() {
		link = `oc patch serviceaccount upgrade-guard -n upgrade-guard -p '{"imagePullSecrets":[{"name":"registry"}]}'`
	}
	e.run(link)
	guard := e.startGuard()
	e.run(deploy + "enforce")
	e.run(makeDeploy + " IMG=guard:2")
	guard.Stop()
	assert.Equal(t, "registry", e.run("oc get serviceaccount upgrade-guard -n upgrade-guard -o 'jsonpath={.imagePullSecrets[*].name}'"))
	e.assertProfile("enforce")

	e.run(deploy + "audit")
	e.assertProfile("audit")
	assert.Len(t, e.webhooks()[0].MatchConditions, 1)

	e.run("oc apply -f manifests/samples/upgradepolicy.yaml -f manifests/components/monitoring/reader.yaml")
	before := e.policy()
	assert.Empty(t, before.Spec.Mode, "the sample leaves the mode to the profile")
	removal := e.run("make -s undeploy")
	assert.Regexp(t, `^validatingwebhookconfiguration\S* "upgrade-guard" deleted`, removal)
	assert.Equal(t, before, e.policy())
	assert.Empty(t, e.run("oc get crd upgradepolicies.upgradeguard.io -o jsonpath={.metadata.deletionTimestamp}"))
	assert.NotContains(t, e.run("oc get clusterroles,clusterrolebindings,roles,rolebindings,deployments -A -o name"), "upgrade-guard")
	e.run("make -s undeploy")

	// With no namespace controller here, the namespace never finishes terminating.
	e.refused(e.Admin, deploy+"enforce", "being terminated")
	assert.Empty(t, e.run("oc get validatingwebhookconfigurations -o name"), "a failed install leaves no webhook without a guard")
}

func TestTheFailClosedWebhookWaitsUntilTheGuardIsReached(t *testing.T) {
	e := withWorkloads(t)
	const notReady, notReached = "the new pods are not ready", "the API server cannot reach the guard"
	deploy := e.makeDeploy() + " IMG=guard"
	e.run("oc adm cordon -l kubernetes.io/os=linux")

	e.refused(e.Admin, deploy+" DEPLOY_TIMEOUT=1s", notReady)
	assert.Empty(t, e.run("oc get validatingwebhookconfigurations -o name"))
	e.run(deploy + " PROFILE=audit")
	e.refused(e.Admin, deploy+" DEPLOY_TIMEOUT=1s PROFILE=enforce", notReady)
	assert.Len(t, e.webhooks(), 2)
	e.ok(e.dryRun(minor))

	e.run("oc adm uncordon -l kubernetes.io/os=linux")
	e.run("oc rollout status deployment upgrade-guard -n upgrade-guard --timeout=2m")
	e.refused(e.Admin, deploy+" DEPLOY_TIMEOUT=3s", notReached) // The pods are ready, but no guard answers.
	assert.Len(t, e.webhooks(), 2)
	e.ok(e.dryRun(minor))

	e.startGuard()
	e.run(deploy)
	e.assertProfile("enforce")
}

func TestDeployDoesNotGuessAProfileThatItCannotRead(t *testing.T) {
	e := installed(t, "enforce", New(current))
	assert.NotContains(t, e.refused(e.updater("junior"), "make -s deploy IMG=guard", "Forbidden"), "Deploying")
}

func TestEnforceIsNotDeployedWhereItWouldBlockRepairs(t *testing.T) {
	e := offline(t)
	oldOC := e.file([]byte(`echo '{"gitVersion": "v1.27.16+03a907c"}'`))
	e.refused(e.Admin, "make -s deploy IMG=guard PROFILE=enforce OC='bash '"+oldOC, "the enforce profile needs OpenShift 4.15 or later")
}

func TestThePodIsRestrictedAndHasOnlyThePermissionsThatItNeeds(t *testing.T) {
	e := installed(t, "enforce", New(current))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: localcluster.Name, Name: "guard"}, Spec: e.pod()}
	e.ok(e.Client.Create(t.Context(), pod.DeepCopy(), client.DryRunAll))
	pod.Spec.SecurityContext = nil
	assert.ErrorContains(t, e.Client.Create(t.Context(), pod, client.DryRunAll), "restricted", "the namespace does check")

	for _, permission := range []string{
		"get secrets -n upgrade-guard", "list secrets -n openshift-config-managed", "list configmaps -n default", "patch nodes",
		"patch clusterversions", "update clusterversions --subresource=status", "update upgradepolicies/cluster", "create upgradepolicies",
		"override upgradepolicies/cluster", "update validatingwebhookconfigurations/upgrade-guard",
	} {
		e.step("cannot "+permission, func(e *env) {
			assert.Equal(e.t, "no\n", e.Admin.Run(e.t.Context(), "oc auth can-i --as=system:serviceaccount:upgrade-guard:upgrade-guard "+permission).Stdout)
		})
	}
}

// kustomizing returns the command that renders a kustomization, whose paths start two folders below the project's root.
func kustomizing(kustomization string) string {
	return `mkdir -p bin; d=$(mktemp -d bin/overlay.XXXX); trap 'rm -r $d' EXIT; echo '` + kustomization + `' >$d/kustomization.yaml; oc kustomize $d`
}

func TestTheMonitoringComponentJoinsAProfileAndTheWebhookSyncsLast(t *testing.T) {
	e := offline(t)
	rendered := e.run(kustomizing("{resources: [../../manifests/enforce], components: [../../manifests/components/monitoring]}"))
	assert.Contains(t, rendered, "\nkind: ServiceMonitor\n")
	assert.Contains(t, rendered, "\nkind: PrometheusRule\n")
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		lastWave := regexp.MustCompile(`sync-wave: "[2-9]"`).MatchString(document)
		assert.Equal(t, strings.Contains(document, "\nkind: ValidatingWebhookConfiguration\n"), lastWave, document)
	}
}

func TestTheOlderAPIServerIsTheOneThatRuns(t *testing.T) {
	if os.Getenv("CONTROL_PLANE") == "" {
		t.Skip("only for make test-old-cluster")
	}
	e := bare(t)
	assert.Contains(t, e.run("oc get --raw /version"), strings.TrimSpace(e.run(`"$CONTROL_PLANE"/kube-apiserver --version | cut -d' ' -f2`)))
}
